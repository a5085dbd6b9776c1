"""The log as it counts. No event is removed from it: a later one retracts or rewords an earlier one."""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from personas.log import events as ev
from personas.log.audience import is_person_key
from personas.log.events import Event
from personas.text import shorten

_BORROWED_PREMISE = 300
# A brief follows the opening event. A scene with no premise of its own borrows the first message of it.
FIRST_OF_BRIEF = 2


def effective(log: Sequence[Event]) -> list[Event]:
    """The events that still count, with their present words."""
    if not (revisions := [event for event in log if event.role is ev.Role.REWRITE]):
        return list(log)
    if redone := {event.undo for event in revisions if isinstance(event, ev.Restored)}:
        log, revisions = (
            [e for e in events if not (e.seq in redone and isinstance(e, ev.Retracted))]
            for events in (log, revisions)
        )
    gone = {seq for event in revisions if isinstance(event, ev.Retracted) for seq in event.seqs}
    rewordings = [event for event in revisions if isinstance(event, ev.Revised)]
    words = {event.target: event.text for event in rewordings if event.seq not in gone}
    outdated = _outdated(log)
    kept = []
    for event in log:
        about = event.target if isinstance(event, ev.Revised) else event.seq
        if event.seq in gone or about in gone:
            continue
        if event.seq in outdated:
            kept.extend(_remains_of(event))
        else:
            kept.append(event.model_copy(update={"text": words[about]}) if about in words else event)
    if FIRST_OF_BRIEF in words and lender_of_premise(log):
        # A borrowed premise follows the message that it came from.
        kept[0] = kept[0].model_copy(update={"text": premise_from(words[FIRST_OF_BRIEF])})
    return kept


def _remains_of(outdated: Event) -> list[Event]:
    match outdated:
        case ev.OfStretch():
            return []
        case ev.WhisperAnswered(audience=tuple(audience)):
            # People have read it, and can read it again. No seat's prompt has it any more.
            return [outdated.model_copy(update={"audience": tuple(filter(is_person_key, audience))})]
    return [outdated.model_copy(update={"text": ""})]


def _outdated(log: Sequence[Event]) -> set[int]:
    """The events that were made from the story, and may hold words that were changed afterwards."""
    told = {event.seq for event in log if not isinstance(event, ev.OfStretch)}
    # By listener, with None for everybody: the events that later revisions touch, in order.
    touched: dict[str | None, list[int]] = defaultdict(list)
    # The same without edits. A persona's reply outlasts an edit of what it replied to.
    retold: dict[str | None, list[int]] = defaultdict(list)
    outdated = set()
    for event in reversed(log):
        if isinstance(event, ev.Retracted | ev.Revised):
            seqs = {event.target} if isinstance(event, ev.Revised) else told.intersection(event.seqs)
            for marks in (touched,) if isinstance(event, ev.Amended) else (touched, retold):
                for listener, seq in product(event.audience or (None,), seqs):
                    insort(marks[listener], seq)
        elif event.is_derived or isinstance(event, ev.WhisperAnswered):
            marks = retold if isinstance(event, ev.WhisperAnswered) else touched
            if any(is_made_from(event, marks[each]) for each in (None, *(event.audience or ()))):
                outdated.add(event.seq)
    return outdated


def is_made_from(made: Event, seqs: Sequence[int]) -> bool:
    """Whether a model may have read any of these events, which are in order, to write this one."""
    if isinstance(made, ev.Remembered):
        return any(bisect_left(seqs, seq) < bisect_right(seqs, seq) for seq in made.messages)
    since, upto = (made.since, made.upto) if isinstance(made, ev.OfStretch) else (0, made.seq)
    return bisect_right(seqs, since) < bisect_right(seqs, upto)


def premise_from(message: str) -> str:
    return shorten(message, _BORROWED_PREMISE) or ev.DELETED


def lender_of_premise(log: Sequence[Event]) -> str | None:
    """The person whose message opens the brief, if the premise was taken from it."""
    match log[:2]:
        case [ev.Opened(premise_by=str(person)), *_]:
            return person
        case [opened, ev.Briefed() as first] if first.text.startswith(opened.text.removesuffix("…")):
            return first.author
    return None
