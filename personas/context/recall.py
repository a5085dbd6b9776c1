"""Finding old lines again by the keywords of a question."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import takewhile

from personas.keywords import keywords
from personas.scene.state import Scene

_MOST_RECALLED = 8
# A word in more lines than this tells little, so only its earliest and latest lines are indexed.
_MOST_POSTINGS = 64
_QUESTION = re.compile(r'(?:(?<=[.!?。！？\n"“「])|^)[^.!?。！？\n"“「]*[?？]')


def question(scene: Scene, seat: str) -> set[str]:
    """The keywords of what a seat has to answer: people's messages since it spoke, or a persona's question."""
    lines = scene.story.lines
    since = takewhile(lambda line: line.seat != seat, reversed(lines[-len(scene.seats) * 3 :]))
    messages = {*scene.unanswered[-5:], *(line for line in since if line.author and line.side)}
    asking = [line for line in lines[-1:] if _asks(line.text)]
    return set().union(*(keywords(line.text[:2000]) for line in messages or asking))


def without_questions(text: str) -> str:
    return _QUESTION.sub("", text) if _asks(text) else text


def _asks(text: str) -> bool:
    return "?" in text or "？" in text


def postings(texts: Iterable[tuple[int, str]], among: Set[str] | None = None) -> dict[str, list[int]]:
    """For each keyword, the events whose text has it."""
    found: dict[str, list[int]] = {}
    for seq, text in texts:
        words = keywords(text)
        for word in words if among is None else words & among:
            found.setdefault(word[:40], []).append(seq)
    return found


def merged(earlier: Sequence[int], later: Sequence[int]) -> list[int]:
    both, half = [*earlier, *later], _MOST_POSTINGS // 2
    return both if len(both) <= _MOST_POSTINGS else both[:half] + both[-half:]


def best_matches(found: Mapping[str, Sequence[int]]) -> list[int]:
    """The events that share the rarest words with a question, the best first."""
    scores: Counter[int] = Counter()
    for seqs in found.values():
        for seq in set(seqs):
            # Every shared word counts for something, so that one rare word by chance can't outweigh the rest.
            scores[seq] += round(100 * (1 + math.log(1 + _MOST_POSTINGS / len(seqs))))
    # Ties go to the earliest line, which is usually where a thing is introduced.
    return sorted(scores, key=lambda seq: (-scores[seq], seq))[:_MOST_RECALLED]
