"""Completing the input line."""

import re

from textual.suggester import Suggester

from bot.commands import COMMANDS
from bot.commands.help import usage
from bot.commands.parsing import command_named
from bot.platforms.terminal.files import USAGE
from bot.platforms.terminal.table import Table

_OWN_COMMANDS = {
    "as": "/as NAME · Change who is typing",
    "attach": f"{USAGE} · Send a message with files",
    "quit": "/quit · Leave; the scene is kept",
}
_OPTION_BEING_TYPED = re.compile(r'(?:^|\s)(\w+)[:=](?:"([^"]*)|([^"\s]*))$')


class Completer(Suggester):
    """The input line's autocompletion of commands, option names and values."""

    def __init__(self, table: Table) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self._table = table

    async def get_suggestion(self, value: str) -> str | None:
        if not value.startswith("/"):
            return None
        if (found := command_named(value[1:])) is None:
            return next((f"/{name} " for name in _names(value)), None)
        options = {option.name: option for option in COMMANDS[found[0]].options.declared()}
        rest = found[1]
        if (pair := _OPTION_BEING_TYPED.search(rest)) and pair[1] in options:
            option, typed = options[pair[1]], pair[2] or pair[3] or ""
        elif options and (first := next(iter(options.values()))).suggest:
            option, typed = first, rest
        else:
            word = rest.rpartition(" ")[2]
            names = (f"{name}:" for name in list(options)[1:] if len(word) > 2 and name.startswith(word))
            return next((value + name[len(word) :] for name in names), None)
        values = await self._table.core.autocomplete.suggest(self._table.place, option, typed)
        whole = next((whole for whole in values if typed and whole.lower().startswith(typed.lower())), None)
        return value + whole[len(typed) :] if whole else None


def hint(value: str) -> str:
    """One line of help for what is being typed."""
    if not value.startswith("/") or value.startswith("//"):
        return ""
    names = _names(value)
    if found := command_named(names[0] if len(names) == 1 else value[1:]):
        command = COMMANDS[found[0]]
        extras = " ".join(f"{option.name}:" for option in command.options.declared()[1:])
        return f"{usage(command)} {extras}".rstrip() + f" · {command.help}"
    return _OWN_COMMANDS.get(value[1:].split(" ")[0]) or "  ".join(f"/{name}" for name in names)


def _names(value: str) -> list[str]:
    return [name for name in (*COMMANDS, *_OWN_COMMANDS) if name.startswith(value[1:].lower())]
