"""Ranking passages by the keywords that they share with a turn: BM25, with each word counted once in a passage."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from personas.keywords import keywords

# How much a long passage's matches are discounted.
_LENGTH_WEIGHT = 0.3


class Index:
    """The passages of one document, by their keywords."""

    def __init__(self, passages: Sequence[str]) -> None:
        self.postings: dict[str, list[int]] = defaultdict(list)
        self.lengths: list[int] = []
        for number, passage in enumerate(passages):
            self.lengths.append(len(words := keywords(passage)))
            for word in words:
                self.postings[word].append(number)
        self.total_length = sum(self.lengths)


def ranked(indexes: Sequence[Index], query: Mapping[str, float]) -> list[tuple[int, int]]:
    """The numbers of the index and the passage of each match, the best first. `query` weighs its keywords."""
    count = sum(len(index.lengths) for index in indexes)
    usual_length = sum(index.total_length for index in indexes) / count + 1
    scores: dict[tuple[int, int], float] = defaultdict(float)
    for word, weight in sorted(query.items()):
        found = [index.postings.get(word, ()) for index in indexes]
        spread = sum(map(len, found))
        # A word in most passages tells nothing, and costs the most to count.
        if spread > max(count // 2, 10):
            continue
        rarity = math.log(1 + (count - spread + 0.5) / (spread + 0.5))
        for which, numbers in enumerate(found):
            for number in numbers:
                scores[which, number] += weight * rarity

    def rank(key: tuple[int, int]) -> tuple[float, tuple[int, int]]:
        length = indexes[key[0]].lengths[key[1]] / usual_length
        return -scores[key] / (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * length), key

    return sorted(scores, key=rank)
