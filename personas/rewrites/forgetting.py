"""Which words go when a person is forgotten."""

from collections.abc import Sequence

from personas.log import events as ev
from personas.log.effective import FIRST_OF_BRIEF, lender_of_premise
from personas.log.events import ERASED, Event
from personas.rewrites.cast_erasure import seats_typed_by
from personas.rewrites.erasure import Erasure, Words, typed_options, without


def forgetting(log: Sequence[Event], person: str) -> Erasure:
    credited = [event for event in log if isinstance(event, ev.Credited)]
    own_credits = [credit for credit in credited if credit.member == person]
    theirs = _written_by(log, person, credited)
    words = Words(
        seats=seats_typed_by(log, person) | {(1, seat) for credit in own_credits for seat in credit.seats},
        premise=ERASED if _wrote_premise(log, person, credited, theirs) else None,
    )
    if isinstance(opened := log[0], ev.Opened) and (
        opened.author == person or any(each.options for each in own_credits)
    ):
        words.options = set(typed_options(opened))
    for event in log:
        if event.seq in theirs:
            words.erase(event)
    changed = without(log, words, spares_worlds=False)
    return Erasure([ev.Erased()] if changed else [], changed)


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
