"""What a scene takes of the files that people give it, and the receipt that says so."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from personas.documents.document import MOST_CHARACTERS, MOST_DOCUMENTS, Document
from personas.log.events import Attached, DocumentAttached, Event, FilesRead, Person
from personas.text import counted, listing, shorten

_LINK = re.compile(r"https?://\S")
_NO_LINKS = "I don't open links, so the cast sees only the address and any preview. Attach the file, or paste its text."
_MOST_NAMED = 20


class Outcome(NamedTuple):
    """What became of one file."""

    name: str
    attached: Attached | None = None
    pages: int = 0
    # What else it has, which wasn't read: "2 pictures".
    left_out: str = ""
    # Why it was skipped.
    problem: str = ""


def within_limits(outcomes: Iterable[Outcome], held: Sequence[Document]) -> list[Outcome]:
    """With the documents skipped that a scene which has `held` has no room for."""
    count, size, kept = len(held), sum(len(each.text) for each in held), []
    for outcome in outcomes:
        if isinstance(attached := outcome.attached, DocumentAttached):
            if count >= MOST_DOCUMENTS or size + len(attached.content) > MOST_CHARACTERS:
                most = f"{MOST_DOCUMENTS} documents and {MOST_CHARACTERS:,} characters"
                outcome = Outcome(outcome.name, problem=f"a scene holds {most} at most")
            else:
                count, size = count + 1, size + len(attached.content)
        kept.append(outcome)
    return kept


def has_link(text: str) -> bool:
    return _LINK.search(text) is not None


def receipt(person: Person, outcomes: Sequence[Outcome], *, of_links: bool) -> list[FilesRead]:
    """None for pictures alone, since the answer shows that they were seen."""
    skipped = skipped_files(outcomes)
    if not (skipped or of_links or any(isinstance(each.attached, DocumentAttached) for each in outcomes)):
        return []
    read = [_described(each) for each in outcomes if each.attached]
    sentences = (f"Read {listing(read)}." if read else "", skipped, _NO_LINKS * of_links)
    text = shorten(" ".join(filter(None, sentences)), FilesRead.longest)
    return [FilesRead(person=person, text=text, of_links=of_links)]


def with_receipt(person: Person, outcomes: Sequence[Outcome], *, of_links: bool) -> list[Event]:
    return [
        *(each.attached for each in outcomes if each.attached),
        *receipt(person, outcomes, of_links=of_links),
    ]


def skipped_files(outcomes: Iterable[Outcome]) -> str:
    by_problem: dict[str, list[str]] = defaultdict(list)
    for outcome in (each for each in outcomes if each.problem):
        if outcome.name not in by_problem[outcome.problem]:
            by_problem[outcome.problem].append(outcome.name)
    return " ".join(
        f"Skipped {listing(names) if len(names) <= _MOST_NAMED else counted(len(names), 'file')}: "
        f"{problem if len(names) == 1 else re.sub('^it ', 'each ', problem)}."
        for problem, names in by_problem.items()
    )


def _described(outcome: Outcome) -> str:
    pages = counted(outcome.pages, "page") if outcome.pages else ""
    remarks = ", ".join(filter(None, (pages, outcome.left_out and f"without {outcome.left_out}")))
    return f"{outcome.name} ({remarks})" if remarks else outcome.name
