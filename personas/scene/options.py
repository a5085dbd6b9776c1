"""A command's options, declared once as a typed class. Forms, slash commands and help derive from it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict
from pydantic.fields import FieldInfo

from personas.log.events import Frozen, Person
from personas.numbers import with_leading_digits
from personas.refusal import Refusal
from personas.text import folded, listing, printable

_FLAGS = {
    **dict.fromkeys(("yes", "y", "true", "on", "1"), True),
    **dict.fromkeys(("no", "n", "false", "off", "0"), False),
}
_SHORT_FOR = {"md": "markdown", "adv": "advantage", "dis": "disadvantage"}


class Upload(Frozen):
    """A file that was given to a command."""

    name: str
    content: bytes


@dataclass(frozen=True)
class Option:
    """One option of a command: its help, type and limits."""

    help: str
    # A number's range. For text, `most` is its length.
    least: int = 1
    most: int = 100
    # Where completions come from.
    suggest: Literal["cast", "seats", "personas", "scenarios", "models"] | None = None
    # Required, unless the handler can do without: as a scene can borrow its premise from a brief.
    borrowable: bool = False
    # Something else so often stands in for it that it is the handler that asks for it.
    optional: bool = False
    # It must not be typed where others can read it.
    secret: bool = False

    # Its words are passed on as they are, even if some look like options.
    prose: bool = False
    # Free words don't fill it, although it comes first.
    only_by_name: bool = False
    # The rest is read from the field that this annotates.
    name: str = ""
    kind: type = str
    choices: tuple[str, ...] = ()
    required: bool = False
    # As help shows it.
    default: str = ""

    def read(self, value: object) -> object:
        """The value that was meant by what somebody typed or picked."""
        if self.kind is Person:
            if not isinstance(value, Person):
                raise Refusal(f'I don\'t know who "{value}" is. Mention them, or let them speak here first.')
            return value
        if self.kind is Upload:
            if not isinstance(value, Upload):
                raise Refusal(f"`{self.name}` takes a file: attach one to your message.")
            return value
        text = printable(str(value)).strip()
        word = folded(text)
        if self.kind is bool:
            if word not in _FLAGS:
                raise self._not("yes or no", text)
            return _FLAGS[word]
        if self.kind is int:
            word = with_leading_digits(word.removeprefix("$"))
            if not (word.isdecimal() and len(word) < 20 and self.least <= int(word) <= self.most):
                raise self._not(f"a whole number from {self.least} to {self.most}", text)
            return int(word)
        if self.choices:
            word = _SHORT_FOR.get(word := word.removeprefix("as "), word)
            if word not in self.choices:
                raise self._not(listing(self.choices, "or"), text)
            return word
        if len(text) > self.most:
            raise Refusal(f"`{self.name}` can have {self.most:,} characters, and this has {len(text):,}.")
        return text

    def missing(self) -> Refusal:
        return Refusal(f"That needs `{self.name}`: {self.help[0].lower()}{self.help[1:]}.")

    def _not(self, expected: str, text: str) -> Refusal:
        return Refusal(f'`{self.name}` must be {expected}, not "{text[:40]}".')


class Options(BaseModel):
    """Subclasses declare each option as `name: Annotated[type, Option(...)] = default`.

    An underscore after a name, as in `class_`, is not part of the option's.
    """

    model_config = ConfigDict(frozen=True, defer_build=True, alias_generator=lambda name: name.rstrip("_"))

    @classmethod
    def declared(cls) -> tuple[Option, ...]:
        return _declared(cls)

    @classmethod
    def fill(cls, given: Mapping[str, object]) -> Self:
        if stray := given.keys() - {option.name for option in cls.declared()}:
            raise Refusal(f"That command has no option `{min(stray)}`.")
        values: dict[str, Any] = {}
        for option in cls.declared():
            value = given.get(option.name, "")
            if not isinstance(value, str) or printable(value).strip():
                values[option.name] = option.read(value)
            elif option.required and not option.borrowable:
                raise option.missing()
        return cls.model_validate(values)


@cache
def _declared(options: type[Options]) -> tuple[Option, ...]:
    hints = get_type_hints(options, include_extras=True)
    # A command's own options come before those that it shares with others.
    names = dict.fromkeys(name for owner in options.__mro__ for name in _own_fields(owner))
    return tuple(_option(name, hints[name], options.model_fields[name]) for name in names)


def _own_fields(owner: type) -> list[str]:
    return list(owner.__annotations__) if issubclass(owner, Options) and owner is not Options else []


def _option(name: str, hint: Any, field: FieldInfo) -> Option:
    assert get_origin(hint) is Annotated, f"{name} lacks an Option"
    kind, declared = get_args(hint)
    if type(None) in get_args(kind):
        kind = get_args(kind)[0]
    choices = get_args(kind)
    option: Option = replace(declared, name=name.rstrip("_"), kind=str if choices else kind, choices=choices)
    if field.is_required() or option.borrowable:
        return replace(option, required=not option.optional)
    default = ("yes" if field.default else "no") if kind is bool else field.default
    return replace(option, default="" if default is None else str(default))
