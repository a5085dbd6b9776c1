"""Expanding a card's macros, once, when it is read."""

import re
from random import Random

from personas.cast.persona import USER

_NAME = re.compile(r"\{\{\s*(char|user)\s*\}\}|<(bot|char|user)>", re.IGNORECASE)
_MACRO = re.compile(r"\{\{[ ]?(//|\w{1,30})[ ]?:{0,2}([^{}]*)\}\}")
_DICE = re.compile(r"(?:([1-9]?)d)?([1-9]\d{0,5})", re.IGNORECASE)
_SILENT = ("//", "comment", "hidden_key", "original", "trim", "noop")


class Macros:
    """The values of the placeholders in a card's text, such as {{char}}."""

    def __init__(self, name: str) -> None:
        self._name = name
        # Those that were met and left as they are.
        self.unknown: set[str] = set()

    def expand(self, text: str) -> str:
        text = _NAME.sub(self._named, text)
        # The same card always gives the same persona.
        random = Random(text) if "{{" in text else None
        return _MACRO.sub(lambda macro: self._value(macro, random), text).strip() if random else text

    def _named(self, macro: re.Match[str]) -> str:
        return USER if (macro[1] or macro[2]).lower() == "user" else self._name

    def _value(self, macro: re.Match[str], random: Random) -> str:
        name, argument = macro[1].lower(), macro[2].strip()
        if name in _SILENT:
            return ""
        if name in ("random", "pick"):
            choices = argument.split("::") if "::" in argument else re.split(r"(?<!\\),", argument)
            return random.choice(choices).replace("\\,", ",").strip()
        if name == "roll" and (dice := _DICE.fullmatch(argument)):
            return str(sum(random.randint(1, int(dice[2])) for _ in range(int(dice[1] or 1))))
        if name == "reverse":
            return argument[::-1]
        self.unknown.add(f"{{{{{name}}}}}")
        return macro[0]
