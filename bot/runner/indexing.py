"""Indexing a long story that a scene began with, before anybody asks about it."""

import asyncio
from dataclasses import dataclass, field

from bot.memory.index import segments_up_to
from bot.scenes.live import LiveScene


@dataclass(frozen=True, eq=False)
class Indexing:
    """The chore that makes an import's or a fork's keyword index."""

    # It is in no hurry, and must leave the processor and the database to the turns.
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    def is_due(self, live: LiveScene) -> bool:
        return live.caches.wants_index

    async def do(self, live: LiveScene) -> None:
        async with self._one_at_a_time:
            await segments_up_to(live, live.scene.head)
        live.caches.wants_index = False
