"""Which words go when a person has a persona forget them, or one thing about them."""

from collections.abc import Sequence

from personas.log import events as ev
from personas.log.events import Event
from personas.memory.people import NO_FACTS, facts_in
from personas.rewrites.erasure import Erasure, with_text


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
    return Erasure([forgotten], changed)


def forgetting_one(log: Sequence[Event], member: str, seq: int, text: str) -> Erasure:
    """A message, or one of an event's facts, for every persona that has it."""
    match next((event for event in log if event.seq == seq), None):
        case ev.Remembered() as event if text in facts_in(event.text):
            left = "\n".join(fact for fact in facts_in(event.text) if fact != text)
            # The fact must not be drawn again from its messages.
            return Erasure(
                [ev.Unremembered(member=member, seqs=event.messages)], [with_text(event, left or NO_FACTS)]
            )
        case ev.Said():
            return Erasure([ev.Unremembered(member=member, seqs=(seq,))], [])
    return Erasure([], [])
