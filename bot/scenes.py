"""Creating and finding scenes. One stays in memory only while somebody is using it."""

import asyncio
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import TypeVar
from weakref import WeakValueDictionary

from bot.backoff import backoff
from bot.codec import from_record, to_record
from bot.live import Deleted, LiveScene
from bot.outbox import Outbox
from bot.platforms.protocol import Place, Platform
from bot.snapshots import rules_version, thaw
from personas.events import REWRITES, Event
from personas.modes import replay
from personas.posts import Post
from personas.showing import render
from storage.records import Receipt, SceneRecord
from storage.store import Store, StoredScene

# Nothing that is easily misread when an id is typed.
_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
_MANY_EVENTS = 200
# With backoff, a few minutes for a scene to learn of its thread.
_LOOKS = 9

T = TypeVar("T")


async def _off_the_loop(work: Callable[[], T], events: int) -> T:
    """Unless there are too few events to be worth a thread."""
    return await asyncio.to_thread(work) if events > _MANY_EVENTS else work()


def new_scene_id() -> str:
    return "".join(secrets.choice(_ID_LETTERS) for _ in range(10))


class Scenes:
    def __init__(self, store: Store, platforms: Mapping[str, Platform], seed: str | None) -> None:
        self._store, self._platforms, self._seed = store, platforms, seed
        self._live: WeakValueDictionary[str, LiveScene] = WeakValueDictionary()
        self._loading: dict[str, asyncio.Task[LiveScene | None]] = {}

    async def create(
        self,
        scene_id: str,
        place: Place,
        events: Sequence[Event],
        seen: Sequence[Receipt],
        sources: Mapping[int, str],
        started_by: str,
    ) -> LiveScene:
        now = time.time()
        # Events from another thread keep their numbers and times.
        log = [
            event.model_copy(update={"seq": event.seq or seq, "at": event.at or now})
            for seq, event in enumerate(events, 1)
        ]
        record = SceneRecord(
            scene_id,
            place.platform,
            place.community,
            place.channel,
            place.thread,
            place.private,
            now,
            now,
            now,
            started_by=started_by,
        )
        await self._store.create(record, [to_record(event, sources.get(event.seq)) for event in log], seen)
        return await self._bring_to_life(record, log, None)

    async def open(self, scene_id: str) -> LiveScene | None:
        """None if there is no such scene on a platform that this process serves."""
        if live := self._live.get(scene_id):
            try:
                if self._store.is_shared:
                    await live.refresh()
            except Deleted:
                return None
            return live
        if scene_id not in self._loading:
            self._loading[scene_id] = asyncio.create_task(self._load(scene_id))
        return await asyncio.shield(self._loading[scene_id])

    async def delete(self, scene_id: str) -> None:
        await self._store.erasures.delete(scene_id)
        if live := self._live.pop(scene_id, None):
            # For whoever still holds it, or waits on it.
            live.scene.over = True
            live.scene.whispers_due.clear()
            live.outbox.pending.clear()
            live.notify()

    def platform(self, place: Place) -> Platform:
        return self._platforms[place.platform]

    async def at(self, place: Place) -> LiveScene | None:
        return await self.open(found) if (found := await self.id_at(place)) else None

    async def id_at(self, place: Place) -> str | None:
        """The scene in a thread; outside a thread, the channel's latest."""
        channel, waits = (place.platform, place.community, place.channel), islice(backoff(), _LOOKS)
        while not (found := await self._store.directory.scene_at(*channel, place.thread)) and place.thread:
            # People can write in a new thread before its scene has heard that the thread was made.
            if not (await self._store.directory.is_opening_in(*channel) and (wait := next(waits, None))):
                # It may have heard between our two questions.
                return await self._store.directory.scene_at(*channel, place.thread)
            await asyncio.sleep(wait)
        return found

    async def posted(self, live: LiveScene) -> list[Post]:
        """What the scene's thread has shown so far."""
        posts: list[Post] = []
        unposted = live.outbox.pending[0].seq if live.outbox.pending else live.scene.head + 1
        log = await live.log()
        replay(
            log,
            lambda scene, event: posts.extend(
                render(scene, event) if event.seq < unposted and event.audience is None else ()
            ),
        )
        return posts

    async def _load(self, scene_id: str) -> LiveScene | None:
        try:
            stored = await self._store.load(scene_id, rules_version())
            if stored is None or stored.record.platform not in self._platforms:
                return None
            rows = stored.events
            log = await _off_the_loop(lambda: [from_record(row) for row in rows], len(rows))
            if stored.snapshot and any(isinstance(event, REWRITES) for event in log):
                stored, log = (
                    stored._replace(snapshot=None),
                    await self._store.events(scene_id, decode=from_record),
                )
            return await self._bring_to_life(stored.record, log, stored)
        finally:
            del self._loading[scene_id]

    async def _bring_to_life(
        self, record: SceneRecord, log: list[Event], stored: StoredScene | None
    ) -> LiveScene:
        platform = self._platforms[record.platform]
        last, snapshot = (stored.last_post, stored.snapshot) if stored else (None, None)
        outbox = Outbox(platform, done=(last.seq, last.part) if last else (0, 0))
        # An event is shown as the scene stood just after it, so a restart doesn't change a post.
        scene = await _off_the_loop(
            lambda: replay(log, outbox.add, thaw(snapshot) if snapshot else None), len(log)
        )
        if live := self._live.get(record.id):
            return live
        place = Place(record.platform, record.community, record.channel, record.thread, record.private)
        live = LiveScene(record.id, place, platform, scene, outbox, record.read_at, self._store, self._seed)
        if stored:
            live.follow(stored)
            live.snapshot_at, outbox.unsure = snapshot.seq if snapshot else 0, bool(outbox.pending)
        self._live[record.id] = live
        return live
