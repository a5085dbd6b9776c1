"""Noticing that a scene is going in circles. It costs no model call."""

import re
from collections.abc import Sequence

from personas.llm.replies import phrases

# How many stale turns in a row bring a nudge to the speaker, and how many pause the scene.
NUDGE_AFTER, REST_AFTER = 2, 5
NUDGE = "The talk is going in circles. No thanks and no recap: bring in something that nobody has mentioned."
REASON = "The talk kept going in circles, so the scene rests. Say something new, or press Continue."

_REUSED_SHARE = 0.5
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
    own = set(phrases(text))
    return bool(own) and len(own.difference(*map(phrases, recent))) <= (1 - _REUSED_SHARE) * len(own)
