"""Taking words out of a log, with all that a model made from them. Mechanics stay, and so do replies."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from personas.cast.invention import as_persona, wish_in
from personas.keywords import keywords
from personas.log import events as ev
from personas.log.effective import is_made_from
from personas.log.events import Event, Role
from personas.modes import MODES
from personas.modes.worldbuild import WorldBuilt
from personas.rewrites.cast_erasure import SeatKey, with_plain_personas


class Erasure(NamedTuple):
    """Events to add to a log, and earlier ones to overwrite. Nothing is overwritten unless something is added."""

    added: list[Event]
    changed: list[Event]


@dataclass
class Words:
    """The places in a log that hold words which are to go."""

    # The new text of each event.
    texts: dict[int, str] = field(default_factory=dict)
    seats: set[SeatKey] = field(default_factory=set)
    # By name, as in `typed_options`.
    options: set[str] = field(default_factory=set)
    # The new premise, if the old one goes.
    premise: str | None = None

    def erase(self, event: Event) -> None:
        if event.text and event.erased_as is not None and not isinstance(event, ev.Opened):
            self.texts[event.seq] = event.erased_as


def without(log: Sequence[Event], words: Words, *, spares_worlds: bool) -> list[Event]:
    """The events that change when the words go, as they then read."""
    now = {event.seq: event for event in with_plain_personas(log, words.seats)}
    now |= {seq: with_text(now[seq], text) for seq, text in words.texts.items()}
    if isinstance(opened := now.get(1), ev.Opened):
        if any(isinstance(now[seq], ev.DocumentAttached) for seq in words.texts if seq <= opened.prelude):
            now[1] = opened = opened.model_copy(update={"seats": tuple(map(_as_wished, opened.seats))})
        if words.options:
            now[1] = _without_options(opened, words.options)
        if words.premise is not None:
            now |= {event.seq: with_text(now[event.seq], words.premise) for event in _premise_and_echoes(log)}
    if all(now[event.seq] == event for event in log):
        return []
    now |= {event.seq: event for event in made_from(log, now, spares_worlds=spares_worlds)}
    # Its later lines quote the votes.
    now |= {e.seq: with_text(e, e.text.partition("\n")[0]) for e in log if isinstance(e, ev.Ended)}
    return [now[event.seq] for event in log if now[event.seq] != event]


def made_from(log: Sequence[Event], now: Mapping[int, Event], *, spares_worlds: bool) -> list[Event]:
    """Emptied: all that a model made from events that `now` has otherwise.

    A world took a whole scene to make, so it may outlast the loss of words that it doesn't repeat.
    """
    changed = [event for event in log if now.get(event.seq, event) != event and _is_read_by_observers(event)]
    removed = set[str]().union(*(_keywords_of(event) - _keywords_of(now[event.seq]) for event in changed))
    seqs = [event.seq for event in changed]
    # The premise and the cast's names are in everything that is made after them.
    named_at = min(
        (e.seq for e in changed if isinstance(e, ev.Opened | ev.SeatAdded | ev.Recast)), default=log[-1].seq
    )
    noted = [event.seq for event in log if isinstance(event, ev.Noted) and now.get(event.seq, event) != event]
    emptied = []
    for event in (each for each in log if each.text and (each.is_derived or isinstance(each, WorldBuilt))):
        has_a_note = isinstance(event, ev.Reported) and is_made_from(event, noted)
        has_names = named_at < event.seq and not isinstance(event, ev.Remembered)
        if not (has_names or has_a_note or is_made_from(event, seqs)):
            continue
        if not isinstance(event, WorldBuilt):
            emptied.append(with_text(event, ""))
        elif not (spares_worlds and removed.isdisjoint(keywords(event.whole_text))):
            emptied.append(event.model_copy(update={"text": "", "gallery": ()}))
    return emptied


def with_text(event: Event, text: str) -> Event:
    return event.model_copy(update={"text": text})


def typed_options(opened: ev.Opened) -> dict[str, str]:
    """The language, and what else the mode lets a host type, by name."""
    typed = {
        "language": opened.language,
        **{key: opened.setup.get(key) for key in MODES[opened.mode].typed_setup},
    }
    return {name: str(value) for name, value in typed.items() if value}


def _as_wished(seat: ev.Seat) -> ev.Seat:
    """An invented persona without what a model made up for it from the documents."""
    if (wish := wish_in(seat.persona)) is None:
        return seat
    description = as_persona(wish, None).description
    return seat.model_copy(update={"persona": seat.persona.model_copy(update={"description": description})})


def _is_read_by_observers(event: Event) -> bool:
    """Not a setting, nor a note, which only reports read."""
    if isinstance(event, ev.Remembered):
        return False
    return event.role in (Role.STORY, Role.BACKGROUND) or isinstance(
        event, ev.ReportAsked | ev.Recast | ev.Rolled
    )


def _keywords_of(event: Event) -> set[str]:
    personas = (seat.persona for seat in event.seats) if isinstance(event, ev.Opened) else ()
    return keywords(" ".join([event.text, *(f"{each.name} {wish_in(each) or ''}" for each in personas)]))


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


def _without_options(opened: ev.Opened, names: Set[str]) -> ev.Opened:
    setup = {key: value for key, value in opened.setup.items() if key not in names}
    return opened.model_copy(
        update={"language": None if "language" in names else opened.language, "setup": setup}
    )
