"""Messages, edits and deletions as they arrive: one at a time in each thread."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from functools import partial
from weakref import WeakValueDictionary

from bot.chat.platform import Message, Place, Rejected, Unreachable
from bot.commands.services import Services
from bot.inbox.backlog import Backlog
from bot.inbox.edits import Edits
from bot.inbox.messages import log_message
from bot.inbox.retrying import PATIENCE_SECONDS, persist
from bot.inbox.typed_commands import TypedCommands, holds_command


class Arrivals:
    """The handler of messages, edits and deletions that arrive live."""

    def __init__(self, services: Services, typed: TypedCommands, backlog: Backlog, changes: Edits) -> None:
        self._changes = changes
        self._services, self._typed, self._backlog = services, typed, backlog
        self._turns: WeakValueDictionary[Place, asyncio.Lock] = WeakValueDictionary()

    async def receive(self, message: Message) -> None:
        """Return once the message is in the log, if it belongs there."""
        if message.by != "bot":
            await self._in_order(message.place, partial(self._receive, message))

    async def amend(self, place: Place, message: str, text: str) -> None:
        await self._in_order(place, partial(self._amend, place, message, text))

    async def has_scene(self, place: Place) -> bool:
        return await persist(partial(self._services.scenes.id_at, place)) is not None

    async def may_hold(self, place: Place, message: str) -> bool:
        """Whether a change to the message can matter. A fork may have it although its own scene is gone."""
        is_held = await persist(partial(self._services.eraser.author_of, place, message)) is not None
        return is_held or await self.has_scene(place)

    async def _in_order(self, place: Place, work: Callable[[], Awaitable[None]]) -> None:
        async with self._turns.setdefault(place, asyncio.Lock()):
            await persist(work)

    async def _receive(self, message: Message) -> None:
        services = self._services
        scene = await services.scenes.id_at(message.place) if message.place.thread else None
        if message.command is not None and (holds_command(message) if scene else message.mentions_us):
            await self._typed.obey(message, self._backlog.before_command)
            return
        live = await services.scenes.open(scene) if scene else None
        if (
            live
            and (message.mentions_us or not live.scene.away)
            and await services.allowlist.still_serves(live)
        ):
            # Earlier messages go first. If we die while we wait for them, the next read finds this one too.
            with suppress(Unreachable, Rejected):
                await self._backlog.catch_up(live, recalled=message.mentions_us and live.scene.away)
            is_late = time.time() - message.at > PATIENCE_SECONDS
            if not is_late or await services.less_the_forgotten(message.place, [message]):
                await log_message(services, live, message)

    async def _amend(self, place: Place, message: str, text: str) -> None:
        scenes = self._services.scenes
        live = await scenes.open_if_readable(found) if (found := await scenes.id_at(place)) else None
        # After any read that is on its way, which may have the message, and its older words.
        async with live.reading if live else nullcontext():
            await self._changes.take(place, message, text)
