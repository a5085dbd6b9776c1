"""Messages, edits and deletions as they arrive: one at a time in each thread."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakValueDictionary

from bot.access.allowlist import Allowlist
from bot.chat.platform import Message, Place, Rejected, Unreachable
from bot.commands.mentions import holds_command, is_for_us
from bot.inbox.backlog import Backlog
from bot.inbox.edits import Edits
from bot.inbox.messages import Messages
from bot.inbox.proxies import REPOST_SECONDS
from bot.inbox.retries import persist
from bot.inbox.typed_commands import TypedCommands, calls_cast
from bot.privacy.eraser import Eraser
from bot.scenes.registry import Scenes
from personas.rewrites.edits import Edit


@dataclass(frozen=True)
class Arrivals:
    """The handler of messages, edits and deletions that arrive live."""

    scenes: Scenes
    allowlist: Allowlist
    eraser: Eraser
    messages: Messages
    typed: TypedCommands
    edits: Edits
    backlog: Backlog
    _locks: WeakValueDictionary[Place, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    async def receive(self, message: Message) -> None:
        """Return once the message is in the log, if it belongs there."""
        await self._in_order(message.place, partial(self._receive, message))

    async def edit(self, message: Message) -> None:
        await self._in_order(message.place, partial(self._edit, message))

    async def delete(self, place: Place, message: str) -> None:
        await self._in_order(place, partial(self._delete, place, message))

    async def has_scene(self, place: Place) -> bool:
        return await persist(partial(self.scenes.id_at, place)) is not None

    async def may_hold(self, place: Place, message: str) -> bool:
        """Whether a change to the message can matter. A fork may have it although its own scene is gone."""
        is_held = await persist(partial(self.eraser.author_of, place, message)) is not None
        return is_held or await self.has_scene(place)

    async def _in_order(self, place: Place, work: Callable[[], Awaitable[None]]) -> None:
        async with self._locks.setdefault(place, asyncio.Lock()):
            await persist(work)

    async def _receive(self, message: Message) -> None:
        scene = await self.scenes.id_at(message.place) if message.place.thread else None
        if scene and holds_command(message):
            await self.typed.obey(message, self.backlog.before_command)
            return
        live = await self.scenes.open(scene) if scene else None
        if (live is None or live.scene.status.over) and is_for_us(message):
            await self.typed.obey(message, self.backlog.before_command)
        elif (
            live and (calls_cast(message) or not live.scene.away) and await self.allowlist.still_serves(live)
        ):
            # Earlier messages go first. If we die while we wait for them, the next read finds this one too.
            with suppress(Unreachable, Rejected):
                await self.backlog.catch_up(live, cast_returns=calls_cast(message) and live.scene.away)
            await self.messages.log(live, message)

    async def _edit(self, message: Message) -> None:
        if await self.eraser.author_of(message.place, message.id) is None and message.by == "bot":
            # A bot's answer to a command is empty at first.
            await self._receive(message)
        elif await self.may_hold(message.place, message.id):
            await self._amend(message.place, message.id, await self.edits.read(message))

    async def _delete(self, place: Place, message: str) -> None:
        if not self.messages.proxies.note_deletion(place, message):
            age = time.time() - self.scenes.platform(place).sent_at(message)
            await self._amend(place, message, Edit(may_be_proxys=age < REPOST_SECONDS))
            if scene := await self.scenes.id_at(place):
                await self.eraser.remove_turns(scene, [message])

    async def _amend(self, place: Place, message: str, edit: Edit) -> None:
        live = (
            await self.scenes.open_if_readable(found) if (found := await self.scenes.id_at(place)) else None
        )
        # After any read that is on its way, which may have the message, and its older words.
        async with live.reading if live else nullcontext():
            await self.edits.take(place, message, edit)
