"""Noticing that a scene is going in circles. It costs no model call."""

import re
from array import array
from collections.abc import Sequence
from functools import lru_cache

from personas.text import UNSPACED

# How many stale turns in a row bring a nudge to the speaker, and how many pause the scene.
NUDGE_AFTER, REST_AFTER = 2, 5
NUDGE = "The talk is going in circles. No thanks and no recap: bring in something that nobody has mentioned."
REASON = "The talk kept going in circles, so the scene rests. Say something new, or press Continue."

# The shares of a turn's phrases that make it a copy of one recent turn, and stale among all of them.
COPIED_SHARE, _REUSED_SHARE = 0.7, 0.5
# Shorter turns have too few phrases to compare.
_FEW_WORDS = 5
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_LONGEST_PLEASANTRY = 240
_PLEASANTRY = re.compile(
    r"\bthank(s\b(?! to\b)| you\b)|you['’]re (very |most )?welcome|\b(my|a) pleasure\b|\bgood ?bye\b"
    r"|\bfarewell\b|take care(?! of)"
    r"|\bgracias\b|\bmerci\b|\bdanke\b|\bobrigad[oa]\b|\bgrazie\b|спасибо|ありがとう|こちらこそ|谢谢|謝謝|감사합니다",
    re.IGNORECASE,
)


def is_stale(text: str, recent: Sequence[str], premise: str) -> bool:
    returns_one = recent and len(text) <= _LONGEST_PLEASANTRY and _PLEASANTRY.search(recent[-1])
    # Traded thanks or farewells are stale, unless the scene's premise is about them.
    if returns_one and _PLEASANTRY.search(text) and not _PLEASANTRY.search(premise):
        return True
    if len(text) <= _LONGEST_PLEASANTRY and _is_a_short_loop(text, recent):
        return True
    own = set(phrases(text))
    return bool(own) and len(own.difference(*map(phrases, recent))) <= (1 - _REUSED_SHARE) * len(own)


def is_a_repeat(text: str, recent: Sequence[str], *, exactly: bool) -> bool:
    """Whether a turn says little but what one recent turn said; or, `exactly`, nothing else."""
    # Anyone may say "I agree" twice.
    if len(own := set(phrases(text))) < _FEW_WORDS - 2:
        return False
    if exactly:
        return any(own == set(phrases(earlier)) for earlier in recent)
    return any(len(own.intersection(phrases(earlier))) >= COPIED_SHARE * len(own) for earlier in recent)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


@lru_cache(maxsize=1024)
def phrases(text: str) -> Sequence[int]:
    """Hashes of the text's distinct runs of three words, cached since each turn is compared with several others."""
    words = words_of(text)
    return array("q", set(map(hash, zip(words, words[1:], words[2:], strict=False))))


def _is_a_short_loop(text: str, recent: Sequence[str]) -> bool:
    """A few words, most of which other short turns have just had: "I agree.", "I agree too.", "Yes, I agree."."""
    if len(own := words_of(text)) >= _FEW_WORDS:
        return False
    short = [words for each in recent if len(words := words_of(each[:_LONGEST_PLEASANTRY])) < _FEW_WORDS]
    said = {word for words in short for word in words}
    return bool(short) and 2 * sum(word in said for word in own) >= len(own)
