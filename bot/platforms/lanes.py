"""Sharing a rate limit."""

import asyncio
import time


class Lane:
    def __init__(self) -> None:
        # First come, first served, so that the scenes behind one limit take turns.
        self.turn = asyncio.Lock()
        self._free_at = 0.0

    def hold(self, seconds: float) -> None:
        """Let nothing more through for a while."""
        self._free_at = time.monotonic() + seconds

    async def clear(self) -> None:
        if (wait := self._free_at - time.monotonic()) > 0:
            await asyncio.sleep(wait)
