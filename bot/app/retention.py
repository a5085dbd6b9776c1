"""Clearing out what has expired: at a start, and then every 25 minutes."""

import asyncio
import logging
import time

from bot.commands.services import Services
from bot.models.budgets import DAY
from storage.errors import StorageError

log = logging.getLogger(__name__)

# A deleted message leaves the file's bytes within the hour, even if one try fails.
_EVERY_SECONDS = 1500


async def clear_expired(services: Services, retention_days: float | None) -> None:
    while True:
        try:
            await services.store.allowances.expire(before=time.time() - 2 * DAY)
            await services.store.erasures.scrub()
            if retention_days:
                await _erase_idle_scenes(services, since=time.time() - retention_days * DAY)
        except StorageError as error:
            log.warning("Housekeeping failed, and will be tried again: %s", error)
        await asyncio.sleep(_EVERY_SECONDS)


async def _erase_idle_scenes(services: Services, since: float) -> None:
    if idle := await services.store.erasures.idle_scenes(since):
        for scene in idle:
            await services.delete(scene)
        await services.store.erasures.scrub()
        log.info("Erased %d scenes that had passed GREENROOM_RETENTION_DAYS", len(idle))
