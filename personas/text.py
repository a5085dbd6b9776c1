"""Measuring, cutting and taming text that people and models wrote."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

# Control codes would drive a terminal, and a lone surrogate can't be stored.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]+")
_LINE_BREAKS = ("\r\n", *"\r\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029")
_MARKUP = re.compile(r"[\\*`~|\[\]<]|(?<![^\W_])_|_(?![^\W_])|^[#>+-]")
# Scripts that put no space between words, or attach particles to them.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = re.compile(rf"[^\W{UNSPACED}]")
_PIECE = re.compile(r".{1,200}(?=\s|\Z)|.{200}", re.DOTALL)
_NOT_A_NAME = frozenset({"the", "old", "young", "dr", "mr", "mrs", "ms", "sir", "lady", "lord", "von", "van"})


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("", text)


def with_plain_lines(text: str) -> str:
    """A file's text, printable and with every kind of line break as a plain one."""
    for line_break in _LINE_BREAKS:
        text = text.replace(line_break, "\n")
    return printable(text).strip()


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def literal(text: str) -> str:
    """Markdown that shows `text` as it is, on one line."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def normalised(text: str) -> str:
    """With full-width and other variant characters in their plain forms."""
    # In pieces, since Python takes quadratic time over a long run of combining marks.
    return "".join(unicodedata.normalize("NFKC", piece) for piece in _PIECE.findall(text))


@lru_cache(maxsize=512)
def folded(name: str) -> str:
    """The form in which names are compared."""
    return one_line(normalised(name)).casefold()


def listing(items: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def distinct(name: str, taken: Iterable[str]) -> str:
    """`name`, numbered if somebody has it already."""
    used = {folded(other) for other in taken}
    candidate, number = name, 1
    while folded(candidate) in used:
        number += 1
        candidate = f"{name} ({number})"
    return candidate


def short_names(name: str) -> list[str]:
    """What else people call the bearer of a long name: "Marie Curie" is also "Marie" and "Curie"."""
    words = re.findall(r"[^\W\d_][\w'’-]+", name)
    ends = dict.fromkeys(words[:1] + words[-1:])
    return [word for word in ends if word != name and word[0].isupper() and folded(word) not in _NOT_A_NAME]


def find_word(word: str, text: str, *, any_case: bool = True) -> int | None:
    """Where `word` first stands in `text` as a whole word."""
    if any_case:
        word, text = folded(word), folded(text)
    start = text.find(word) if word else -1
    while start >= 0 and (
        (start and _LETTER.match(text, start - 1)) or _LETTER.match(text, start + len(word))
    ):
        start = text.find(word, start + 1)
    return start if start >= 0 else None


def tokens(text: str) -> int:
    """A high estimate for any model: small vocabularies spend a token or two on each non-Latin letter."""
    extra_bytes = 0 if text.isascii() else len(text.encode()) - len(text)
    return int(len(text) * 0.3 + extra_bytes * 0.85) + 1


def clip(text: str, most_tokens: int) -> str:
    """`text`, with its middle left out if it is too long."""
    kept, length = text, len(text)
    while length and (size := tokens(kept)) > most_tokens:
        length = max(0, min(length - 1, length * most_tokens // size - 4))
        kept = f"{text[: length * 2 // 3]} […] {text[len(text) - length // 3 :]}"
    return kept
