"""Bringing back the old lines and the notes that bear on a question."""

import time
from collections.abc import Sequence

from bot.memory.dates import dates_named, day_of
from bot.memory.index import segments_up_to
from bot.scenes.live import LiveScene
from personas.keywords import keywords
from personas.log.events import NotesKept
from personas.memory.lines import lines_of
from personas.memory.notes import Note, notes_in, other_names
from personas.memory.question import asks_how_it_began, question_in
from personas.memory.ranking import best_lines, best_notes
from personas.memory.recalled import NOTHING_RECALLED, Recalled, RecalledLine
from personas.memory.segment import Segment
from personas.scene.state import Scene
from personas.search import Query

# More than fit, since some no longer count and a short one may fill what is left.
_MOST_LINES, _MOST_NOTES = 50, 8
_OTHER_NAME_WEIGHT = 0.5
_FIRST_LINES = 3


async def recall(live: LiveScene, scene: Scene, asked: str, before: int) -> Recalled:
    """From the public story before the event `before`. `scene` is as the turn sees it, which for a retry is earlier."""
    story, question = scene.story, question_in(scene, asked)
    if not (question.words and (story.digests or (story.lines and story.lines[0].seq < before))):
        return NOTHING_RECALLED
    segments = await segments_up_to(live, max(before - 1, *story.notes_kept[-1:], 0))
    notes = await _notes(live, scene, segments, question.words)
    if others := other_names(notes, question.words.keys()):
        question.words.update(dict.fromkeys(others, _OTHER_NAME_WEIGHT))
        notes = await _notes(live, scene, segments, question.words)
    question.words.update(dict.fromkeys(dates_named(asked, time.time()), 1.0))
    revised = live.scene.story.revised
    seqs = best_lines(segments, question, before, lambda seq: revised.get(seq) == "", _MOST_LINES)
    if asks_how_it_began(asked):
        seqs = [*(seq for each in segments[:1] for seq in each.seqs[:_FIRST_LINES] if seq < before), *seqs]
    lines = {line.seq: line for line in lines_of(live.scene, await live.events_at(seqs))}
    found = (lines[seq] for seq in seqs if seq in lines)
    return Recalled(
        [RecalledLine(line.seq, day_of(line.at), line.speaker, line.text) for line in found],
        list(dict.fromkeys(map(str, notes))),
        keywords(asked) | others,
    )


async def _notes(live: LiveScene, scene: Scene, segments: Sequence[Segment], query: Query) -> list[Note]:
    counting = set(scene.story.notes_kept).intersection(live.scene.story.notes_kept)
    places = best_notes(segments, query, counting, _MOST_NOTES) if counting else []
    events = await live.events_at(sorted({seq for seq, _ in places}))
    kept = {event.seq: notes_in(event) for event in events if isinstance(event, NotesKept)}
    return [note for seq, line in places for note in kept.get(seq, [])[line : line + 1]]
