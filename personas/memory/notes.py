"""Notes on a story's people, places, things and promises, which a digest's call writes after the digest."""

import re
from collections.abc import Sequence, Set
from typing import NamedTuple

from personas.keywords import keywords
from personas.log.events import NotesKept
from personas.text import one_line, shorten

HEADING = "INDEX"
MOST_NOTES, _LONGEST, _MOST_MEANT = 12, 500, 2
_HEADING = re.compile(rf"^[#*_ ]{{0,9}}{HEADING}[:*_ ]{{0,9}}$", re.MULTILINE | re.IGNORECASE)
_BULLET = re.compile(r"^(?:[-*•]|\d{1,2}[.)]) ")


class Note(NamedTuple):
    """One line of a `NotesKept`, which has its sources and its audience."""

    # What it is about, by all the names that people may use.
    names: str
    facts: str

    def __str__(self) -> str:
        return f"{self.names}: {self.facts}" if self.names else self.facts


def digest_and_notes(reply: str) -> tuple[str, str]:
    """The two parts of a model's reply. Without the heading, all of it is the digest."""
    digest, *rest = _HEADING.split(reply, maxsplit=1)
    lines = (_BULLET.sub("", one_line(line)) for line in "".join(rest).split("\n"))
    notes = "\n".join(shorten(line, _LONGEST) for line in lines if line.strip("`-| "))
    return digest.strip() or notes, shorten(notes, NotesKept.longest)


def notes_in(kept: NotesKept) -> list[Note]:
    parts = (line.strip("| ").rpartition(" | ") for line in kept.text.split("\n") if line)
    return [Note(names.replace(" | ", ", "), facts) for names, _, facts in parts]


def other_names(notes: Sequence[Note], asked: Set[str]) -> set[str]:
    """The keywords of what else a thing is called, for the first notes of which the question has a whole name."""
    names = ([keywords(name) for name in note.names.split(",")] for note in notes)
    meant = [each for each in names if any(name and name <= asked for name in each)]
    return set[str]().union(*(name for each in meant[:_MOST_MEANT] for name in each)) - asked
