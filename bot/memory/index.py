"""Keeping a scene's keyword index, in segments. An erasure drops only those that had the words.

It is extended when a question needs it, so a scene in which nothing is asked has none.
"""

import asyncio
from collections.abc import Sequence

from bot.memory.dates import keywords_of_time
from bot.scenes.codec import from_record
from bot.scenes.live import LiveScene
from bot.scenes.snapshots import rules_version
from personas.log.events import NotesKept
from personas.memory.lines import kinds_of_lines, time_of
from personas.memory.segment import Segment
from personas.scene.state import Scene
from storage.records import EventRecord, SegmentRecord

_MOST_EVENTS = 2000


async def segments_up_to(live: LiveScene, needed: int) -> list[Segment]:
    """They cover every event up to that one, and maybe more."""
    async with live.caches.indexing:
        head = live.scene.head
        erasures, stored = await live.store.caches.segments(live.id, rules_version())
        records: list[SegmentRecord] = []
        for record in stored:
            records += [*await _index(live, _end_of(records), record.since, erasures), record]
        if _end_of(records) < needed:
            # Small ones are indexed again with what follows, so that there are few however often it is extended.
            while records and _is_small(records[-1], head):
                records.pop()
            records += await _index(live, _end_of(records), head, erasures)
    return [Segment.from_bytes(record.content) for record in records]


def _end_of(records: Sequence[SegmentRecord]) -> int:
    return records[-1].upto if records else 0


def _is_small(last: SegmentRecord, head: int) -> bool:
    return head - last.since <= _MOST_EVENTS and last.upto - last.since <= head - last.upto


async def _index(live: LiveScene, since: int, upto: int, erasures: int) -> list[SegmentRecord]:
    records = []
    while since < upto:
        kinds = [*kinds_of_lines(), NotesKept.kind]
        rows = await live.store.events_between(live.id, since, upto, kinds, _MOST_EVENTS)
        end = rows[-1].seq if len(rows) == _MOST_EVENTS else upto
        records.append(SegmentRecord(since, end, await asyncio.to_thread(_segment, live.scene, rows)))
        await live.store.caches.save_segment(live.id, rules_version(), records[-1], erasures)
        since = end
    return records


def _segment(scene: Scene, rows: Sequence[EventRecord]) -> bytes:
    revised = scene.story.revised
    events = [from_record(row._replace(text=revised.get(row.seq) or row.text)) for row in rows]
    return Segment.of(events, lambda event: keywords_of_time(time_of(scene, event))).to_bytes()
