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
    if 2 in words and lender_of_premise(log):
        # A borrowed premise follows the message that it came from.
        kept[0] = kept[0].model_copy(update={"text": words[2][: len(kept[0].text)] or "(deleted)"})
    return kept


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


def lender_of_premise(log: Sequence[Event]) -> str | None:
    """The person whose message opens the brief, if the premise was taken from it."""
    match log[:2]:
        case [ev.Opened(premise_by=str(person)), *_]:
            return person
        case [opened, ev.Briefed() as first] if first.text.startswith(opened.text.removesuffix("…")):
            return first.author
    return None
