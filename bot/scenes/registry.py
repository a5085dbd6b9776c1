"""Creating and finding scenes. One stays in memory only while somebody is using it."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from weakref import WeakValueDictionary

from bot.backoff import backoff
from bot.chat.platform import Place, Platform
from bot.scenes.caches import SceneCaches
from bot.scenes.codec import from_record
from bot.scenes.live import Deleted, LiveScene
from bot.scenes.new_scene import NewScene
from bot.scenes.outbox import Outbox
from bot.scenes.snapshots import rules_version, thaw
from bot.tasks import off_the_loop
from personas.log.events import Event, Role, Whispered
from personas.modes import replay
from personas.refusal import Refusal
from personas.render import render
from personas.scene.posts import Post
from personas.scene.state import Scene
from storage.errors import StorageError
from storage.records import SceneRecord, SeenMessage
from storage.store import Store, StoredScene

logger = logging.getLogger(__name__)

# With backoff, a few minutes for a scene to learn of its thread.
_LOOKS = 9
# In events. Indexing fewer takes a few hundredths of a second.
_LONG_STORY = 1000


class Unreadable(Refusal):
    """A stored scene can't be loaded. Nothing but that scene may suffer for it."""

    def __init__(self, record: SceneRecord) -> None:
        super().__init__(
            f"I can't read the scene `{record.id}`; the operator's log says why. "
            "Whoever started it, or a moderator, can erase it with `/scene delete` in its thread."
        )
        self.record = record


class Scenes:
    """The registry of live scenes, which loads each at most once."""

    def __init__(self, store: Store, platforms: Mapping[str, Platform], seed: str | None) -> None:
        self._store, self._platforms, self._seed = store, platforms, seed
        self._live: WeakValueDictionary[str, LiveScene] = WeakValueDictionary()
        self._loading: dict[str, asyncio.Task[LiveScene | None]] = {}
        self._unreadable: set[str] = set()

    async def create(self, new: NewScene) -> LiveScene:
        channel = new.place.channel_key
        unseen = set(new.read) - await self._store.seen(channel, new.read)
        await self._store.create(new.record, new.rows, [SeenMessage(channel, message) for message in unseen])
        return await self._bring_to_life(new.record, new.log, None)

    async def open(self, scene_id: str) -> LiveScene | None:
        """None if there is no such scene on a platform that this process serves. It may raise Unreadable."""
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

    async def open_if_readable(self, scene_id: str) -> LiveScene | None:
        with suppress(Unreadable):
            return await self.open(scene_id)
        return None

    async def delete(self, scene_id: str) -> None:
        await self._store.erasures.delete(scene_id)
        if live := self._live.pop(scene_id, None):
            # For whoever still holds it, or waits on it.
            live.scene.status.over = True
            live.scene.pending.close_all(Whispered)
            live.outbox.clear()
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
            # With no event, it was deleted while it was being read.
            if not (
                stored and (stored.events or stored.snapshot) and stored.record.platform in self._platforms
            ):
                return None
            try:
                return await self._fold(stored)
            except StorageError:
                raise
            except Exception:
                if scene_id not in self._unreadable:
                    self._unreadable.add(scene_id)
                    logger.exception("The scene %s can't be loaded", scene_id)
                await self._store.set_aside(scene_id)
                raise Unreadable(stored.record) from None
        finally:
            del self._loading[scene_id]

    async def _fold(self, stored: StoredScene) -> LiveScene:
        rows = stored.events
        log = await off_the_loop(lambda: [from_record(row) for row in rows], len(rows))
        if stored.snapshot and any(event.role is Role.REWRITE for event in log):
            stored, log = (
                stored._replace(snapshot=None),
                await self._store.events(stored.record.id, decode=from_record),
            )
        return await self._bring_to_life(stored.record, log, stored)

    async def _bring_to_life(
        self, record: SceneRecord, log: list[Event], stored: StoredScene | None
    ) -> LiveScene:
        platform = self._platforms[record.platform]
        last, snapshot = (stored.last_post, stored.snapshot) if stored else (None, None)
        outbox = Outbox(platform, done=(last.seq, last.part) if last else (0, 0))

        def fold() -> Scene:
            outbox.prepare_for(log, log)
            # An event is shown as the scene stood just after it, so a restart doesn't change a post.
            return replay(log, outbox.add, thaw(snapshot) if snapshot else None)

        scene = await off_the_loop(fold, len(log))
        if live := self._live.get(record.id):
            return live
        place = Place(record.platform, record.community, record.channel, record.thread, record.private)
        caches = SceneCaches(record.id, self._store, snapshot_at=snapshot.seq if snapshot else 0)
        caches.wants_index = stored is None and len(log) > _LONG_STORY
        live = LiveScene(
            record.id, place, platform, scene, outbox, record.read_at, self._store, self._seed, caches
        )
        if stored:
            live.follow(stored)
            outbox.take_over(was_cut_short=True)
        self._live[record.id] = live
        return live
