"""How far a live scene's two caches reach: its snapshot and its keyword index."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from storage.records import Snapshot
from storage.store import Store


@dataclass
class SceneCaches:
    """The owner of one scene's caches, which keeps an erasure from racing with their writes."""

    scene: str
    store: Store
    # The last events that each covers.
    indexed: int = 0
    snapshot_at: int = 0
    wants_index: bool = False
    _indexing: asyncio.Lock = field(default_factory=asyncio.Lock)

    def follow(self, *, indexed: int) -> None:
        """Take the database's word, since another process may have indexed more."""
        self.indexed = indexed

    def ask_for_index(self) -> None:
        self.wants_index = True

    async def extend_index(self, index_after: Callable[[int], Awaitable[int]]) -> None:
        """`index_after` indexes the events after the one given, and returns the last."""
        async with self._indexing:
            self.indexed, self.wants_index = await index_after(self.indexed), False

    async def save(self, snapshot: Snapshot) -> None:
        self.snapshot_at = snapshot.seq
        await self.store.caches.save_snapshot(self.scene, snapshot)

    async def drop(self) -> None:
        """An erasure dropped them, but one that was being made from the old words may have landed since."""
        async with self._indexing:
            self.indexed = self.snapshot_at = 0
            await self.store.erasures.drop_caches(self.scene)
