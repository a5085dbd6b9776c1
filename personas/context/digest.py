"""Keeping a long story within a prompt: digests stand in for its older part.

Each stretch has a digest that one call makes from its lines alone, so a change to one line costs only that stretch.
When the digests grow too long together, one more is made from a run of them, and takes their place.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from personas.cast.persona import Persona
from personas.context.documents import room_taken
from personas.llm.answers import Writer
from personas.llm.templates import Template, Wording
from personas.log.events import Digested, Event, NotesKept
from personas.memory.notes import HEADING, MOST_NOTES, digest_and_notes
from personas.observers.transcript import Transcript
from personas.refusal import Refusal
from personas.scene.state import Scene
from personas.scene.story import Line
from personas.text import clip, tokens

# Shares of the room that the largest persona leaves: the story's size that starts a digest, and how much of it stays
# word for word. They are far apart so that digests are rare, since each one invalidates every speaker's cached prefix.
_DIGEST_ABOVE = 0.7
_KEEP_VERBATIM = 0.2
# The share of a prompt that one call's material may have.
_ONE_CALL = 0.8
_MOST_TOKENS = 1500
# A longer backlog is digested this many stretches at a time, the latest first.
_STRETCHES_AT_ONCE = 4
_NO_WORDS = "(Nothing was said.)"

_DIGEST = Template(
    "digest",
    "Summarize the text above as notes for its speakers, who will see nothing else of it. Keep names, numbers, "
    "promises, decisions, open questions and who holds which view. {length} {notes}",
)
_LENGTH = Template(
    "digest.length",
    "Keep what people said of themselves, how things stand, and what they have asked for in how the cast writes. "
    "Quote whole any short oath, letter, riddle or the like that they may want again. "
    "Say on which days things came up. Use at most {words} words.",
)
_NOTES = Template(
    "digest.notes",
    f"After that, write a line with only {HEADING}, and under it a line for each of up to {MOST_NOTES} people, places, "
    "things and promises that somebody may ask about later, in this form:\n"
    "its name | other words that somebody might call it by, whether or not the text does | "
    "the facts, in a sentence or two\n"
    "A keyword search finds these lines when the summary has long been shortened, so make each stand alone.",
)


class Stretch(NamedTuple):
    """The lines that one call digests: all that come after the event `since`, up to the event `upto`."""

    since: int
    upto: int
    lines: Sequence[Line]


def lines_to_digest(scene: Scene, room: int) -> list[Line]:
    """The older of the lines that the scene holds, once they are too many."""
    story = scene.story
    room = max(min(_room_for_story(scene, seat.persona, room) for seat in scene.seats.values()), room // 3)
    if not story.lines or story.size <= room * _DIGEST_ABOVE:
        return []
    first_kept = bisect_left(story.lines, story.length - room * _KEEP_VERBATIM, key=lambda line: line.start)
    # Unanswered messages, or else the last line, stay word for word: the next speaker replies to them.
    keep_from = (scene.unanswered or story.lines[-1:])[0].seq
    older = story.lines[: min(first_kept, bisect_left(story.lines, keep_from, key=lambda line: line.seq))]
    return older if older and older[-1].end - older[0].start > room * _KEEP_VERBATIM else []


def stretches(
    scene: Scene, lines: Sequence[Line], upto: int, room: int, *, is_all: bool = True
) -> list[Stretch]:
    """The latest few that the lines make. `is_all` is false if undigested lines may come before them."""
    found: list[Stretch] = []
    while lines and len(found) < _STRETCHES_AT_ONCE:
        first = bisect_left(lines, lines[-1].end - room * _ONE_CALL, key=lambda line: line.start)
        first = min(first, len(lines) - 1)
        since = lines[first].seq - 1
        if first == 0 and is_all:
            since = max((each.upto for each in scene.story.digests if each.upto <= since), default=0)
        elif first == 0 and found:
            break
        found.append(Stretch(since, upto, lines[first:]))
        lines, upto = lines[:first], since
    return found


async def digest(
    scene: Scene, stretch: Stretch, room: int, day_of: Callable[[float], str], writer: Writer
) -> list[Event]:
    if not stretch.lines:
        return [Digested(since=stretch.since, upto=stretch.upto, text=_NO_WORDS)]
    transcript = Transcript.of(scene, stretch.lines).without_files()
    passages = transcript.passages(writer)
    if writer.context.profile.keeps_notes:
        opened = scene.opened
        days = ["" if line.at in (0, opened.at) else f"[{day_of(line.at)}]\n" for line in stretch.lines]
        passages = [
            day * (day != last) + text for day, last, text in zip(days, ["", *days], passages, strict=False)
        ]
    text, notes = digest_and_notes(await _written(transcript, passages, _NOTES, room, writer))
    if not text:
        raise Refusal("The model wrote no digest.")
    covered = {"since": stretch.since, "upto": stretch.upto}
    kept = [NotesKept.model_validate({**covered, "text": notes})] if notes else []
    return [Digested.model_validate({**covered, "text": clip(text, _size(room) * 2)}), *kept]


def digests_to_merge(scene: Scene, room: int) -> list[Digested]:
    """If they are too long together: as many in a row as one call reads, and of those runs the least merged so far."""
    digests = scene.story.digests
    if len(digests) < 2 or sum(tokens(each.text) for each in digests) <= _size(room):
        return []
    runs = [run for unbroken in _without_gaps(scene) for run in _batches(unbroken, room) if len(run) > 1]
    return min(runs, key=lambda run: (run[-1].upto - run[0].since) / len(run), default=[])


async def merge(scene: Scene, digests: Sequence[Digested], room: int, writer: Writer) -> list[Event]:
    text = await _written(Transcript(scene.subject, ()), [each.text for each in digests], "", room, writer)
    return [Digested(since=digests[0].since, upto=digests[-1].upto, text=clip(text, _size(room) * 2))]


async def _written(
    transcript: Transcript, passages: Sequence[str], notes: Template | str, room: int, writer: Writer
) -> str:
    size = _size(room)
    task: Wording = _DIGEST.fill(length=_LENGTH.fill(words=size // 3), notes=notes)
    material = await transcript.condensed(writer, passages)
    cap = size * 3 // 2 if notes and writer.context.profile.keeps_notes else size
    return await writer.write(transcript.prompt(writer, material, task, cap))


def _without_gaps(scene: Scene) -> Iterator[list[Digested]]:
    run = scene.story.digests[:1]
    for earlier, later in pairwise(scene.story.digests):
        if any(earlier.upto < gap.last <= later.since for gap in scene.story.gaps):
            yield run
            run = []
        run.append(later)
    yield run


def _batches(digests: Sequence[Digested], room: int) -> Iterator[list[Digested]]:
    batch, size = list[Digested](), 0
    for each in reversed(digests):
        if (size := size + tokens(each.text)) > room * _ONE_CALL and len(batch) > 1:
            yield batch
            batch, size = [], tokens(each.text)
        batch.insert(0, each)
    yield batch


def _room_for_story(scene: Scene, persona: Persona, room: int) -> int:
    # Lore is sure of a sixth, and the digest must come before the story has to give way to it.
    return (room - persona.size - room_taken(scene, persona, room)) * (5 if persona.lore else 6) // 6


def _size(room: int) -> int:
    return min(room // 8, _MOST_TOKENS)
