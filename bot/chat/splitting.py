"""Fitting posts into messages: Markdown is split, and typed parts are abridged."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

from personas.scene.posts import Part, Text
from personas.text import counted

_FENCED = re.compile(r"(^```.*?(?:\n```[ ]*$|\Z))", re.DOTALL | re.MULTILINE)
# From the best place for a cut to the worst. Each leaves its separator with the text before it.
_BREAKS = tuple(map(re.compile, (r"(?<=\n\n)", r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？])", r"(?<= )")))

Fits = Callable[[str], bool]


def split(text: str, capacity: int, size: Callable[[str], int] = len) -> list[str]:
    """Cuts at paragraphs where possible, and never leaves a code fence open."""

    def fits(part: str) -> bool:
        return len(part) <= capacity and size(part) <= capacity

    if fits(text):
        return [text]
    return [part.strip("\n").rstrip() for part in _pack(_blocks(text, fits), fits) if part.strip()]


def abridged(parts: Sequence[Part], fits: Callable[[Sequence[Part]], bool], command: str) -> Sequence[Part]:
    """The parts that fit one message. A line counts the others, and names the command that shows them all."""
    if fits(parts):
        return parts

    def keeping(first: int, last: Sequence[Part]) -> list[Part]:
        left_out = counted(len(parts) - first - len(last), "more line")
        return [*parts[:first], Text(f"… and {left_out}: see {command}"), *last]

    # A panel ends with what matters now, such as whose turn it is.
    last = parts[-1:] if fits(keeping(0, parts[-1:])) else ()
    kept = bisect_left(range(1, len(parts) - len(last)), True, key=lambda n: not fits(keeping(n, last)))
    return keeping(kept, last)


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
