"""Keeping a long story within a prompt: digests stand in for its older part.

Each stretch has a digest that is made from its own lines alone, so a change to one line costs only that stretch.
When the digests grow too long together, one more is made from them, and takes their place.
"""

from bisect import bisect_left
from collections.abc import Sequence

from personas.cast.persona import Persona
from personas.context.documents import room_taken
from personas.llm.answers import Writer
from personas.llm.templates import Template
from personas.log.events import Digested
from personas.observers.transcript import Transcript
from personas.scene.state import Scene
from personas.scene.story import Line
from personas.text import clip, tokens

# Shares of the room that the largest persona leaves: the story's size that starts a digest, and how much of it stays
# word for word. They are far apart so that digests are rare, since each one invalidates every speaker's cached prefix.
_DIGEST_ABOVE = 0.7
_KEEP_VERBATIM = 0.2
_MOST_TOKENS = 1500

_DIGEST = Template(
    "digest",
    "Summarize the text above as notes for its speakers, who will see nothing else of it. Keep names, numbers, "
    "promises, decisions, open questions and who holds which view. {length}",
)
_LENGTH = Template(
    "digest.length",
    "Keep what people said of themselves, how things stand, and what they have asked for in how the cast writes. "
    "Quote whole any short oath, letter, riddle or the like that they may want again. Use at most {words} words.",
)


def needs_digest(scene: Scene, room: int) -> bool:
    return bool(lines_to_digest(scene, room)) or _are_too_long(scene.story.digests, room)


def lines_to_digest(scene: Scene, room: int) -> list[Line]:
    """The first stretch that has lost its digest; or else the older undigested lines, once they are too many."""
    story = scene.story
    if story.gaps:
        ends = min(each.since for each in story.digests if each.upto > story.gaps[0].seq)
        return [line for line in story.gaps if line.seq <= ends]
    room = max(min(_room_for_story(scene, seat.persona, room) for seat in scene.seats.values()), room // 3)
    if not story.lines or story.size <= room * _DIGEST_ABOVE:
        return []
    older = story.lines[
        : bisect_left(story.lines, story.length - room * _KEEP_VERBATIM, key=lambda line: line.start)
    ]
    # Unanswered messages, or else the last line, stay word for word: the next speaker replies to them.
    keep_from = (scene.unanswered or story.lines[-1:])[0].seq
    older = [line for line in older if line.seq < keep_from]
    return older if older and older[-1].end - older[0].start > room * _KEEP_VERBATIM else []


async def digest(scene: Scene, room: int, writer: Writer) -> list[Digested]:
    """The digest of the lines that are due, and one of all the digests if they are then too long."""
    lines, size = lines_to_digest(scene, room), _size(room)
    transcript, task = (
        Transcript.of(scene, lines).without_files(),
        _DIGEST.fill(length=_LENGTH.fill(words=size // 3)),
    )
    digests = list(scene.story.digests)
    leaves_a_gap = len(scene.story.gaps) > len(lines)

    async def written(passages: list[str]) -> str:
        material = await transcript.condensed(writer, passages)
        return clip(await writer.write(transcript.prompt(writer, material, task, size)), size * 2)

    new = []
    if lines:
        since = max((each.upto for each in digests if each.upto < lines[0].seq), default=0)
        new.append(Digested(since=since, upto=lines[-1].seq, text=await written(transcript.passages(writer))))
    digests = sorted([*digests, *new], key=lambda each: each.upto)
    if _are_too_long(digests, room) and not leaves_a_gap:
        new.append(Digested(upto=digests[-1].upto, text=await written([each.text for each in digests])))
    return new


def _room_for_story(scene: Scene, persona: Persona, room: int) -> int:
    # Lore is sure of a sixth, and the digest must come before the story has to give way to it.
    return (room - persona.size - room_taken(scene, persona, room)) * (5 if persona.lore else 6) // 6


def _size(room: int) -> int:
    return min(room // 8, _MOST_TOKENS)


def _are_too_long(digests: Sequence[Digested], room: int) -> bool:
    return len(digests) > 1 and sum(tokens(each.text) for each in digests) > _size(room)
