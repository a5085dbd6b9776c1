"""Bringing back digested lines by their keywords. The index grows only when something is asked of it."""

import asyncio

from bot.codec import from_record
from bot.live import LiveScene
from personas.events import Announced, Briefed, Event, Revised, Said, Spoke
from personas.memory import best_matches, merged, postings
from personas.prompt import attribute
from personas.scene import Scene


async def recall(live: LiveScene, scene: Scene, about: set[str]) -> list[str]:
    """The public lines, older than any that the scene holds, that best match the keywords."""
    if not about or (digest := scene.story.digest) is None:
        return []
    # Shielded, so that a busy thread's discarded drafts don't keep a first, long indexing from finishing.
    await asyncio.shield(_index(live, digest.seq))
    revised = live.scene.story.revised
    found = {
        word: [seq for seq in seqs if seq <= digest.upto and revised.get(seq) != ""]
        for word, seqs in (await live.store.postings(live.id, sorted(about))).items()
    }
    seqs = best_matches(found)
    events = {record.seq: from_record(record) for record in await live.store.events_at(live.id, seqs)}
    return [attribute(scene.speaker_of(events[seq]), revised.get(seq) or events[seq].text) for seq in seqs]


async def _index(live: LiveScene, upto: int) -> None:
    async with live.indexing:
        if live.indexed >= upto:
            return
        events = await live.store.events(live.id, after=live.indexed, decode=from_record)
        new = await asyncio.to_thread(postings, filter(None, map(_indexed_text, events)))
        known = await live.store.postings(live.id, list(new))
        rows = {word: merged(known.get(word, ()), seqs) for word, seqs in new.items()}
        await live.store.set_postings(live.id, rows, events[-1].seq)
        live.indexed = events[-1].seq


def _indexed_text(event: Event) -> tuple[int, str] | None:
    if isinstance(event, Revised):
        return event.target, event.text
    is_a_line = event.audience is None and isinstance(event, Spoke | Said | Briefed | Announced)
    return (event.seq, event.text) if is_a_line else None
