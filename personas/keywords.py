"""Keywords, for matching one text to another with no model."""

import re
from collections.abc import Set
from functools import lru_cache

from personas.text import UNSPACED

_RUNS = re.compile(rf"([{UNSPACED}]+)|([^\W{UNSPACED}]+)")
_ONLY_HIRAGANA = re.compile("[\u3040-\u309f]+")
_HAN = re.compile("[\u3400-\u9fff]")
_COMMON = frozenset(
    """about again all also and any are been but can could did does for from had has have her here him his how into
    its just let like more most not now off one our out said say she should some than that the their them then there
    these they this those was were what when where which while who why will with would you your""".split()  # noqa: SIM905
)
# People ask for a name, and the story says that somebody is called.
_SAME = {"called": "name", "calls": "name", "call": "name"}


def keywords(text: str) -> set[str]:
    """Words without their plain endings. Scripts with no spaces give overlapping pairs of characters."""
    found: set[str] = set()
    for unspaced, word in _RUNS.findall(text.casefold()):
        if unspaced:
            pairs = (unspaced[index : index + 2] for index in range(len(unspaced) - 1))
            found.update(pair for pair in pairs if not _ONLY_HIRAGANA.fullmatch(pair))
            # Many of their words are one character long.
            found.update(_HAN.findall(unspaced))
        elif (len(word) > 2 or word.isdecimal()) and word not in _COMMON:
            found.add(_stem(_SAME.get(word, word)))
    return found


def roots(wanted: Set[str]) -> list[str]:
    """A text, in lower case, can have one of these keywords only if it has one of these runs of letters."""
    return [*wanted, *(word for word, same in _SAME.items() if _stem(same) in wanted)]


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "s", "e"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)
    return word
