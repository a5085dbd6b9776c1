"""Taking words out of a log, with all that a model made from them. Mechanics stay, and so do replies."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from personas.log import events as ev
from personas.log.effective import is_made_from
from personas.log.events import Event
from personas.modes import MODES
from personas.modes.worldbuild import WorldBuilt
from personas.rewrites.cast_erasure import SeatKey, with_plain_personas


class Erasure(NamedTuple):
    """Events to add to a log, and earlier ones to overwrite. Either both are empty, or neither is."""

    added: list[Event]
    changed: list[Event]


@dataclass
class Words:
    """The places in a log that hold words which are to go."""

    # The new text of each event.
    texts: dict[int, str] = field(default_factory=dict)
    seats: set[SeatKey] = field(default_factory=set)
    # The language, and what else a mode lets a host type.
    options: bool = False
    # The new premise, if the old one goes.
    premise: str | None = None

    def erase(self, event: Event) -> None:
        if event.text and event.erased_as is not None and not isinstance(event, ev.Opened):
            self.texts[event.seq] = event.erased_as


def without(log: Sequence[Event], words: Words) -> list[Event]:
    """The events that change when the words go, as they then read."""
    now = {event.seq: event for event in with_plain_personas(log, words.seats)}
    now |= {seq: with_text(now[seq], text) for seq, text in words.texts.items()}
    if isinstance(opened := now.get(1), ev.Opened):
        if words.options:
            now[1] = _without_options(opened)
        if words.premise is not None:
            now |= {event.seq: with_text(now[event.seq], words.premise) for event in _premise_and_echoes(log)}
    if not (changed := [event for event in log if now[event.seq] != event]):
        return []
    now |= {event.seq: event for event in made_from(log, changed)}
    # Its later lines quote the votes.
    now |= {e.seq: with_text(e, e.text.partition("\n")[0]) for e in log if isinstance(e, ev.Ended)}
    return [now[event.seq] for event in log if now[event.seq] != event]


def made_from(log: Sequence[Event], changed: Collection[Event]) -> Iterator[Event]:
    """Emptied: all that a model made from these events."""
    seqs = sorted(event.seq for event in changed)
    # The premise and the cast's names are in everything that is made after them.
    named_at = min((e.seq for e in changed if isinstance(e, ev.Opened | ev.SeatAdded)), default=log[-1].seq)
    for event in log:
        is_made = (event.is_derived or isinstance(event, WorldBuilt)) and event.text
        if is_made and (named_at < event.seq or is_made_from(event, seqs)):
            gallery = {"gallery": ()} if isinstance(event, WorldBuilt) else {}
            yield event.model_copy(update={"text": "", **gallery})


def with_text(event: Event, text: str) -> Event:
    return event.model_copy(update={"text": text})


def typed_options(opened: ev.Opened) -> list[str]:
    typed = (opened.setup.get(key) for key in MODES[opened.mode].typed_setup)
    return [str(value) for value in (opened.language, *typed) if value]


def _premise_and_echoes(log: Sequence[Event]) -> Iterator[Event]:
    """In /chat, the premise is also said as the opening line: by a persona, or by the host from a seat."""
    yield (opened := log[0])
    for event in log:
        if (
            isinstance(event, ev.Spoke | ev.Said)
            and event.text == opened.text
            and event.author in (None, opened.author)
        ):
            yield event


def _without_options(opened: ev.Opened) -> ev.Opened:
    setup = {key: value for key, value in opened.setup.items() if key not in MODES[opened.mode].typed_setup}
    return opened.model_copy(update={"language": None, "setup": setup})
