"""The summary, and the lines that its sentences come from."""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from heapq import nlargest
from itertools import islice

from personas.keywords import keywords
from personas.llm.answers import Writer
from personas.llm.templates import Template
from personas.observers.transcript import Transcript
from personas.scene.story import Line
from personas.text import UNSPACED

_SUMMARY = Template(
    "summary",
    "Summarize it for somebody who missed it, in as few words as do it justice: the main points and who made them, "
    "what was decided or left open, and any disagreement, even one person's. Chat shows no tables.",
)

_GAPS = "\n\n*Some of the older story has no digest yet, so this leaves it out. It is digested as the scene plays.*"

# A full stop ends no sentence after one letter, as in "z. B.", or before a small one, as in "etc. and".
_SENTENCE = re.compile(
    r"""\S.*?(?:(?<!\b\w)(?<!\bvs)[.!?]["”’)*]*(?=\s+[^\sa-zà-ÿа-я])|[。！？]|$)""", re.MULTILINE
)
_LABEL = re.compile(r".*:[*_ ]*|[\W\d]{0,9}\*\*[^*]+\*\*")
# Of a sentence's keywords, the number and the share that a line must have. A long speech has a few by chance.
_FEWEST_SHARED, _LEAST_SHARE = 2, 0.5
# In a script with no spaces the keywords are pairs of characters, of which a paraphrase keeps fewer.
_UNSPACED, _LEAST_UNSPACED_SHARE = re.compile(f"[{UNSPACED}]"), 0.25
# No link is better than a wrong one, so the next best line must fall short of the best by this much.
_LEAST_LEAD = 1.2
_MOST_READ, _MOST_CITED = 30, 12


async def summarise(transcript: Transcript, writer: Writer, *, deliberates: bool = False) -> str:
    by_digests, task = transcript.builds_on_digests(writer), transcript.task_or_question(_SUMMARY)
    material = await transcript.condensed(
        writer, transcript.passages_by_digests(writer) if by_digests else None
    )
    summary = await writer.write(transcript.prompt(writer, material, task, 700, deliberates=deliberates))
    return summary + _GAPS * (by_digests and transcript.has_gaps)


def sources(summary: str, lines: Sequence[Line]) -> list[tuple[int, Line]]:
    """For each sentence that plainly comes from a line: where the sentence ends, and that line.

    Code finds them by their shared rare words, so a model can't cite what was never said.
    """
    wanted = keywords(summary)
    words = [keywords(line.text) & wanted for line in lines]
    spread = Counter(word for each in words for word in each)
    rarity = {word: math.log(1 + len(lines) / count) for word, count in spread.items()}
    speakers, found = {line.speaker for line in lines if line.speaker}, list[tuple[int, Line]]()
    for sentence in islice(_SENTENCE.finditer(summary), _MOST_READ):
        named = {speaker for speaker in speakers if speaker in sentence[0]}
        own = keywords(sentence[0]) - keywords(" ".join(named))
        share = _LEAST_UNSPACED_SHARE if _UNSPACED.search(sentence[0]) else _LEAST_SHARE
        scored = [
            (sum(rarity[word] for word in sorted(shared)), -index)
            for index, (line, each) in enumerate(zip(lines, words, strict=True))
            if len(shared := own & each) >= max(_FEWEST_SHARED, share * len(own))
            and (line.speaker in named or not named)
        ]
        best = nlargest(2, scored)
        is_clear = best and (len(best) == 1 or best[0][0] >= _LEAST_LEAD * best[1][0])
        # A document's passage has its own citation, and a quotation may be a draft that is to be copied.
        is_quoted = summary.startswith(">", summary.rfind("\n", 0, sentence.start()) + 1)
        if is_clear and not (is_quoted or "§" in sentence[0] or _LABEL.fullmatch(sentence[0])):
            line = lines[-best[0][1]]
            # Sentences in a row from one line share a link.
            found = [*(found[:-1] if found and found[-1][1] is line else found), (sentence.end(), line)]
    return found[:_MOST_CITED]


def cited(summary: str, found: Sequence[tuple[int, Line]], cite: Callable[[Line], str]) -> str:
    for end, line in reversed(found):
        summary = f"{summary[:end]}{cite(line)}{summary[end:]}"
    return summary
