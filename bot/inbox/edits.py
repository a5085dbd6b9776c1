"""Edits and deletions. Each makes its scenes fold their logs again, so a flood of them is applied in batches."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from bot.chat.platform import Place
from bot.commands.services import Services
from bot.inbox.retrying import persist
from bot.tasks import Background

BATCH_SECONDS = 10.0


@dataclass(frozen=True)
class Edits:
    """The queue of members' edits and deletions."""

    services: Services
    _background: Background = field(default_factory=Background)
    # By channel and author: the latest text of each message whose change is waiting.
    _waiting: dict[tuple[Place, str], dict[str, str]] = field(default_factory=dict)
    _closing: asyncio.Event = field(default_factory=asyncio.Event)

    async def take(self, place: Place, message: str, text: str) -> None:
        if (author := await self.services.eraser.author_of(place, message)) is None:
            return
        key = Place(place.platform, place.community, place.channel), author
        if key in self._waiting:
            self._waiting[key][message] = text
        elif not author or self.services.quotas.allows_change(place, author):
            await self.services.eraser.amend(place, {message: text})
        else:
            self._waiting[key] = {message: text}
            self._background.start(self._apply_in_batches(key))

    async def close(self) -> None:
        self._closing.set()
        if self._background.tasks:
            await asyncio.wait(self._background.tasks, timeout=3)
        await self._background.close()

    async def _apply_in_batches(self, key: tuple[Place, str]) -> None:
        try:
            while self._waiting[key]:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), BATCH_SECONDS)
                batch, self._waiting[key] = self._waiting[key], {}
                await persist(partial(self.services.eraser.amend, key[0], batch))
        finally:
            del self._waiting[key]
