"""The one keyword search, for lines, passages, secrets and notes: an index, and BM25 over it."""

import math
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import accumulate, chain
from typing import NamedTuple, Self
from zlib import crc32

from personas.keywords import keywords_in_order

# The weight of each keyword that is looked for.
Query = Mapping[str, float]

# BM25's k1 and b: how soon repeats of a word stop counting, and how much a long entry's matches are discounted.
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
# Words that begin alike for this long count as one. It stands in for a stemmer in the languages that have none here.
_PREFIX = 6


class Index(NamedTuple):
    """Numbered entries by their keywords. It holds no word, only hashes, in arrays that are stored as they are."""

    hashes: Sequence[int]
    # Where each hash's run begins in `entries`, which has an entry's number once for each use of the word.
    starts: Sequence[int]
    entries: Sequence[int]
    # Of each entry, in keywords.
    lengths: Sequence[int]

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> Self:
        """From each entry's keywords."""
        by_word: dict[str, array[int]] = defaultdict(partial(array, "I"))
        lengths = []
        for number, words in enumerate(texts):
            lengths.append(len(words))
            for word in words:
                by_word[word].append(number)
        runs: dict[int, array[int]] = {}
        for word, numbers in by_word.items():
            key = _hash(word)
            runs[key] = runs[key] + numbers if key in runs else numbers
        hashes = sorted(runs)
        starts = accumulate((len(runs[key]) for key in hashes), initial=0)
        entries = array("I", chain.from_iterable(runs[key] for key in hashes))
        return cls(compact(hashes), compact(list(starts)), compact(entries), compact(lengths))

    def uses(self, word: str) -> Sequence[int]:
        """The number of the entry at each use of a keyword."""
        at = bisect_left(self.hashes, key := _hash(word))
        is_there = at < len(self.hashes) and self.hashes[at] == key
        return self.entries[self.starts[at] : self.starts[at + 1]] if is_there else ()


def compact(numbers: Sequence[int]) -> "array[int]":
    return array("H" if max(numbers, default=0) < 2**16 else "I", numbers)


def rarity(holders: int, entries: int) -> float:
    """What a keyword is worth if so many of the entries have it."""
    return math.log(1 + (max(entries - holders, 0) + 0.5) / (holders + 0.5))


def saturated(uses: float, relative_length: float = 1) -> float:
    """The share of a keyword's worth that an entry gets: 1 for one use in an entry of the usual length."""
    return uses * (_SATURATION + 1) / (uses + _SATURATION * (1 - _LENGTH_WEIGHT * (1 - relative_length)))


def scores(indexes: Sequence[Index], query: Query) -> dict[tuple[int, int], float]:
    """For each entry that has any of the keywords, by the numbers of its index and of itself."""
    count = sum(len(index.lengths) for index in indexes)
    usual = (sum(len(index.entries) for index in indexes) + 1) / (count + 1)
    found: dict[tuple[int, int], float] = defaultdict(float)
    for word, weight in sorted(query.items()):
        uses = [Counter(index.uses(word)) for index in indexes]
        worth = weight * rarity(sum(map(len, uses)), count)
        for which, (index, by_entry) in enumerate(zip(indexes, uses, strict=True)):
            for entry, times in by_entry.items():
                found[which, entry] += worth * saturated(times, index.lengths[entry] / usual)
    return found


def scores_of_texts(texts: Sequence[str], words: Iterable[str]) -> list[float]:
    """For a few texts that have no index."""
    query = dict.fromkeys(words, 1.0)
    found = scores([Index.of(map(keywords_in_order, texts))], query) if query else {}
    return [found.get((0, number), 0) for number in range(len(texts))]


def _hash(word: str) -> int:
    # A mark in front, as in "?door", is no part of the word.
    start = 0 if word[:1].isalnum() else 1
    return crc32((word[: start + _PREFIX] if word[start:].isalpha() else word).encode(errors="replace"))
