"""Splitting Markdown into messages: at paragraphs where possible, and never leaving a code fence open."""

import re
from collections.abc import Callable, Iterator

_FENCED = re.compile(r"(^```.*?(?:\n```[ ]*$|\Z))", re.DOTALL | re.MULTILINE)
# From the best place for a cut to the worst. Each leaves its separator with the text before it.
_BREAKS = tuple(map(re.compile, (r"(?<=\n\n)", r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？])", r"(?<= )")))

Fits = Callable[[str], bool]


def split(text: str, capacity: int, size: Callable[[str], int] = len) -> list[str]:
    def fits(part: str) -> bool:
        return len(part) <= capacity and size(part) <= capacity

    if fits(text):
        return [text]
    return [part.strip("\n").rstrip() for part in _pack(_blocks(text, fits), fits) if part.strip()]


def _blocks(text: str, fits: Fits) -> Iterator[str]:
    for block in _FENCED.split(text):
        if not block.startswith("```") or fits(block):
            yield from _pieces(block, fits)
        else:
            yield from _refenced(block, fits)


def _refenced(block: str, fits: Fits) -> Iterator[str]:
    """A code block too long for one message, as several whole ones."""
    header = re.match(r"```[\w+#.-]{0,20}\n|```", block)
    assert header
    fence = header[0].rstrip()

    def fenced(code: str) -> str:
        return f"{fence}\n{code.rstrip()}\n```\n"

    def fits_fenced(code: str) -> bool:
        return fits(fenced(code))

    body = block[header.end() :].rstrip().removesuffix("```")
    yield from map(fenced, _pack(_pieces(body, fits_fenced, level=1), fits_fenced))


def _pieces(text: str, fits: Fits, level: int = 0) -> Iterator[str]:
    if fits(text) or len(text) == 1:
        yield text
        return
    middle = len(text) // 2
    for piece in _BREAKS[level].split(text) if level < len(_BREAKS) else (text[:middle], text[middle:]):
        yield from _pieces(piece, fits, level + 1)


def _pack(pieces: Iterator[str], fits: Fits) -> Iterator[str]:
    part = ""
    for piece in pieces:
        if part and not fits(part + piece):
            yield part
            part = ""
        part += piece
    yield part
