"""Cutting a document's text into passages, between paragraphs where that is possible and never inside a table's row."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from personas.documents.document import Passage
from personas.text import one_line, shorten, with_plain_lines

# In characters. A passage ends at the first good place after the first size, and anywhere after the second.
_ENOUGH, _TOO_MUCH = 700, 1300
_LONGEST_ROW = 4000
_HEADING = re.compile(r"#{1,6} +(\S.*)")
_RULE = re.compile(r"\|[-:| ]+")
# Of a long line: up to the end of a sentence, or else of a word, or else anywhere.
_PIECE = re.compile(r".{1,1000}\Z|.{400,1000}(?:[.!?](?= )|[。！？])|.{400,1000}(?= )|.{1000}")
_ENDS_SENTENCE = tuple(".!?。！？|")
_SPACES = str.maketrans(dict.fromkeys("\xa0\u2007\u202f", " ") | dict.fromkeys("\ufeff\u200b\xad\ufffe"))


class Part(NamedTuple):
    """A page, a sheet or a whole text, with its tables as Markdown rows."""

    text: str
    location: str = ""
    # Whether a line that starts with "#" is a heading, and not a comment or a number.
    has_headings: bool = False


def passages_of(parts: Iterable[Part]) -> Iterator[Passage]:
    for part in parts:
        for heading, lines in _sections(part):
            for text in _runs(lines):
                yield Passage(heading or one_line(part.location), text)


def _sections(part: Part) -> Iterator[tuple[str, list[str]]]:
    """Each heading with its lines. One that has nothing under it stays with the next."""
    heading, lines, has_body, is_code = "", list[str](), False, False
    text = with_plain_lines(part.text.translate(_SPACES))
    for line in map(str.rstrip, text.split("\n")):
        is_code ^= line.lstrip().startswith("```")
        if part.has_headings and not is_code and (found := _HEADING.fullmatch(line)):
            if has_body:
                yield heading, lines
                lines, has_body = [], False
            heading = shorten(one_line(found[1][:200]), 80)
        elif line:
            has_body = True
        if line or (lines and lines[-1]):
            lines.append(line)
    yield heading, lines


def _runs(lines: Iterable[str]) -> Iterator[str]:
    run, size = list[str](), 0
    # The first row of the table that is under way and the rule below it, which each of its passages repeats.
    header: list[str] = []
    rows = 0
    for line in _short(lines):
        rows = rows + 1 if line.startswith("|") else 0
        is_a_good_place = size > _ENOUGH and (not line or run[-1].endswith(_ENDS_SENTENCE))
        # A header stays with its first row.
        if (size > _TOO_MUCH or is_a_good_place) and rows not in (2, 3):
            yield "\n".join(run).strip("\n")
            run, size = header.copy() if rows > 1 else [], 0
        if rows == 1:
            header = [line] if len(line) <= _TOO_MUCH else []
        elif rows == 2 and header and _RULE.fullmatch(line):
            header.append(line)
        run.append(line)
        size += len(line) + 1
    if text := "\n".join(run).strip("\n"):
        yield text


def _short(lines: Iterable[str]) -> Iterator[str]:
    for line in lines:
        if len(line) <= (_LONGEST_ROW if line.startswith("|") else _TOO_MUCH):
            yield line
        else:
            yield from filter(None, (piece[0].strip() for piece in _PIECE.finditer(line)))
