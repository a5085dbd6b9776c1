"""Reading back what happened in a thread while we weren't listening, or its cast was away."""

import asyncio
import time
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from bot.access.allowlist import Allowlist
from bot.chat.platform import CLOCK_SKEW_SECONDS, Message, Platform
from bot.commands.mentions import holds_command
from bot.inbox.edits import Edits
from bot.inbox.messages import Messages
from bot.inbox.retries import PATIENCE_SECONDS, persist
from bot.inbox.typed_commands import TypedCommands, brings_cast_back
from bot.privacy.eraser import Eraser
from bot.runner.scheduler import Scheduler
from bot.scenes.live import LiveScene
from bot.scenes.registry import Scenes
from bot.tasks import Background
from personas.rewrites.edits import Edit
from storage.store import Store

_RECENT_SECONDS = 7 * 24 * 3600
_THREADS_AT_ONCE = 8
# A platform may announce a message a moment before a read shows it.
SHOWN_WITHIN_SECONDS = 5.0


@dataclass(frozen=True)
class Backlog:
    """The reader of what threads have gained while nobody listened."""

    store: Store
    scenes: Scenes
    scheduler: Scheduler
    allowlist: Allowlist
    eraser: Eraser
    messages: Messages
    typed: TypedCommands
    edits: Edits
    background: Background

    async def revisit(self, platform: Platform) -> None:
        """After a start or a gap in the connection, read what was missed and wake what has work to do."""
        slots = asyncio.Semaphore(_THREADS_AT_ONCE)
        directory = self.store.directory
        awake = set(await directory.awake_on(platform.name))
        for scene in await directory.scenes_to_revisit(platform.name, time.time() - _RECENT_SECONDS):
            await slots.acquire()
            visit = self.background.start(persist(partial(self._revisit, scene, is_awake=scene in awake)))
            visit.add_done_callback(lambda _: slots.release())

    async def before_command(self, live: LiveScene, brings_cast_back: bool) -> None:
        if brings_cast_back and live.scene.away:
            # A failure is the command's, since the cast would otherwise act on half the discussion.
            await self.catch_up(live, cast_returns=True)
        else:
            await self._try_to_catch_up(live, PATIENCE_SECONDS)
            # A worker hears nothing, so it can't do this as it posts.
            await live.keep_up()

    async def catch_up(self, live: LiveScene, *, cast_returns: bool) -> None:
        async with live.reading:
            if live.place.thread is None or (not cast_returns and (live.caught_up or live.scene.status.over)):
                return
            if live.scene.status.over and await self.scenes.id_at(live.place) != live.id:
                return  # The thread has a later cast, whose messages these are.
            now, since = time.time(), live.read_at - CLOCK_SKEW_SECONDS
            recent = max(since, now - _RECENT_SECONDS)
            logged = await self._logged_between(live, recent, now - SHOWN_WITHIN_SECONDS)
            messages = await live.platform.read(live.place, since)
            missed = await self._missed(live, [each for each in messages if each.id not in logged])
            # A proxy deletes what it reposts, which takes nothing back once the repost is in the log.
            for message in missed:
                if self.messages.proxies.original_of(live.scene, message):
                    await self.messages.log(live, message)
            await self._log_changes(live, logged, messages)
            left_alone = live.scene.away and not cast_returns and not any(map(brings_cast_back, missed))
            for message in missed:
                if holds_command(message):
                    await self.typed.obey(message, None)
                elif not left_alone:
                    await self.messages.log(live, message)
            if not left_alone:
                await live.mark_read(now)

    async def _revisit(self, scene_id: str, *, is_awake: bool) -> None:
        live = await self.scenes.open(scene_id)
        if not (live and live.platform.hears(live.place.community)):
            return
        if not await self.allowlist.still_serves(live):
            await self.store.set_aside(scene_id)
            return
        if live.place.thread is None:
            # Its thread may be there, and written in, although we died before we learnt of it.
            await self.scheduler.post_opening(live)
        await self._try_to_catch_up(live, patience=None)
        if is_awake:
            # Even with no chore left, only its runner can record that it has come to rest.
            self.scheduler.wake(live)
        else:
            self.scheduler.wake_if_due(live)

    async def _try_to_catch_up(self, live: LiveScene, patience: float | None) -> None:
        """Put earlier messages first if that can be done promptly, and go on trying if not."""
        tried = asyncio.Event()

        async def read() -> None:
            try:
                await self.catch_up(live, cast_returns=False)
            finally:
                tried.set()

        if not live.caught_up:
            self.background.start(persist(read))
            with suppress(TimeoutError):
                await asyncio.wait_for(tried.wait(), patience)

    async def _missed(self, live: LiveScene, messages: list[Message]) -> list[Message]:
        seen = await live.store.seen(live.place.channel_key, [message.id for message in messages])
        unseen = [message for message in messages if message.id not in seen and message.by != "us"]
        return await self.eraser.without_forgotten(live.place, unseen)

    async def _logged_between(self, live: LiveScene, since: float, until: float) -> set[str]:
        """People's and personas' messages that were sent then. Slack can hide old ones, so ask only for recent."""
        logged = [*await live.store.sources(live.id, since), *await live.store.posts.of_turns(live.id, since)]
        return {each for each in logged if since + 1 < live.platform.sent_at(each) < until}

    async def _log_changes(self, live: LiveScene, logged: Set[str], shown: Sequence[Message]) -> None:
        deleted = dict.fromkeys(logged - {message.id for message in shown}, Edit(may_be_proxys=True))
        edited = {each.id: await self.edits.read(each) for each in shown if each.edited and each.id in logged}
        if deleted:
            await self.eraser.remove_turns(live.id, list(deleted))
        if deleted or edited:
            await self.eraser.amend(live.place, deleted | edited)
