"""Keeping a long story within a prompt: a digest stands in for its older part, and keywords bring lines back."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import takewhile

from personas.answers import Writer
from personas.events import Digested, Event, Noted, Person
from personas.keywords import keywords
from personas.observers.reading import Transcript
from personas.refusal import Refusal
from personas.scene import Scene
from personas.story import Line
from personas.text import clip, tokens

# Shares of a prompt's room. The gap between the two is the step by which the window moves, and each
# move makes every speaker's cache useless.
_DIGEST_ABOVE = 0.7
_KEEP_VERBATIM = 0.2

MOST_NOTES = 10
_MOST_RECALLED = 8
# A word in more lines than this tells little, so only its earliest and latest lines are indexed.
_MOST_POSTINGS = 64

_QUESTION = re.compile(r'(?:(?<=[.!?。！？\n"“「])|^)[^.!?。！？\n"“「]*[?？]')

_DIGEST = """\
Here is a conversation{about}.

{material}

Summarize the text above as notes for its speakers, who will see nothing else of it. Keep names, numbers, \
promises, decisions, open questions and who holds which view."""


def lines_to_digest(scene: Scene, room: int) -> list[Line]:
    """The older part of the undigested story, once that has grown too long."""
    story = scene.story
    digested = tokens(story.digest.text) if story.digest else 0
    if not story.lines or digested + story.length - story.lines[0].start <= room * _DIGEST_ABOVE:
        return []
    older = story.lines[
        : bisect_left(story.lines, story.length - room * _KEEP_VERBATIM, key=lambda line: line.start)
    ]
    # A message is answered from its own words, and the last line is what the next speaker replies to.
    keep_from = (scene.unanswered or story.lines[-1:])[0].seq
    older = [line for line in older if line.seq < keep_from]
    return older if older and older[-1].end - older[0].start > room * _KEEP_VERBATIM else []


async def digest(scene: Scene, lines: list[Line], writer: Writer) -> Digested:
    size = min(writer.room // 8, 1000)
    earlier = [scene.story.digest.text] if scene.story.digest else []
    transcript = Transcript.of(scene, lines)
    material = await transcript.condensed(writer, [*earlier, *transcript.passages])
    text = await writer.write(transcript.prompt(_DIGEST, material, size))
    return Digested(upto=lines[-1].seq, text=clip(text, size * 2))


def note(scene: Scene, person: Person, text: str | None, remove: int | None) -> list[Event]:
    notes = scene.story.notes
    if remove and remove > len(notes):
        raise Refusal(f"There is no note {remove}. `/scene status` lists them.")
    if not (text or remove):
        raise Refusal("That needs `text`: a fact or a direction for the whole cast.")
    if text and not remove and len(notes) >= MOST_NOTES:
        raise Refusal(f"A scene has at most {MOST_NOTES} notes. `/scene note remove:1` drops the first.")
    return [Noted(person=person, text=text or "", removes=remove)]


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
    # Of equals, the earliest: that is where a thing is introduced.
    return sorted(scores, key=lambda seq: (-scores[seq], seq))[:_MOST_RECALLED]
