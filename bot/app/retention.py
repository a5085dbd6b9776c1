"""Clearing out what has expired: at a start, and then every 25 minutes."""

import asyncio
import logging
import time

from bot.models.budgets import DAY
from bot.privacy.eraser import Eraser
from storage.errors import StorageError
from storage.store import Store

log = logging.getLogger(__name__)

# A deleted message leaves the file's bytes within the hour, even if one try fails.
_EVERY_SECONDS = 1500


async def clear_expired(store: Store, eraser: Eraser, retention_days: float | None) -> None:
    while True:
        try:
            await store.allowances.expire(before=time.time() - 2 * DAY)
            await store.erasures.scrub()
            if retention_days:
                await _erase_idle_scenes(store, eraser, since=time.time() - retention_days * DAY)
        except StorageError as error:
            log.warning("Housekeeping failed, and will be tried again: %s", error)
        await asyncio.sleep(_EVERY_SECONDS)


async def _erase_idle_scenes(store: Store, eraser: Eraser, since: float) -> None:
    await store.memories.expire_own(before=since)
    if idle := await store.erasures.idle_scenes(since):
        for scene in idle:
            await eraser.delete_scene(scene)
        await store.erasures.scrub()
        log.info("Erased %d scenes that had passed GREENROOM_RETENTION_DAYS", len(idle))
