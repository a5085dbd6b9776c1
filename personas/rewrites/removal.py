"""Which words go when a moderator deletes a persona's post."""

from collections.abc import Sequence, Set

from personas.log import events as ev
from personas.log.effective import effective
from personas.log.events import Event
from personas.rewrites.erasure import Erasure, Words, without


def removing(log: Sequence[Event], posted: Set[int]) -> Erasure:
    """`posted` has the events whose posts were deleted. Undo and retry delete posts too, but none that still counts."""
    counting = effective(log)
    # The event whose post shows each turn now.
    shown_by = {event.seq: event.seq for event in counting if isinstance(event, ev.Spoke)}
    for event in counting:
        if isinstance(event, ev.Reworded | ev.PostedAgain) and event.target in shown_by:
            shown_by[event.target] = event.seq
    turns = {turn for turn, seq in shown_by.items() if seq in posted}
    words = Words()
    for event in log:
        if (event.target if isinstance(event, ev.Reworded) else event.seq) in turns:
            words.erase(event)
    changed = without(log, words, spares_worlds=True)
    return Erasure([ev.Erased(why="removal")] if changed else [], changed)
