"""A button's id holds its scene and its command, so that it works after any restart."""

from dataclasses import dataclass

from bot.commands import COMMANDS
from bot.commands.parsing import parse
from personas.log.events import Button
from personas.scene.options import Option

_PREFIX = "greenroom"


@dataclass(frozen=True)
class Press:
    """A button press, decoded from the button's id."""

    # None for a form that a command opened.
    scene: str | None
    command: str
    given: dict[str, str]
    # The options to ask for in a form first.
    asks: list[Option]


def button_id(scene: str, button: Button) -> str:
    return "|".join((_PREFIX, scene, ",".join(button.asks), button.command))


def read_button(identifier: str) -> Press | None:
    """Decode a button's id. None if Greenroom didn't make it."""
    match identifier.split("|", 3):
        case [prefix, scene, asks, typed] if prefix == _PREFIX:
            name, given = parse(typed)
            options = COMMANDS[name].options.declared()
            return Press(
                scene or None, name, given, [option for option in options if option.name in asks.split(",")]
            )
        case _:
            return None
