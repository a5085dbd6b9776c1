"""The command declarations as Discord's slash commands."""

from collections.abc import Iterable, Mapping
from typing import Any

import aiohttp

from bot.commands.command import Command
from bot.platforms.discord.downloads import attachment
from personas.log.events import Person
from personas.scene.options import Option, Upload
from personas.text import one_line

_SUBCOMMAND = 1
_TYPES = {str: 3, int: 4, bool: 5, Person: 6, Upload: 11}
_IN_SERVERS_ONLY = {"contexts": [0], "integration_types": [0]}
_LONGEST_TEXT = 6000


def declare(commands: Iterable[Command[Any]]) -> list[dict[str, Any]]:
    declared: dict[str, dict[str, Any]] = {}
    for command in commands:
        group, _, own = command.name.partition(" ")
        options = sorted(map(_option, command.options.declared()), key=lambda option: not option["required"])
        entry = {"name": own or group, "description": command.help, "options": options}
        if own:
            parent = {"name": group, "description": f"The {group} commands", "options": []}
            declared.setdefault(group, parent)["options"].append({**entry, "type": _SUBCOMMAND})
        else:
            declared[group] = entry
    return [{**entry, "type": 1, **_IN_SERVERS_ONLY} for entry in declared.values()]


def invoked(data: Mapping[str, Any]) -> tuple[str, list[dict[str, Any]]]:
    """The command's name, and the options given to it."""
    options = data.get("options", [])
    if options and options[0]["type"] == _SUBCOMMAND:
        return f"{data['name']} {options[0]['name']}", options[0].get("options", [])
    return data["name"], options


def value_of(option: Mapping[str, Any], data: Mapping[str, Any], session: aiohttp.ClientSession) -> object:
    if option["type"] == _TYPES[Upload]:
        file = data["resolved"]["attachments"][option["value"]]
        return attachment(session, file["filename"], file["size"], file["url"])
    if option["type"] != _TYPES[Person]:
        return option["value"]
    user = data["resolved"]["users"][option["value"]]
    nick = data["resolved"].get("members", {}).get(option["value"], {}).get("nick")
    name = one_line(nick or user.get("global_name") or user["username"])
    # A bot is passed as a bare name, which the core refuses where it needs a person.
    return name if user.get("bot") else Person(id=user["id"], name=name)


def _option(option: Option) -> dict[str, Any]:
    declared = {
        "type": _TYPES[option.kind],
        "name": option.name,
        "description": option.help,
        "required": option.required,
    }
    if option.choices:
        return {**declared, "choices": [{"name": choice, "value": choice} for choice in option.choices]}
    if option.kind is int:
        return {**declared, "min_value": option.least, "max_value": option.most}
    if option.kind is str:
        return {
            **declared,
            "max_length": min(option.most, _LONGEST_TEXT),
            "autocomplete": bool(option.suggest),
        }
    return declared
