"""How far the copies that are made from a live scene's log reach: its snapshot, its index and its memories."""

import asyncio
from dataclasses import dataclass, field

from storage.records import Snapshot
from storage.store import Store


@dataclass
class SceneCaches:
    """The owner of what one scene knows of its caches."""

    scene: str
    store: Store
    # The last events that the snapshot and the table of memories are known to follow.
    snapshot_at: int = 0
    memories_at: int = 0
    # It began with a long story, which its first question shouldn't have to wait for.
    wants_index: bool = False
    # Held so that two questions don't index the same events, nor two chores digest them.
    indexing: asyncio.Lock = field(default_factory=asyncio.Lock)
    digesting: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def save(self, snapshot: Snapshot) -> None:
        self.snapshot_at = snapshot.seq
        await self.store.caches.save_snapshot(self.scene, snapshot)

    async def drop_snapshot(self) -> None:
        """An erasure dropped it, but one that was being made from the old words may have landed since."""
        self.snapshot_at = 0
        await self.store.erasures.drop_snapshot(self.scene)
