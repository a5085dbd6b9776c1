"""Which words go when a person has a persona forget them, or one thing about them."""

from collections.abc import Sequence

from personas.keywords import keywords
from personas.log import events as ev
from personas.log.events import Event
from personas.memory.people import NO_FACTS, facts_in
from personas.rewrites.erasure import Erasure, with_text
from personas.search import scores_of_texts


def forgetting_all(log: Sequence[Event], member: str, persona: str | None) -> Erasure:
    """Facts that another persona shares stay, as that one's. With no persona, every one forgets."""
    forgotten = ev.Unremembered(member=member, personas=(persona,) if persona else None)
    changed: list[Event] = []
    for event in log:
        if isinstance(event, ev.Remembered) and event.member == member and event.text:
            others = tuple(each for each in event.personas if persona not in (None, each))
            if others != event.personas:
                changed.append(
                    event.model_copy(update={"personas": others, "text": event.text * bool(others)})
                )
    last = max((e.seq for e in log if isinstance(e, ev.Said) and e.author == member), default=0)
    is_done = any(
        isinstance(e, ev.Unremembered) and e.seq > last and e.member == member and e.seqs is None
        for e in log
        if getattr(e, "personas", ()) in (None, forgotten.personas)
    )
    return Erasure([] if is_done and not changed else [forgotten], changed)


def forgetting_one(log: Sequence[Event], member: str, seq: int, text: str) -> Erasure:
    """A message, or one of an event's facts, for every persona that has it."""
    changed: list[Event] = []
    match next((event for event in log if event.seq == seq), None):
        case ev.Remembered() as event if text in facts_in(event.text):
            left = "\n".join(fact for fact in facts_in(event.text) if fact != text)
            messages, changed = _sources(text, event, log), [with_text(event, left or NO_FACTS)]
        case ev.Said():
            messages = (seq,)
        case _:
            return Erasure([], [])
    # The fact must not be drawn again if the others ever are, nor come back with a redo.
    undone = (
        e for e in log if isinstance(e, ev.Remembered) and e.seq != seq and set(e.messages) & set(messages)
    )
    changed += (with_text(event, "") for event in undone if event.text)
    return Erasure([ev.Unremembered(member=member, seqs=messages)], changed)


def _sources(fact: str, remembered: ev.Remembered, log: Sequence[Event]) -> tuple[int, ...]:
    """The messages that share most with it, or all of them if none has any of its words."""
    messages = [event for event in log if event.seq in remembered.messages]
    found = scores_of_texts([event.text for event in messages], keywords(fact))
    return tuple(
        event.seq for event, score in zip(messages, found, strict=True) if 3 * score >= 2 * max(found)
    )
