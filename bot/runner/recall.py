"""Bringing back digested lines by their keywords: from an index, and by searching what it doesn't cover yet.

No turn waits for the index, and a scene in which nothing is asked gets none.
"""

import asyncio
from dataclasses import dataclass, field
from functools import partial

from bot.scenes.codec import from_record
from bot.scenes.live import LiveScene
from personas.context.recall import best_matches, merged, postings, without_questions
from personas.keywords import roots
from personas.llm.prompt import reported
from personas.log.events import Announced, Briefed, Event, Reposted, Revised, Said, Spoke, Stated
from personas.scene.state import Scene
from storage.records import EventRecord

# Searching this many takes a few milliseconds. Indexing fewer would write the same words again and again.
_MOST_UNINDEXED = 200


@dataclass(frozen=True, eq=False)
class Indexing:
    """The chore that keeps a scene's keyword index up to date."""

    # It is in no hurry, and must leave the processor and the database to the turns.
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    def is_due(self, live: LiveScene) -> bool:
        return live.caches.wants_index

    async def do(self, live: LiveScene) -> None:
        async with self._one_at_a_time:
            await live.caches.extend_index(partial(_index, live))


async def _index(live: LiveScene, after: int) -> int:
    events = await live.store.events(live.id, after, decode=from_record)
    new = await asyncio.to_thread(postings, filter(None, map(_indexed_text, events)))
    known = await live.store.caches.postings(live.id, list(new))
    rows = await asyncio.to_thread(
        lambda: {word: merged(known.get(word, ()), seqs) for word, seqs in new.items()}
    )
    upto = events[-1].seq if events else after
    await live.store.caches.set_postings(live.id, rows, upto)
    return upto


async def recall(live: LiveScene, scene: Scene, about: set[str]) -> list[str]:
    """The public lines, older than any that the scene holds, that best match the keywords."""
    if not (about and scene.story.digests):
        return []
    digest = scene.story.digests[-1]
    covered, revised = live.caches.indexed, live.scene.story.revised
    indexed = await live.store.caches.postings(live.id, sorted(about)) if covered else {}
    searched = await _search(live, about, covered, digest.seq) if covered < digest.seq else {}
    found = {
        word: [
            seq
            for seq in merged(indexed.get(word, ()), searched.get(word, ()))
            if seq <= digest.upto and revised.get(seq) != ""
        ]
        for word in about
    }
    seqs = best_matches(found)
    events = {event.seq: event for event in await live.events_at(seqs)}
    if digest.seq - covered > _MOST_UNINDEXED:
        live.caches.ask_for_index()
    return [reported(scene.speaker_of(events[seq]), revised.get(seq) or events[seq].text) for seq in seqs]


async def _search(live: LiveScene, about: set[str], after: int, before: int) -> dict[str, list[int]]:
    wanted = roots(about)

    def words_in(record: EventRecord) -> dict[str, list[int]]:
        text = record.text.casefold()
        if record.seq < before and any(root in text for root in wanted):
            return postings(filter(None, [_indexed_text(from_record(record))]), among=about)
        return {}

    found: dict[str, list[int]] = {}
    for words in await live.store.events(live.id, after, decode=words_in):
        for word, seqs in words.items():
            found.setdefault(word, []).extend(seqs)
    return found


def _indexed_text(event: Event) -> tuple[int, str] | None:
    # A person's question holds no answer, and would match itself best when it is asked again.
    text = without_questions(event.text) if event.author else event.text
    if isinstance(event, Revised):
        return event.target, text
    is_a_line = event.audience is None and isinstance(
        event, Spoke | Said | Reposted | Briefed | Announced | Stated
    )
    return (event.seq, text) if is_a_line else None
