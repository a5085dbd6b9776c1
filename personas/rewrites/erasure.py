"""Which words go when a person is forgotten, or edits or deletes a message. Mechanics stay, and so do replies."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from personas.actions.messages import is_table_talk
from personas.keywords import keywords
from personas.log import events as ev
from personas.log.effective import FIRST_OF_BRIEF, lender_of_premise, premise_from, read_up_to
from personas.log.events import ERASED, Event
from personas.modes import MODES
from personas.modes.worldbuild import WorldBuilt
from personas.rewrites.cast_erasure import without_cast_of


class Erasure(NamedTuple):
    """Events to add to a log, and earlier ones to overwrite. Either both are empty, or neither is."""

    added: list[Event]
    changed: list[Event]


def forgetting(log: Sequence[Event], person: str) -> Erasure:
    credited = [event for event in log if isinstance(event, ev.Credited)]
    seats = {seat for credit in credited if credit.member == person for seat in credit.seats}
    theirs = _written_by(log, person, credited)

    now = {event.seq: event for event in without_cast_of(log, person, seats)}
    for event in log:
        has_words = event.text and not isinstance(event, ev.Opened)
        if event.seq in theirs and has_words and event.erased_as is not None:
            now[event.seq] = _reading(now[event.seq], event.erased_as)
    if isinstance(opened := now.get(1), ev.Opened):
        if opened.author == person or any(each.options and each.member == person for each in credited):
            now[1] = _without_options(opened)
        if _wrote_premise(log, person, credited, theirs):
            now |= {event.seq: _reading(now[event.seq], ERASED) for event in _premise_and_echoes(log)}

    if not (changed := [now[event.seq] for event in log if now[event.seq] != event]):
        return Erasure([], [])
    now |= {event.seq: event for event in _without_sources(log, first=changed[0].seq)}
    # Its later lines quote the votes.
    now |= {e.seq: _reading(e, e.text.partition("\n")[0]) for e in log if isinstance(e, ev.Ended)}
    return Erasure([ev.Erased()], [now[event.seq] for event in log if now[event.seq] != event])


def _written_by(log: Sequence[Event], person: str, credited: Sequence[ev.Credited]) -> set[int]:
    """A credit for an event outranks the event's own author."""
    own = {event.seq for event in log if event.author == person}
    own -= {seq for credit in credited for seq in credit.seqs}
    return own | {seq for credit in credited if credit.member == person for seq in credit.seqs}


def _wrote_premise(
    log: Sequence[Event], person: str, credited: Sequence[ev.Credited], theirs: set[int]
) -> bool:
    authors = {credit.member for credit in credited if credit.premise}
    if person in authors:
        return True
    return FIRST_OF_BRIEF in theirs if lender_of_premise(log) else log[0].author == person and not authors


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


def amending(log: Sequence[Event], texts: Mapping[int, str]) -> Erasure:
    """People edited the messages that became these events. Deleting one is editing it to nothing."""
    if not (amendments := list(_amendments(log, texts))):
        return Erasure([], [])
    words = {amended.target: amended.text for amended in amendments}
    changed, removed = [], set[str]()
    for event in log:
        if (about := event.target if isinstance(event, ev.Amended) else event.seq) in words:
            changed.append(_reading(event, words[about]))
            removed |= keywords(event.text) - keywords(words[about])
    first = min(words)
    if first == FIRST_OF_BRIEF and (lender := lender_of_premise(log)):
        changed.append(log[0].model_copy(update={"text": premise_from(words[first]), "premise_by": lender}))
    # A world took a whole scene to make, so it outlasts a change to words that it doesn't repeat.
    worlds = (event for event in log if isinstance(event, WorldBuilt))
    untouched = {world.seq for world in worlds if removed.isdisjoint(keywords(world.whole_text))}
    changed += (event for event in _without_sources(log, first) if event.seq not in untouched)
    return Erasure([*amendments], changed)


def _amendments(log: Sequence[Event], texts: Mapping[int, str]) -> Iterator[ev.Amended]:
    events = {event.seq: event for event in log}
    reposted = {event.original for event in log if isinstance(event, ev.Reposted)}
    amended = {event.target: event for event in log if isinstance(event, ev.Amended)}
    erased_at = max((event.seq for event in log if isinstance(event, ev.Erased)), default=0)
    digested = max((event.upto for event in log if isinstance(event, ev.Digested) and event.text), default=0)
    for seq, typed in texts.items():
        text = "" if is_table_talk(typed) else typed
        if isinstance(repost := events.get(seq), ev.Reposted):
            seq = repost.original
        elif not typed and seq in reposted:
            continue  # The proxy deleted it, and its repost stands.
        if isinstance(said := events.get(seq), ev.Said | ev.Briefed):
            latest = amended.get(seq, said)
            # An edit can bring back a message that an edit had emptied, but not one that was forgotten.
            if latest.text != text and (latest.text or latest.seq > erased_at):
                yield ev.Amended(person=said.person, target=seq, text=text, voids_digest=seq <= digested)


def _without_sources(log: Sequence[Event], first: int) -> Iterator[Event]:
    """Emptied: all that a model made from a stretch of the story that has this event."""
    for event in log:
        if (event.is_derived or isinstance(event, WorldBuilt)) and event.text:
            emptied = {"text": "", "gallery": ()} if isinstance(event, WorldBuilt) else {"text": ""}
            if read_up_to(event) >= first:
                yield event.model_copy(update=emptied)


def _reading(event: Event, text: str) -> Event:
    return event.model_copy(update={"text": text})
