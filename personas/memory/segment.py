"""The index of one stretch of a log: its lines and its notes by their keywords. It holds none of their words."""

import json
import re
from array import array
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple, Self
from zlib import crc32

from personas.keywords import keywords_in_order
from personas.log.events import Event, NotesKept
from personas.memory.lines import has_a_line, voice_of
from personas.memory.notes import notes_in
from personas.search import Index, compact

# Marks in front of a keyword: it stands in a question; it is one of a note's names.
ASKED, NAMED = "?", "="
_QUESTION = re.compile(r'((?:(?<=[.!?。！？\n"“「])|^)[^.!?。！？\n"“「]*[?？])')


class Segment(NamedTuple):
    """Each array but the indexes has an item for each line, or for each note."""

    lines: Index
    seqs: Sequence[int]
    # As `voice_key` gives them.
    voices: Sequence[int]
    ends_in_a_question: Sequence[int]
    notes: Index
    # The event that each note is a line of.
    note_seqs: Sequence[int]

    @classmethod
    def of(cls, events: Sequence[Event], dates_of: Callable[[Event], Iterable[str]]) -> Self:
        """`dates_of` gives the keywords by which a question can name the day of a line."""
        lines = list(filter(has_a_line, events))
        notes = [
            (each.seq, note) for each in events if isinstance(each, NotesKept) for note in notes_in(each)
        ]
        words = [_keywords_of_line(line.text) for line in lines]
        index = Index.of([*each, *dates_of(line)] for line, each in zip(lines, words, strict=True))
        return cls(
            index._replace(lengths=compact(list(map(len, words)))),
            compact([line.seq for line in lines]),
            compact([voice_key(voice_of(line)) for line in lines]),
            compact([line.text.rstrip('*_"”」) ').endswith(("?", "？")) for line in lines]),
            Index.of(
                [*keywords_in_order(str(note)), *(NAMED + word for word in keywords_in_order(note.names))]
                for _, note in notes
            ),
            compact([seq for seq, _ in notes]),
        )

    def to_bytes(self) -> bytes:
        parts = [each for part in self for each in (part if isinstance(part, Index) else [part])]
        arrays = [each if isinstance(each, array) else compact(each) for each in parts]
        sizes = json.dumps([(each.typecode, len(each) * each.itemsize) for each in arrays])
        return b"".join([sizes.encode(), b"\n", *(each.tobytes() for each in arrays)])

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        """It copies nothing, so a long scene's segments cost little more to open than a short one's."""
        at, view, parts = stored.index(b"\n") + 1, memoryview(stored), []
        sizes: list[tuple[Literal["H", "I"], int]] = json.loads(stored[:at])
        for typecode, size in sizes:
            parts.append(view[at : at + size].cast(typecode))
            at += size
        return cls(Index(*parts[:4]), parts[4], parts[5], parts[6], Index(*parts[7:11]), parts[11])


def is_indexed(event: Event) -> bool:
    return has_a_line(event) or isinstance(event, NotesKept)


def voice_key(voice: str) -> int:
    return crc32(voice.encode())


def _keywords_of_line(text: str) -> list[str]:
    if "?" not in text and "？" not in text:
        return keywords_in_order(text)
    parts = enumerate(_QUESTION.split(text))
    return [ASKED * (number % 2) + word for number, part in parts for word in keywords_in_order(part)]
