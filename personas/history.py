"""The log as it counts. Nothing is removed from it: a later event retracts or rewords an earlier one."""

from collections.abc import Sequence

from personas import events as ev
from personas.events import Event

_MADE_FROM_THE_STORY = (ev.Digested, ev.Reported, ev.Filed, ev.Confided)


def standing(log: Sequence[Event]) -> list[Event]:
    """The events that still count, with their present words."""
    revisions = [event for event in log if isinstance(event, ev.Retracted | ev.Revised)]
    if not revisions:
        return list(log)
    gone = {seq for event in revisions if isinstance(event, ev.Retracted) for seq in event.seqs}
    rewordings = [event for event in revisions if isinstance(event, ev.Revised)]
    words = {event.target: event.text for event in rewordings if event.seq not in gone}
    told = {event.seq for event in log if not isinstance(event, ev.Digested)}
    touches = [(event, _earliest_touched(event, told)) for event in revisions]
    kept = []
    for event in log:
        about = event.target if isinstance(event, ev.Revised) else event.seq
        outdated = isinstance(event, _MADE_FROM_THE_STORY) and any(
            _outdates(*touch, event) for touch in touches
        )
        if event.seq in gone or about in gone or (outdated and isinstance(event, ev.Digested)):
            continue
        text = "" if outdated else words.get(about)
        kept.append(event if text is None else event.model_copy(update={"text": text}))
    return _with_present_premise(kept, words)


def _earliest_touched(revision: ev.Retracted | ev.Revised, told: set[int]) -> int:
    if isinstance(revision, ev.Revised):
        return revision.target
    return min(told.intersection(revision.seqs), default=revision.seq)


def _outdates(revision: Event, touched: int, made: Event) -> bool:
    """Whether something that was made from the story may hold words that were changed afterwards."""
    if isinstance(made, ev.Confided) and not isinstance(revision, ev.Reworded):
        # It is a persona's reply, and replies outlast an edit of what they replied to.
        return False
    return made.seq < revision.seq and touched <= (made.upto if isinstance(made, ev.Digested) else made.seq)


def _with_present_premise(log: list[Event], words: dict[int, str]) -> list[Event]:
    """A premise that was borrowed from the brief's first message follows that message."""
    opened = log[0]
    if isinstance(opened, ev.Opened) and opened.premise_by and 2 in words:
        log[0] = opened.model_copy(update={"text": words[2][: len(opened.text)] or "(deleted)"})
    return log
