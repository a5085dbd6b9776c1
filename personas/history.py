"""The log as it counts. Nothing is removed from it: a later event retracts or rewords an earlier one."""

from collections.abc import Sequence

from personas import events as ev
from personas.events import Event
from personas.story import is_an_ear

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
        if event.seq in gone or about in gone:
            continue
        if isinstance(event, _MADE_FROM_THE_STORY) and any(_outdates(*touch, event) for touch in touches):
            kept.extend(_remains_of(event))
        else:
            kept.append(event.model_copy(update={"text": words[about]}) if about in words else event)
    if 2 in words and lender_of_premise(log):
        # A borrowed premise follows the message that it came from.
        kept[0] = kept[0].model_copy(update={"text": words[2][: len(kept[0].text)] or "(deleted)"})
    return kept


def _remains_of(outdated: Event) -> list[Event]:
    match outdated:
        case ev.Digested():
            return []
        case ev.Confided(audience=tuple(audience)):
            # People have read it, and can read it again. No seat's prompt has it any more.
            return [outdated.model_copy(update={"audience": tuple(filter(is_an_ear, audience))})]
    return [outdated.model_copy(update={"text": ""})]


def _earliest_touched(revision: ev.Retracted | ev.Revised, told: set[int]) -> int:
    if isinstance(revision, ev.Revised):
        return revision.target
    return min(told.intersection(revision.seqs), default=revision.seq)


def _outdates(revision: Event, touched: int, made: Event) -> bool:
    """Whether something that was made from the story may hold words that were changed afterwards."""
    if isinstance(made, ev.Confided) and isinstance(revision, ev.Amended):
        # It is a persona's reply, and replies outlast an edit of what they replied to.
        return False
    if revision.audience and not set(revision.audience) & set(made.audience or ()):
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
