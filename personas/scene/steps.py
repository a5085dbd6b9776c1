"""What a mode can ask to happen next."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Generic

from personas.llm.answers import A, Writer
from personas.llm.profiles import PromptContext
from personas.llm.prompt import Prompt
from personas.llm.templates import Template, Wording
from personas.log.events import Button, Event
from personas.scene.story import Line

REST, PASS = "[rest]", "[pass]"


@dataclass(frozen=True)
class Speak:
    """A seat takes a turn in free text. If a person holds it, the scene waits for them."""

    seat: str
    # Its field `length` is filled in when the prompt is built.
    cue: Wording
    # The mode's usual length, which a setting can replace. None if the cue fixes one.
    length: Template | None = None
    # The cap of a small model follows from it.
    most_words: int = 70
    # As in `Expectation`.
    edit: Callable[[str], str] = str
    # What a person who holds the seat is told.
    call: str = "It's your turn."
    # False if only its prompt is wanted, for a structured answer.
    is_posted: bool = True
    # It answers people, and may write `REST` if they have asked the cast to stop.
    may_rest: bool = False
    # It follows a person's message, and may write `PASS` if that was for somebody else.
    may_pass: bool = False


@dataclass(frozen=True)
class Ask(Generic[A]):
    """A seat's model answers to a schema, even if a person holds the seat. Invalid, it resolves as None."""

    seat: str
    schema: type[A]
    prompt: Callable[[PromptContext], Prompt]
    resolve: Callable[[A | None, Random], Sequence[Event]]
    # Whether a person's message makes the answer worthless.
    interruptible: bool = True
    # The id of the person whose act it rules on, if that may not be the last one to speak.
    asked_by: str | None = None


@dataclass(frozen=True)
class Compose:
    """The default model works from the whole story, outside any seat: a verdict, a closing document."""

    work: Callable[[list[Line], Writer], Awaitable[Sequence[Event]]]


@dataclass(frozen=True)
class Act:
    """Code takes a step that needs no model."""

    resolve: Callable[[Random], Sequence[Event]]
    # It is one beat of something that people watch, so it doesn't follow the last one at once.
    paced: bool = False


@dataclass(frozen=True)
class Wait:
    """Nothing happens until the holder of one of these seats acts. A lone seat's holder is sent `call`."""

    seats: tuple[str, ...]
    call: str = ""
    offers: tuple[Button, ...] = ()


@dataclass(frozen=True)
class Rest:
    """Nothing happens until somebody speaks or presses Continue."""

    reason: str


Step = Speak | Ask[Any] | Compose | Act | Wait | Rest


def record(*events: Event) -> Act:
    return Act(lambda _: events)
