"""Taking in what people write: each message once, including those sent while we were away."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from bot.background import Background
from bot.backoff import backoff
from bot.commands import COMMANDS
from bot.commands.command import Services
from bot.commands.dispatch import CatchUp, dispatch, invocation_in, refused
from bot.commands.text import command_named, is_command
from bot.live import Deleted, LiveScene
from bot.platforms.protocol import CLOCK_SKEW_SECONDS, Message, Place, Platform, Rejected, Unreachable, Unsure
from personas.events import Event, Reposted
from personas.hearing import hear, hear_repost, overhear
from personas.refusal import Refusal
from personas.revising import amend
from personas.scene import Scene
from personas.text import printable
from storage.errors import Conflict, StorageError
from storage.records import Receipt

log = logging.getLogger(__name__)

_RECENT_SECONDS = 7 * 24 * 3600
# A typed command is acknowledged well inside the three seconds that Slack allows.
_PATIENCE_SECONDS = 0.8
_THREADS_AT_ONCE = 8
_LONGEST_WAIT_SECONDS = 15

T = TypeVar("T")


class Inbox:
    def __init__(self, services: Services, background: Background) -> None:
        self._services, self._background = services, background
        self._in_order: WeakValueDictionary[Place, asyncio.Lock] = WeakValueDictionary()
        self._is_served = services.gate.still_serves

    async def receive(self, message: Message) -> None:
        """Return once the message is in the log, if it belongs there."""
        if message.by == "bot":
            return
        async with self._in_order.setdefault(message.place, asyncio.Lock()):
            await _persist(partial(self._receive, message))

    async def amend(self, place: Place, message: str, text: str) -> None:
        """A person edited their message; or, if there is no text, deleted it."""
        async with self._in_order.setdefault(place, asyncio.Lock()):
            await _persist(partial(self._amend, place, message, printable(text).strip()))

    async def has_scene(self, place: Place) -> bool:
        return await _persist(partial(self._services.scenes.id_at, place)) is not None

    async def before_command(self, live: LiveScene, recalls_cast: bool) -> None:
        if recalls_cast and live.scene.away:
            # A failure is the command's, since the cast would otherwise act on half the discussion.
            await self._catch_up(live, recalled=True)
        else:
            await self._try_to_catch_up(live)
            # A worker hears nothing, so it can't do this as it posts.
            await live.keep_up()

    async def revisit(self, platform: Platform) -> None:
        """After a start or a gap in the connection, read what was missed and wake what has work to do."""
        turn = asyncio.Semaphore(_THREADS_AT_ONCE)
        for scene in await self._services.store.directory.scenes_to_revisit(
            platform.name, time.time() - _RECENT_SECONDS
        ):
            await turn.acquire()
            self._background.start(_persist(partial(self._revisit, scene))).add_done_callback(
                lambda _: turn.release()
            )

    async def _receive(self, message: Message) -> None:
        services = self._services
        live = await services.scenes.at(message.place) if message.place.thread else None
        if message.command is not None and (_is_command(message) if live else message.mentions_us):
            await self._obey(message, self.before_command)
        elif live and (message.mentions_us or not live.scene.away) and await self._is_served(live):
            # Earlier messages go first. If we die while we wait for them, the next read finds this one too.
            with suppress(Unreachable, Rejected):
                await self._catch_up(live, recalled=message.mentions_us and live.scene.away)
            is_late = time.time() - message.at > _PATIENCE_SECONDS
            if not is_late or await services.less_the_forgotten(message.place, [message]):
                await self._hear(live, message)

    async def _amend(self, place: Place, message: str, text: str) -> None:
        scenes, store = self._services.scenes, self._services.store
        scene_id = await scenes.id_at(place)
        if (
            scene_id
            and (seq := await store.event_from(scene_id, message))
            and (live := await scenes.open(scene_id))
        ):
            await live.revise(lambda _, log: amend(log, seq, text))
            if await self._is_served(live):
                self._services.scheduler.wake(live)

    async def _revisit(self, scene_id: str) -> None:
        live = await self._services.scenes.open(scene_id)
        if live and live.platform.hears(live.place.community) and await self._is_served(live):
            if live.place.thread is None:
                # Its thread may be there, and written in, although we died before we learnt of it.
                self._services.scheduler.wake_if_due(live)
                await self._services.scheduler.until(
                    live, lambda: live.place.thread or live.outbox.blocked or not live.outbox.pending
                )
            await self._try_to_catch_up(live, patience=None)
            self._services.scheduler.wake_if_due(live)

    async def _try_to_catch_up(self, live: LiveScene, patience: float | None = _PATIENCE_SECONDS) -> None:
        """Put earlier messages first if that can be done promptly, and go on trying if not."""
        tried = asyncio.Event()

        async def read() -> None:
            try:
                await self._catch_up(live, recalled=False)
            finally:
                tried.set()

        if not live.caught_up:
            self._background.start(_persist(read))
            with suppress(TimeoutError):
                await asyncio.wait_for(tried.wait(), patience)

    async def _catch_up(self, live: LiveScene, *, recalled: bool) -> None:
        async with live.reading:
            if live.place.thread is None or (not recalled and (live.caught_up or live.scene.over)):
                return
            now = time.time()
            messages = await self._services.read(live.place, live.read_at - CLOCK_SKEW_SECONDS)
            seen = await self._services.store.seen(
                live.place.channel_key, [message.id for message in messages]
            )
            missed = [message for message in messages if message.id not in seen and message.by != "bot"]
            left_alone = live.scene.away and not recalled and not any(map(_recalls_cast, missed))
            for message in missed:
                if _is_command(message):
                    await self._obey(message, None)
                elif not left_alone:
                    await self._hear(live, message)
            if not left_alone:
                await live.mark_read(now)

    async def _hear(self, live: LiveScene, message: Message) -> None:
        text = printable(message.text).strip()

        is_admitted = await self._services.admits(live.place, message.person)

        def decide(scene: Scene) -> Sequence[Event]:
            # An alias has no roles, but its repost only stands in for a message that was admitted.
            return [event for event in heard(scene) if is_admitted or isinstance(event, Reposted)]

        def heard(scene: Scene) -> Sequence[Event]:
            if scene.away and not message.mentions_us:
                return overhear(message.person, text)
            if message.by == "proxy":
                return hear_repost(scene, message.person, text, message.at)
            return hear(scene, message.person, text)

        if await live.append(decide, _receipt(message)):
            self._services.scheduler.wake(live)

    async def _obey(self, message: Message, catch_up: CatchUp | None) -> None:
        """A quick command is done when this returns. One that needs a model goes on in the background."""
        task = self._background.start(self._obey_alone(message, catch_up))
        await asyncio.wait([task], timeout=_PATIENCE_SECONDS)

    async def _obey_alone(self, message: Message, catch_up: CatchUp | None) -> None:
        """Slack sends a mention twice, and not always to one process."""
        store, receipt = self._services.store, _receipt(message)

        async def obey() -> None:
            async with store.claims.trying(" ".join(receipt), everywhere=store.is_shared) as is_ours:
                if is_ours:
                    await self._obey_once(message, receipt, catch_up)

        await _persist(obey)

    async def _obey_once(self, message: Message, receipt: Receipt, catch_up: CatchUp | None) -> None:
        services = self._services
        if await services.store.seen(receipt.channel, [receipt.message]):
            return
        try:
            reply = await dispatch(services, invocation_in(message), catch_up)
        except Refusal as refusal:
            reply = refused(refusal)
        # A command that added to a log has written its receipt with its events.
        with suppress(Conflict, StorageError):
            await services.store.add_receipt(receipt)
        if reply:
            await services.scenes.platform(message.place).tell(message.place, message.person, reply)


async def _persist(work: Callable[[], Awaitable[T]]) -> T | None:
    """Nobody sends a message twice, so a passing fault must not lose it."""
    waits = backoff()
    while True:
        try:
            return await work()
        except (Unreachable, Rejected, Deleted):
            return None
        except (Unsure, StorageError) as fault:
            log.warning("Taking in a thread's messages failed, and will be tried again: %s", fault)
        await asyncio.sleep(min(next(waits), _LONGEST_WAIT_SECONDS))


def _receipt(message: Message) -> Receipt:
    return Receipt(message.place.channel_key, message.id)


def _is_command(message: Message) -> bool:
    """In a scene, "!nice" and "@Greenroom what now?" are just talk."""
    return message.command is not None and is_command(message.command)


def _recalls_cast(message: Message) -> bool:
    if not _is_command(message):
        return message.mentions_us
    found = command_named(message.command or "")
    return found is not None and COMMANDS[found[0]].recalls_cast
