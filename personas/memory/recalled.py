"""What has been found again, and how a prompt shows it."""

import re
from collections.abc import Sequence, Set
from itertools import groupby
from typing import NamedTuple

from personas.llm.profiles import ModelProfile
from personas.llm.sections import BulletList
from personas.search import scores_of_texts
from personas.text import clip, one_line, tokens

_LINES = "Earlier, in case it matters now:"
_NOTES = "From your notes on the earlier story:"
# Recall is never cached, so it costs as much as ten times its size of history does.
MOST_FOR_LINES, _MOST_FOR_NOTES = 800, 400
# A longer line is shown by the sentences that bear on the question.
_LONGEST_LINE = 200
_SENTENCE = re.compile(r".{1,400}?(?:[.!?][\"”’*)]*(?= )|[。！？]|$)|.{400}")


class RecalledLine(NamedTuple):
    """An old line, with the day on which it was said."""

    seq: int
    day: str
    speaker: str
    text: str


class Recalled(NamedTuple):
    """The old lines and the notes that bear on a question, each the best first."""

    lines: Sequence[RecalledLine] = ()
    notes: Sequence[str] = ()
    # The keywords that found them.
    words: Set[str] = frozenset()

    def told(self, room: int, profile: ModelProfile) -> str:
        notes = BulletList(_NOTES, self.notes).write(min(room // 3, _MOST_FOR_NOTES)) if self.notes else ""
        lines = self._lines_told(min(room - tokens(notes), MOST_FOR_LINES), profile)
        return "\n\n".join(filter(None, (notes, lines)))

    def _lines_told(self, room: int, profile: ModelProfile) -> str:
        """As many as fit, in the story's order, under a heading for each day."""
        chosen: dict[str, RecalledLine] = {}
        told = ""
        for line in self.lines:
            text = profile.quote(line.speaker, _excerpt(line.text, self.words, min(_LONGEST_LINE, room // 2)))
            if tokens(told + text) <= room and text not in chosen:
                with_it = _by_day(sorted([*chosen.values(), line._replace(text=text)]))
                if tokens(with_it) <= room:
                    chosen[text], told = line._replace(text=text), with_it
        return told


NOTHING_RECALLED = Recalled()


def room_for_recall(room: int) -> int:
    return min(room // 8, MOST_FOR_LINES + _MOST_FOR_NOTES)


def _by_day(lines: Sequence[RecalledLine]) -> str:
    days = groupby(lines, key=lambda line: line.day)
    return "\n".join(
        [_LINES, *(text for day, said in days for text in (f"[{day}]", *(each.text for each in said)))]
    )


def _excerpt(text: str, words: Set[str], room: int) -> str:
    if tokens(text := one_line(text)) <= room:
        return text
    sentences = [each.strip() for each in _SENTENCE.findall(text)]
    found = [0, *scores_of_texts(sentences, words), 0]
    # What stands beside a match may be the rest of its fact.
    ranked = sorted(range(len(sentences)), key=lambda at: -(found[at] + 3 * found[at + 1] + found[at + 2]))
    kept: dict[int, str] = {}
    for at in ranked:
        sentence = sentences[at] if kept else clip(sentences[at], room - 4)
        if (room := room - tokens(sentence) - 2) < 0:
            break
        kept[at] = sentence
    runs = groupby(range(len(sentences)), key=kept.__contains__)
    return " ".join(" ".join(map(kept.__getitem__, run)) if is_kept else "[…]" for is_kept, run in runs)
