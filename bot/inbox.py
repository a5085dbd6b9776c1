"""Taking in what people write: each message once, including those sent while we were away."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass

from bot.backoff import backoff
from bot.live import LiveScene
from bot.platforms.protocol import Message, Platform, Unreachable, Unsure
from bot.scenes import Scenes
from bot.scheduler import Scheduler
from personas.events import Event
from personas.hearing import hear, hear_repost
from personas.scene import Scene
from personas.text import printable
from storage.records import Receipt
from storage.store import Store

log = logging.getLogger(__name__)

_RECENT_SECONDS = 7 * 24 * 3600
# Covers a connection that died unnoticed, and a clock that differs from the platform's.
_OVERLAP_SECONDS = 600
# A message must be stored well inside the three seconds that Slack allows.
_PATIENCE_SECONDS = 1.5
_THREADS_AT_ONCE = 8


@dataclass(frozen=True)
class Inbox:
    store: Store
    scenes: Scenes
    scheduler: Scheduler

    async def receive(self, message: Message) -> None:
        """Return once the message is in the log, if it belongs there."""
        if message.place.thread and (live := await self.scenes.at(message.place)):
            await self.try_to_catch_up(live)
            if await self._hear(live, message):
                self.scheduler.wake(live)

    async def try_to_catch_up(self, live: LiveScene) -> None:
        """Put earlier messages first, if that can be done promptly."""
        if not live.caught_up:
            with suppress(TimeoutError, Unsure, Unreachable):
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    await self._catch_up(live)

    async def revisit(self, platform: Platform) -> None:
        """After a start or a gap in the connection, read what was missed and wake what has work to do."""
        turn = asyncio.Semaphore(_THREADS_AT_ONCE)
        scene_ids = await self.store.scenes_to_revisit(platform.name, time.time() - _RECENT_SECONDS)
        visits = (self._revisit(scene_id, turn) for scene_id in scene_ids)
        for scene_id, fault in zip(
            scene_ids, await asyncio.gather(*visits, return_exceptions=True), strict=True
        ):
            if fault:
                log.error("Scene %s could not be resumed", scene_id, exc_info=fault)

    async def _revisit(self, scene_id: str, turn: asyncio.Semaphore) -> None:
        for wait in backoff():
            async with turn:
                if (live := await self.scenes.open(scene_id)) is None:
                    return
                try:
                    with suppress(Unreachable):
                        await self._catch_up(live)
                    return
                except Unsure as fault:
                    log.warning(
                        "Reading the thread of scene %s failed, and will be tried again: %s", scene_id, fault
                    )
                finally:
                    self.scheduler.wake_if_due(live)
            await asyncio.sleep(wait)

    async def _catch_up(self, live: LiveScene) -> None:
        async with live.reading:
            if live.caught_up or live.scene.over:
                return
            now = time.time()
            if live.place.thread:
                messages = await live.platform.read(live.place, live.read_at - _OVERLAP_SECONDS)
                seen = await self.store.seen(live.place.channel_key, [message.id for message in messages])
                heard = [await self._hear(live, message) for message in messages if message.id not in seen]
                if any(heard):
                    self.scheduler.wake(live)
                await live.mark_read(now)

    async def _hear(self, live: LiveScene, message: Message) -> bool:
        text = printable(message.text).strip()

        def decide(scene: Scene) -> list[Event]:
            if message.reposted:
                return hear_repost(scene, message.person, text, message.at)
            return hear(scene, message.person, text)

        return await live.append(decide, Receipt(message.place.channel_key, message.id))
