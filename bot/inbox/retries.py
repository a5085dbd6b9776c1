"""Nobody sends a message twice, so a passing fault must not lose it."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from bot.backoff import retrying
from bot.chat.platform import Rejected, Unreachable, Unsure
from bot.scenes.live import Deleted
from bot.scenes.registry import Unreadable
from storage.errors import Closed, StorageError

# A message is acknowledged well inside the three seconds that Slack allows, and slower work goes on behind.
PATIENCE_SECONDS = 0.8
_LONGEST_WAIT_SECONDS = 15

T = TypeVar("T")


async def persist(work: Callable[[], Awaitable[T]]) -> T | None:
    """None if the thread or its scene is out of reach for good, or the next start must read it back."""
    try:
        return await retrying(
            work,
            Unsure,
            StorageError,
            unless=(Closed,),
            doing="Taking in a thread's messages",
            longest=_LONGEST_WAIT_SECONDS,
        )
    except (Closed, Unreachable, Rejected, Deleted, Unreadable):
        return None
