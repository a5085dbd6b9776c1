"""A scene's wait for its database. Nothing can be logged meanwhile, so the thread is told outside the log."""

import asyncio
import logging
import time
from contextlib import suppress
from uuid import uuid4

from bot.backoff import backoff
from bot.chat.platform import Envelope, Rejected, Unreachable, Unsure
from bot.scenes.live import LiveScene
from personas.scene.posts import notice
from storage.errors import DiskFull, StorageError

log = logging.getLogger(__name__)

# A database that only restarts is not worth a post in every thread.
_SILENT_SECONDS = 45
_LONGEST_WAIT_SECONDS = 10


def trouble(error: BaseException) -> str:
    return "My disk is full" if isinstance(error, DiskFull) else "I can't use my database just now"


class DatabaseOutage:
    """One scene's wait for a database that is failing."""

    _told: bool

    def __init__(self, live: LiveScene) -> None:
        self._live = live
        self._begin(head=-1)

    async def wait(self, error: BaseException) -> None:
        """Until something can be written, so that no model is paid for a draft that can't be kept."""
        if self._live.scene.head != self._head:
            self._begin(self._live.scene.head)
            log.error("The scene waits for the database: %s", error)
        while True:
            if isinstance(error, DiskFull) or time.monotonic() - self._began > _SILENT_SECONDS:
                await self._tell(error)
            await asyncio.sleep(min(next(self._waits), _LONGEST_WAIT_SECONDS))
            try:
                return await self._live.store.allowances.probe()
            except StorageError as again:
                error = again

    async def _tell(self, error: BaseException) -> None:
        live = self._live
        if live.place.thread and not self._told:
            self._told = True
            post = notice(
                f"⚠️ {trouble(error)}, so the scene is paused. It goes on when the operator has seen to it."
            )
            with suppress(Unsure, Unreachable, Rejected):
                await live.platform.send(live.place, Envelope("", uuid4().hex, post))

    def _begin(self, head: int) -> None:
        self._head, self._began, self._waits = head, time.monotonic(), backoff()
        self._told = False
