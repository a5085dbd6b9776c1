"""What a mode can ask to happen next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from personas.events import Event


@dataclass(frozen=True)
class Speak:
    """A seat takes a turn in free text. If a person holds it, the scene waits for them."""

    seat: str
    cue: str
    most_words: int = 70


@dataclass(frozen=True)
class Act:
    """Code takes a step that needs no model."""

    resolve: Callable[[Random], Sequence[Event]]


@dataclass(frozen=True)
class Wait:
    """Nothing happens until the holder of one of these seats acts. A lone seat's holder is sent `call`."""

    seats: tuple[str, ...]
    call: str = ""


@dataclass(frozen=True)
class Rest:
    """Nothing happens until somebody speaks or presses Continue."""

    reason: str


Step = Speak | Act | Wait | Rest
