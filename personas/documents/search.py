"""Ranking passages by the keywords that they share with a turn, and again by those that their best sentence does."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence, Set
from heapq import nsmallest
from itertools import chain

from personas.keywords import keywords_in_order
from personas.search import Index, Query, compact, rarity, saturated

# A table's row counts as one. A bare line break doesn't, since a PDF has one after each line.
_BETWEEN_SENTENCES = re.compile(r"[.!?]\s|[。！？]|[\n|]\n")
_PLACE = re.compile(r"(§|\bpages?|\bpg?\.?) ?(\d{1,5})\b", re.IGNORECASE)


class PassageIndex:
    """The sentences of one document by their keywords, and the passage that each is in."""

    def __init__(self, passages: Sequence[str]) -> None:
        passage_of: list[int] = []
        # Of each passage, in keywords.
        self.lengths = [0] * len(passages)

        def sentences() -> Iterator[list[str]]:
            for number, passage in enumerate(passages):
                first, *others = map(keywords_in_order, _BETWEEN_SENTENCES.split(passage))
                for words in ([*first, *places_in(passage.partition("\n")[0])], *others):
                    passage_of.append(number)
                    self.lengths[number] += len(words)
                    yield words

        self.sentences = Index.of(sentences())
        self.passage_of = compact(passage_of)

    def most_in_a_sentence(self, words: Set[str]) -> int:
        holders = chain.from_iterable(set(self.sentences.uses(word)) for word in words)
        return max(Counter(holders).values(), default=0)


def places_in(text: str) -> set[str]:
    """The pages and passages that a text names, as keywords that no word can be taken for."""
    return {f"§{found[2]}" if found[1] == "§" else f"p.{found[2]}" for found in _PLACE.finditer(text)}


def best_passages(indexes: Sequence[PassageIndex], query: Query, most: int) -> list[tuple[int, int]]:
    """The numbers of the index and the passage of each match, the best first."""
    count = sum(len(index.lengths) for index in indexes)
    usual = sum(len(index.sentences.entries) for index in indexes) / count + 1
    of_passages: list[dict[int, float]] = [defaultdict(float) for _ in indexes]
    of_sentences: list[dict[int, float]] = [defaultdict(float) for _ in indexes]
    for word, weight in sorted(query.items()):
        uses = [index.sentences.uses(word) for index in indexes]
        passages = [
            Counter(map(index.passage_of.__getitem__, each))
            for index, each in zip(indexes, uses, strict=True)
        ]
        worth = weight * rarity(sum(map(len, passages)), count)
        for which, index in enumerate(indexes):
            for number, times in passages[which].items():
                of_passages[which][number] += worth * saturated(times, index.lengths[number] / usual)
            for sentence in set(uses[which]):
                of_sentences[which][sentence] += worth
    ranks = []
    for which, index in enumerate(indexes):
        best_sentence: dict[int, float] = defaultdict(float)
        for sentence, score in of_sentences[which].items():
            number = index.passage_of[sentence]
            best_sentence[number] = max(best_sentence[number], score)
        ranks += [
            (-score - best_sentence[number], which, number) for number, score in of_passages[which].items()
        ]
    return [(which, number) for _, which, number in nsmallest(most, ranks)]
