"""How a model is asked to write, as a host or a community has set it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from personas.llm.templates import Template
from personas.refusal import Refusal
from personas.text import listing

THINKING = ("off", "low", "high")
_UNLESS_ASKED = "unless a person has just asked for another length"
LENGTHS = {
    "short": Template("length.short", f"Keep it short, about 50 words at most, {_UNLESS_ASKED}."),
    "medium": Template("length.medium", f"Write about 100 to 200 words, {_UNLESS_ASKED}."),
    "long": Template("length.long", f"Write at length, about 300 to 500 words, {_UNLESS_ASKED}."),
}
# The most characters in each setting.
LONGEST = {"length": 10, "style": 500, "model": 200, "thinking": 10, "temperature": 10, "language": 40}
_CHOICES = {"length": tuple(LENGTHS), "thinking": THINKING}
_HOTTEST = 2


@dataclass(frozen=True)
class WritingSettings:
    """The settings for one call. None leaves the choice to the mode or the model."""

    length: str | None = None
    style: str | None = None
    model: str | None = None
    thinking: str | None = None
    temperature: float | None = None
    language: str | None = None

    @classmethod
    def of(cls, stored: Mapping[str, str]) -> Self:
        temperature = float(stored["temperature"]) if "temperature" in stored else None
        length, style, model, thinking = map(stored.get, ("length", "style", "model", "thinking"))
        return cls(length, style, model, thinking, temperature, stored.get("language"))


def checked(name: str, typed: str) -> str:
    """A setting's value, as it is stored."""
    if name not in LONGEST or len(typed) > LONGEST[name]:
        raise Refusal(f"There is no setting `{name[:40]}` that takes {len(typed):,} characters.")
    if name in _CHOICES and typed not in _CHOICES[name]:
        raise Refusal(f'`{name}` must be {listing(_CHOICES[name], "or")}, not "{typed}".')
    return f"{number(name, typed, _HOTTEST):g}" if name == "temperature" else typed


def number(name: str, typed: str, most: float) -> float:
    try:
        # With a decimal comma too.
        if 0 <= (value := float(typed.replace(",", "."))) <= most:
            return abs(value)
    except ValueError:
        pass
    raise Refusal(f'`{name}` must be a number from 0 to {most:g}, not "{typed}".')
