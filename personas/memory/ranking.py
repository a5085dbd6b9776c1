"""Which old lines and notes bear on a question.

A line scores by its own keywords and by those of the lines around it, since a subject is named once and then talked
of. A question's words count for the line that answers it. `benchmarks/recall.py` measures a change to the weights.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sequence
from heapq import nlargest
from itertools import accumulate, chain

from personas.memory.question import Question
from personas.memory.segment import ASKED, NAMED, Segment, voice_key
from personas.search import Query, rarity, saturated, scores

_REACH, _CONTEXT_WEIGHT = 4, 1.5
# Of a keyword in a question: the share that goes to the next line.
_FOR_THE_ANSWER = 0.7
_BY_NAMED_SPEAKER, _ENDING_IN_A_QUESTION = 2.0, 0.8
# A long line leaves less room for others, so its score is divided by this power of its length.
_LENGTH_POWER = 0.15
_LINES_SAMPLED = 500
# Past these, only the rarest keywords are used, and only the lines near the likeliest ones are scored.
_MOST_WORDS, _MOST_USES, _MOST_SCORED, _LIKELIEST = 40, 6000, 400, 60


class _Lines:
    """The lines of several segments up to an event, numbered as one."""

    def __init__(self, segments: Sequence[Segment], before: int) -> None:
        self._segments = segments
        self._starts = list(accumulate((len(each.seqs) for each in segments), initial=0))
        self.count = sum(bisect_left(each.seqs, before) for each in segments)
        sample = [length for each in segments[-2:] for length in each.lines.lengths[:_LINES_SAMPLED]]
        self.usual_length = (sum(sample) + 1) / (len(sample) + 1)

    def is_of_a_group(self) -> bool:
        voices = Counter(voice for each in self._segments[-2:] for voice in each.voices[:_LINES_SAMPLED])
        return sum(count for _, count in voices.most_common(2)) < voices.total() * 0.8

    def spread(self, word: str) -> int:
        return sum(len(each.lines.uses(word)) + len(each.lines.uses(ASKED + word)) for each in self._segments)

    def uses(self, word: str) -> list[int]:
        found: list[int] = []
        for segment, start in zip(self._segments, self._starts, strict=False):
            found += map(start.__add__, segment.lines.uses(word))
        return found if self.count == self._starts[-1] else [line for line in found if line < self.count]

    def length(self, line: int) -> int:
        segment, at = self.locate(line)
        return segment.lines.lengths[at]

    def locate(self, line: int) -> tuple[Segment, int]:
        which = bisect_right(self._starts, line) - 1
        return self._segments[which], line - self._starts[which]


def best_lines(
    segments: Sequence[Segment], question: Question, before: int, is_gone: Callable[[int], bool], most: int
) -> list[int]:
    """The events of lines earlier than the event `before`, the best first."""
    lines = _Lines(segments, before)
    voices = set(map(voice_key, question.voices))
    # Between two, a name is only how one addresses the other. In a group, people are also spoken of.
    names = question.names if question.names and lines.is_of_a_group() else ()
    naming = set(chain.from_iterable(map(lines.uses, names)))

    def weight(line: int) -> float:
        segment, at = lines.locate(line)
        if is_gone(segment.seqs[at]):
            return 0
        by_speaker = _BY_NAMED_SPEAKER if segment.voices[at] in voices or line in naming else 1
        by_ending = _ENDING_IN_A_QUESTION if segment.ends_in_a_question[at] else 1
        return by_speaker * by_ending / math.pow(segment.lines.lengths[at] + 1, _LENGTH_POWER)

    matches = _near_the_likeliest(_matches(lines, question.words), lines.count - 1, weight)
    found = {line: score * weight(line) for line, score in _scored(lines, matches).items()}
    # Ties go to the earliest line, which is usually where a thing is introduced.
    best = nlargest(most, (line for line in found if found[line]), key=lambda line: (found[line], -line))
    return [segment.seqs[at] for segment, at in map(lines.locate, best)]


def best_notes(
    segments: Sequence[Segment], query: Query, counting: Container[int], most: int
) -> list[tuple[int, int]]:
    """The event of each and its line in that, the best first. A keyword counts again if it is one of a note's names."""
    found = scores([each.notes for each in segments], {**query, **{NAMED + w: query[w] for w in query}})
    kept = [
        (score, which, at)
        for (which, at), score in found.items()
        if segments[which].note_seqs[at] in counting
    ]
    places = ((segments[which].note_seqs, at) for _, which, at in nlargest(most, kept))
    return [(seqs[at], at - bisect_left(seqs, seqs[at])) for seqs, at in places]


# A keyword's worth, the line at each of its uses in a statement, and at each in a question.
_Match = tuple[float, list[int], list[int]]


def _matches(lines: _Lines, query: Query) -> list[_Match]:
    spreads = sorted((spread, word) for word in query if (spread := lines.spread(word)))
    matches, left = list[_Match](), _MOST_USES
    for spread, word in spreads[:_MOST_WORDS]:
        if matches and spread > left:
            break
        left -= spread
        stated, asked = (lines.uses(each)[-_MOST_USES:] for each in (word, ASKED + word))
        matches.append((query[word] * rarity(len({*stated, *asked}), lines.count), stated, asked))
    return matches


def _near_the_likeliest(matches: list[_Match], last: int, weight: Callable[[int], float]) -> list[_Match]:
    """So that a question costs much the same however long the scene is."""
    if sum(len(stated) + len(asked) for _, stated, asked in matches) <= _MOST_SCORED:
        return matches
    rough: dict[int, float] = defaultdict(float)
    for worth, stated, asked in matches:
        for line in {*stated, *(min(each + 1, last) for each in asked)}:
            rough[line] += worth
    likely = nlargest(_LIKELIEST * 4, rough, key=rough.__getitem__)
    likeliest = nlargest(_LIKELIEST, likely, key=lambda line: rough[line] * weight(line))
    is_near = {near for line in likeliest for near in range(line - _REACH, line + _REACH + 1)}.__contains__
    return [
        (worth, [*filter(is_near, stated)], [*filter(is_near, asked)]) for worth, stated, asked in matches
    ]


def _scored(lines: _Lines, matches: Sequence[_Match]) -> dict[int, float]:
    found: dict[int, float] = defaultdict(float)
    by_context: dict[int, float] = defaultdict(float)
    for worth, stated, asked in matches:
        own: dict[int, float] = defaultdict(float, Counter(stated))
        for line in asked:
            own[line] += 1 - _FOR_THE_ANSWER
            own[line + 1] += _FOR_THE_ANSWER
        own.pop(lines.count, None)
        for line, uses in own.items():
            found[line] += worth * saturated(uses, lines.length(line) / lines.usual_length)
        around: Counter[int] = Counter()
        for line in (*stated, *asked):
            around.update(range(max(line - _REACH, 0), min(line + _REACH + 1, lines.count)))
        shares = {uses: worth * _CONTEXT_WEIGHT * saturated(uses) for uses in set(around.values())}
        for line, uses in around.items():
            by_context[line] += shares[uses]
    for line, score in by_context.items():
        # "So it is" says nothing, unless it answers the question.
        if line in found or lines.length(line) > 1:
            found[line] += score
    return found
