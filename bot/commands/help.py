"""/help, written from the declarations."""

from collections.abc import Mapping
from typing import Annotated, Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from personas.refusal import Refusal
from personas.scene.options import Option, Options
from personas.text import folded, listing

_LEAD = """\
**Start a scene**
{starters}

Then write in its thread to cut in, and use the buttons on its opening message. That is all you need.

**More**
{others}

`/help COMMAND` explains a command's options."""


class HelpOptions(Options):
    command: Annotated[str | None, Option("A command to explain")] = None


def help_command(commands: Mapping[str, Command[Any]]) -> Command[HelpOptions]:
    async def handler(_call: Call, options: HelpOptions) -> Reply:
        return Reply(_explain(commands, options.command) if options.command else _overview(commands))

    return Command("help", "Show what Greenroom can do", HelpOptions, Access.OPEN, handler)


def usage(command: Command[Any]) -> str:
    options = command.options.declared()
    words = [option.name.upper() for option in options if option.required]
    if options and not words and not options[0].only_by_name:
        words = [f"[{options[0].name.upper()}]"]
    return " ".join([f"/{command.name}", *words])


def _overview(commands: Mapping[str, Command[Any]]) -> str:
    others: dict[str, list[Command[Any]]] = {}
    for command in commands.values():
        if not command.starts_scene and command.name != "help":
            others.setdefault(command.name.split()[0], []).append(command)
    return _LEAD.format(
        starters="\n".join(_line(command) for command in commands.values() if command.starts_scene),
        others="\n".join(_group_line(group, members) for group, members in others.items()),
    )


def _line(command: Command[Any]) -> str:
    return f"`{usage(command)}` · {command.help}{' (host)' if command.access is Access.HOST else ''}"


def _group_line(group: str, members: list[Command[Any]]) -> str:
    if len(members) == 1:
        return _line(members[0])
    return f"`/{group}` · {', '.join(member.name.split()[1] for member in members)}"


def _explain(commands: Mapping[str, Command[Any]], typed: str) -> str:
    name = folded(typed).lstrip("/!")
    if command := commands.get(name):
        options = (f"`{option.name}` · {_describe(option)}" for option in command.options.declared())
        return "\n".join([_line(command), *options])
    if members := [command for command in commands.values() if command.name.startswith(f"{name} ")]:
        return "\n".join(map(_line, members))
    raise Refusal(f'There is no command "{typed}". `/help` lists them.')


def _describe(option: Option) -> str:
    notes = [listing(option.choices, "or")] if option.choices else []
    if option.default:
        notes.append(f"default: {option.default}")
    return f"{option.help} ({'; '.join(notes)})" if notes else option.help
