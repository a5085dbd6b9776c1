"""Sharing a rate limit."""

import asyncio
import time


class Lane:
    """A queue for the requests that share one rate limit."""

    def __init__(self) -> None:
        # The lock is first in, first out, so no scene that shares the limit is starved.
        self.lock = asyncio.Lock()
        self._free_at = 0.0

    def hold(self, seconds: float) -> None:
        """Make `clear` wait until that many seconds from now."""
        self._free_at = time.monotonic() + seconds

    async def clear(self) -> None:
        if (wait := self._free_at - time.monotonic()) > 0:
            await asyncio.sleep(wait)
