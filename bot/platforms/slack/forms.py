"""Modals, made from the command declarations."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from bot.commands import COMMANDS
from bot.platforms.slack.rendering import plain_text
from personas.scene.options import Option, Upload
from personas.text import shorten

FORM = "greenroom_form"
MODE = "mode"
_VALUE = "value"
_LONGEST_INPUT = 3000


@dataclass(frozen=True)
class Form:
    """The command and place that a modal belongs to.

    It is stored in the modal's `private_metadata`, so it survives a restart.
    """

    command: str
    channel: str
    thread: str | None = None
    scene: str | None = None
    # Reaches the person even in a channel that we can't join.
    response_url: str | None = None
    # The options to show, if not all.
    asks: list[str] | None = None

    @classmethod
    def of(cls, view: dict[str, Any]) -> "Form":
        return cls(**json.loads(view["private_metadata"]))

    def view(self, as_field: Callable[[Option], Option]) -> dict[str, Any]:
        command = COMMANDS[self.command]
        options = [as_field(option) for option in command.options.declared() if option.kind is not Upload]
        inputs = [self._input(option) for option in options if self.asks is None or option.name in self.asks]
        return {
            "type": "modal",
            "callback_id": FORM,
            "private_metadata": json.dumps(asdict(self)),
            "title": plain_text(
                "Start a scene" if command.starts_scene else shorten(command.name.title(), 24)
            ),
            "submit": plain_text("Start" if command.starts_scene else "Send"),
            "blocks": [self._mode_picker(), *inputs] if command.starts_scene else inputs,
        }

    def _mode_picker(self) -> dict[str, Any]:
        choices = {
            name: _choice(name, command.help) for name, command in COMMANDS.items() if command.starts_scene
        }
        picker = {"type": "static_select", "action_id": MODE, "options": list(choices.values())}
        return {
            "type": "actions",
            "block_id": MODE,
            "elements": [{**picker, "initial_option": choices[self.command]}],
        }

    def _input(self, option: Option) -> dict[str, Any]:
        choices = ("yes", "no") if option.kind is bool else option.choices
        element: dict[str, Any]
        if choices:
            element = {"type": "static_select", "options": [_choice(choice, choice) for choice in choices]}
        elif option.kind is int:
            bounds = {"min_value": str(option.least), "max_value": str(option.most)}
            element = {"type": "number_input", "is_decimal_allowed": False, **bounds}
        else:
            length = min(option.most, _LONGEST_INPUT)
            element = {
                "type": "plain_text_input",
                "max_length": length,
                "multiline": length > 500 and not option.suggest,
            }
        if option.default:
            element["placeholder"] = plain_text(option.default)
        return {
            "type": "input",
            "block_id": option.name,
            "label": plain_text(option.name.capitalize()),
            "hint": plain_text(option.help),
            "optional": not option.required or (option.borrowable and self.thread is not None),
            "element": {**element, "action_id": _VALUE},
        }


def filled(view: dict[str, Any]) -> dict[str, str]:
    states = {name: block[_VALUE] for name, block in view["state"]["values"].items() if _VALUE in block}
    values = {name: (state.get("selected_option") or state).get("value") for name, state in states.items()}
    return {name: value for name, value in values.items() if value}


def _choice(value: str, label: str) -> dict[str, Any]:
    return {"text": plain_text(shorten(label, 75)), "value": value}
