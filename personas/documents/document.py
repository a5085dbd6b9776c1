"""A document: a name and numbered passages."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from personas.documents.search import PassageIndex
from personas.text import distinct, tokens

# For all the documents of one scene.
MOST_DOCUMENTS, MOST_CHARACTERS = 50, 7_000_000
# Stored in the log. No passage has two blank lines in a row.
_BETWEEN = "\n\n\n"
_NO_DIGITS, _REPEATS = str.maketrans("", "", "0123456789"), 3
# How our own passages begin: a long table's counts and sums, and what a file has that wasn't read.
TOTALS, NOT_READ = "Counted by Greenroom over all", "Greenroom read this file without"


class Passage(NamedTuple):
    """A stretch of a document that can be cited by itself."""

    # Its page, sheet or heading, if the document has any.
    location: str
    text: str


def numbered(passages: Iterable[Passage]) -> str:
    """The passages as a document stores and shows them. Each has a first line such as "§3 p. 2, Costs"."""
    return _BETWEEN.join(
        f"{f'§{number} {location}'.strip()}\n{text}" for number, (location, text) in enumerate(passages, 1)
    )


@dataclass(frozen=True)
class Document:
    """A file that a scene reads."""

    name: str
    # As `numbered` gives it.
    text: str

    @cached_property
    def size(self) -> int:
        """In tokens."""
        return tokens(self.text) + tokens(self.name)

    @cached_property
    def passages(self) -> list[str]:
        """Each with its first line."""
        return self.text.split(_BETWEEN)

    @cached_property
    def index(self) -> PassageIndex:
        """It takes about a second for a thousand pages, so first ask for it off the event loop."""
        return PassageIndex(self.passages)

    @cached_property
    def headings(self) -> list[str]:
        """A line for each heading; or, if there are none, for each passage's first words."""
        titled: dict[str, str] = {}
        for passage in self.passages:
            label = passage.partition("\n")[0]
            location = label.partition(" ")[2]
            titled.setdefault(location.partition(", ")[2] if location.startswith("p. ") else location, label)
        titled.pop("", None)
        return list(titled.values()) or _openings(self.passages)

    @cached_property
    def remarks(self) -> list[str]:
        return [each for each in self.passages if each.partition("\n")[2].startswith((TOTALS, NOT_READ))]

    @property
    def first_words(self) -> str:
        return self.text[:2000].partition("\n")[2].partition(_BETWEEN)[0].lstrip("# ")


def with_document(documents: list[Document], new: Document) -> list[Document]:
    """A new version is meant when its name is used from now on, so the old one is renamed."""
    if any(each.text == new.text for each in documents):
        return documents
    earlier = distinct(f"{new.name} (earlier)", (each.name for each in documents))
    return [*(replace(each, name=earlier) if each.name == new.name else each for each in documents), new]


def _openings(passages: Sequence[str]) -> list[str]:
    """Each passage's label, and its first line that is no running header, page number or table's header."""
    starts = [passage[:600].split("\n")[:5] for passage in passages]
    shapes = [[line[:60].translate(_NO_DIGITS) for line in lines[1:]] for lines in starts]
    counts = Counter(shape for each in shapes for shape in each)
    openings = []
    for (label, *lines), each in zip(starts, shapes, strict=True):
        own = (line for line, shape in zip(lines, each, strict=True) if counts[shape] < _REPEATS)
        openings.append(f"{label}: {next(own, ''.join(lines[-1:]))}"[:90])
    return openings
