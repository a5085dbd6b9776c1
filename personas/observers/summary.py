"""The summary, and the lines that its sentences come from."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import islice

from personas.keywords import keywords
from personas.llm.answers import Writer
from personas.llm.templates import Template
from personas.observers.transcript import Transcript
from personas.scene.story import Line

_SUMMARY = Template(
    "summary",
    "Summarize it for somebody who missed it, in as few words as do it justice: the main points and who made them, "
    "what was decided or left open, and any disagreement, even one person's.",
)

_SENTENCE = re.compile(r"""\S.*?(?:[.!?]["”’)]*(?=\s)|[。！？]|$)""", re.MULTILINE)
_FEWEST_SHARED = 2
_MOST_CITED = 12


async def summarise(transcript: Transcript, writer: Writer, *, deliberates: bool = False) -> str:
    material, task = await transcript.condensed(writer), transcript.task_or_question(_SUMMARY)
    return await writer.write(transcript.prompt(writer, material, task, 700, deliberates=deliberates))


def sources(summary: str, lines: Sequence[Line]) -> list[tuple[int, Line]]:
    """For each sentence that plainly comes from a line: where the sentence ends, and that line.

    Code finds them by their shared rare words, so a model can't cite what was never said.
    """
    wanted = keywords(summary)
    words = [keywords(line.text) & wanted for line in lines]
    spread = Counter(word for each in words for word in each)
    rarity = {word: math.log(1 + len(lines) / count) for word, count in spread.items()}
    found = []
    for sentence in islice(_SENTENCE.finditer(summary), _MOST_CITED):
        own = keywords(sentence[0])
        scored = [
            (
                sum(rarity[word] for word in sorted(shared)) * (1.5 if line.speaker in sentence[0] else 1),
                -index,
            )
            for index, (line, each) in enumerate(zip(lines, words, strict=True))
            if len(shared := own & each) >= _FEWEST_SHARED
        ]
        if scored:
            found.append((sentence.end(), lines[-max(scored)[1]]))
    return found


def cited(summary: str, found: Sequence[tuple[int, Line]], cite: Callable[[Line], str]) -> str:
    for end, line in reversed(found):
        summary = f"{summary[:end]}{cite(line)}{summary[end:]}"
    return summary
