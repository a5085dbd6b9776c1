"""Fitting posts into messages: Markdown is split, and typed parts are abridged."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest

from personas.scene.posts import Part, Text
from personas.text import counted

_FENCED = re.compile(r"(^```.*?(?:\n```[ ]*$|\Z))", re.DOTALL | re.MULTILINE)
# From the best place for a cut to the worst. Each leaves its separator with the text before it.
_BREAKS = tuple(map(re.compile, (r"(?<=\n\n)", r"(?<=\n)", r"(?<=[.!?] )|(?<=[。！？])", r"(?<= )")))
_CODE_OR_STYLE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`|\\.|\n\n|\*\*?|\|\||~~|(?<!\w)_|_(?!\w)", re.DOTALL)
_STYLES = ("*", "**", "_", "||", "~~")
# To close each style at a part's end, and to open it again at the start of the next.
_ROOM_FOR_STYLES = 2 * len("".join(_STYLES))

Fits = Callable[[str], bool]


def split(text: str, capacity: int, size: Callable[[str], int] = len) -> list[str]:
    """Cuts at paragraphs where possible, and never leaves a code fence or a style open."""
    if len(text) <= capacity and size(text) <= capacity:
        return [text]
    room = capacity - _ROOM_FOR_STYLES * any(mark in text for mark in _STYLES)

    def fits(part: str) -> bool:
        return len(part) <= room and size(part) <= room

    parts, carried = [], ""
    pieces = [piece for piece in _pack(_blocks(text, fits), fits) if piece.strip()]
    for piece, following in zip_longest(pieces, pieces[1:], fillvalue=""):
        piece = carried + piece.lstrip() if carried else piece
        # A mark that is never closed is no style.
        styles = [mark for mark in _open_styles(piece) if mark in following.partition("\n\n")[0]]
        parts.append(piece.strip("\n").rstrip() + "".join(reversed(styles)))
        carried = "".join(styles)
    return parts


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


def _open_styles(text: str) -> list[str]:
    """The marks of those that its last paragraph has begun and not ended."""
    marks: list[str] = []
    for found in _CODE_OR_STYLE.finditer(text):
        before, after = text[found.start() - 1 : found.start()], text[found.end() : found.end() + 1]
        if (mark := found[0]) == "\n\n":
            marks.clear()
        elif mark in marks and before.strip():
            marks.remove(mark)
        elif mark in _STYLES and mark not in marks and after.strip() and not before.isalnum():
            marks.append(mark)
    return marks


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
