"""Ranking passages by the keywords that they share with a turn.

It is BM25 with each word counted once in a passage, and once more if it is in the passage's best sentence.
"""

import math
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from functools import partial
from heapq import nsmallest
from itertools import chain

from personas.keywords import keywords

# How much a long passage's matches are discounted.
_LENGTH_WEIGHT = 0.3
# A table's row counts as one. A bare line break doesn't, since a PDF has one after each line.
_BETWEEN_SENTENCES = re.compile(r"[.!?]\s|[。！？]|[\n|]\n")
_PLACE = re.compile(r"(§|\bpages?|\bpg?\.?) ?(\d{1,5})\b", re.IGNORECASE)


class Index:
    """The passages of one document, by their keywords."""

    def __init__(self, passages: Sequence[str]) -> None:
        # The sentences that have each word, and the passage that each sentence is in.
        self.postings: dict[str, array[int]] = defaultdict(partial(array, "I"))
        self.passage_of = array("I")
        # Of each passage, in distinct keywords.
        self.lengths: list[int] = []
        for number, passage in enumerate(passages):
            sentences = [keywords(sentence) for sentence in _BETWEEN_SENTENCES.split(passage)]
            sentences[0] |= places_in(passage.partition("\n")[0])
            for words in sentences:
                for word in words:
                    self.postings[word].append(len(self.passage_of))
                self.passage_of.append(number)
            self.lengths.append(len(set().union(*sentences)))
        self.total_length = sum(self.lengths)

    def most_in_a_sentence(self, words: Set[str]) -> int:
        return max(
            Counter(chain.from_iterable(self.postings.get(word, ()) for word in words)).values(), default=0
        )


def places_in(text: str) -> set[str]:
    """The pages and passages that a text names, as keywords that no word can be taken for."""
    return {f"§{found[2]}" if found[1] == "§" else f"p.{found[2]}" for found in _PLACE.finditer(text)}


def best_passages(indexes: Sequence[Index], query: Mapping[str, float], most: int) -> list[tuple[int, int]]:
    """The numbers of the index and the passage of each match, the best first. `query` weighs its keywords."""
    count = sum(len(index.lengths) for index in indexes)
    usual_length = sum(index.total_length for index in indexes) / count + 1
    of_passages: list[dict[int, float]] = [defaultdict(float) for _ in indexes]
    of_sentences: list[dict[int, float]] = [defaultdict(float) for _ in indexes]
    for word, weight in sorted(query.items()):
        sentences = [index.postings.get(word, ()) for index in indexes]
        passages = [
            set(map(index.passage_of.__getitem__, each))
            for index, each in zip(indexes, sentences, strict=True)
        ]
        spread = sum(map(len, passages))
        score = weight * math.log(1 + (count - spread + 0.5) / (spread + 0.5))
        for scores, numbers in zip((*of_passages, *of_sentences), (*passages, *sentences), strict=True):
            for number in numbers:
                scores[number] += score
    ranks = []
    for which, index in enumerate(indexes):
        best_sentence: dict[int, float] = defaultdict(float)
        for sentence, score in of_sentences[which].items():
            number = index.passage_of[sentence]
            best_sentence[number] = max(best_sentence[number], score)
        for number, score in of_passages[which].items():
            discount = 1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * index.lengths[number] / usual_length
            ranks.append((-score / discount - best_sentence[number], which, number))
    return [(which, number) for _, which, number in nsmallest(most, ranks)]
