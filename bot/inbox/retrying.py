"""Nobody sends a message twice, so a passing fault must not lose it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from bot.backoff import backoff
from bot.chat.platform import Rejected, Unreachable, Unsure
from bot.scenes.live import Deleted
from bot.scenes.registry import Unreadable
from storage.errors import StorageError

log = logging.getLogger(__name__)

# A message is acknowledged well inside the three seconds that Slack allows, and slower work goes on behind.
PATIENCE_SECONDS = 0.8
_LONGEST_WAIT_SECONDS = 15

T = TypeVar("T")


async def persist(work: Callable[[], Awaitable[T]]) -> T | None:
    """None if the thread or its scene is out of reach for good."""
    waits = backoff()
    while True:
        try:
            return await work()
        except (Unreachable, Rejected, Deleted, Unreadable):
            return None
        except (Unsure, StorageError) as fault:
            log.warning("Taking in a thread's messages failed, and will be tried again: %s", fault)
        await asyncio.sleep(min(next(waits), _LONGEST_WAIT_SECONDS))
