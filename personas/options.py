"""A command's options, declared once as a typed class. Forms, slash commands and help derive from it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict

from personas.events import Person
from personas.refusal import Refusal
from personas.text import folded, listing, printable

_FLAGS = {
    **dict.fromkeys(("yes", "y", "true", "on", "1"), True),
    **dict.fromkeys(("no", "n", "false", "off", "0"), False),
}


@dataclass(frozen=True)
class Option:
    help: str
    # A number's range. For text, `most` is its length.
    least: int = 1
    most: int = 100
    # Where completions come from.
    suggest: Literal["cast", "seats"] | None = None

    # The rest is read from the field that this annotates.
    name: str = ""
    kind: type = str
    choices: tuple[str, ...] = ()
    required: bool = False

    def read(self, value: object) -> object:
        """The value that was meant by what somebody typed or picked."""
        if self.kind is Person:
            if not isinstance(value, Person):
                raise Refusal(f'I don\'t know who "{value}" is. Mention them, or let them speak here first.')
            return value
        text = printable(str(value)).strip()
        word = folded(text)
        if self.kind is bool:
            if word not in _FLAGS:
                raise self._not("yes or no", text)
            return _FLAGS[word]
        if self.kind is int:
            if not (word.isdecimal() and len(word) < 20 and self.least <= int(word) <= self.most):
                raise self._not(f"a whole number from {self.least} to {self.most}", text)
            return int(word)
        if self.choices:
            if word not in self.choices:
                raise self._not(listing(self.choices, "or"), text)
            return word
        if len(text) > self.most:
            raise Refusal(f"`{self.name}` can have {self.most:,} characters, and this has {len(text):,}.")
        return text

    def _not(self, expected: str, text: str) -> Refusal:
        return Refusal(f'`{self.name}` must be {expected}, not "{text[:40]}".')


class Options(BaseModel):
    """Subclasses declare each option as `name: Annotated[type, Option(...)] = default`."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    @classmethod
    def declared(cls) -> tuple[Option, ...]:
        return _declared(cls)

    @classmethod
    def fill(cls, given: Mapping[str, object]) -> Self:
        values: dict[str, Any] = {}
        for option in cls.declared():
            if (value := given.get(option.name)) is not None and printable(str(value)).strip():
                values[option.name] = option.read(value)
            elif option.required:
                raise Refusal(f"That needs `{option.name}`: {option.help[0].lower()}{option.help[1:]}.")
        return cls.model_validate(values)


@cache
def _declared(options: type[Options]) -> tuple[Option, ...]:
    hints = get_type_hints(options, include_extras=True)
    # A command's own options come before those that it shares with others.
    names = dict.fromkeys(name for owner in options.__mro__ for name in _own_fields(owner))
    return tuple(_option(name, hints[name], options.model_fields[name].is_required()) for name in names)


def _own_fields(owner: type) -> list[str]:
    return list(owner.__annotations__) if issubclass(owner, Options) and owner is not Options else []


def _option(name: str, hint: Any, required: bool) -> Option:
    assert get_origin(hint) is Annotated, f"{name} lacks an Option"
    kind, declared = get_args(hint)
    if type(None) in get_args(kind):
        kind = get_args(kind)[0]
    choices = get_args(kind)
    option: Option = replace(declared, name=name, kind=str if choices else kind, choices=choices)
    return replace(option, required=required)
