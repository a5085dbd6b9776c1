"""Names that one process at a time may hold. A process that dies lets go of its own."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from storage.database import Database


class Locks:
    """The named locks that this process holds."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._held: set[str] = set()

    @asynccontextmanager
    async def trying(self, name: str, *, everywhere: bool = True) -> AsyncIterator[bool]:
        """Yields False at once if the name is held: in this process or, with `everywhere`, in any."""
        if name in self._held:
            yield False
            return
        self._held.add(name)
        try:
            yield not everywhere or await self._database.lock(name)
        finally:
            unlocking = self._database.unlock(name) if everywhere else None
            self._held.remove(name)
            if unlocking:
                await asyncio.shield(unlocking)
