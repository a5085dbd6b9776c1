"""Names that one process at a time may hold. A process that dies lets go of its own."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from storage.dialects import Locks


class Claims:
    def __init__(self, locks: Locks) -> None:
        self._locks = locks
        self._held: set[str] = set()

    @asynccontextmanager
    async def trying(self, name: str) -> AsyncIterator[bool]:
        """Yields False at once if this process or another holds the name."""
        if name in self._held:
            yield False
            return
        self._held.add(name)
        try:
            yield await self._locks.acquire(name)
        finally:
            self._held.remove(name)
            await self._locks.release(name)
