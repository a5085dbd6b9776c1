"""Taking one of our posts out of a thread, as far as the platform allows."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import islice

from bot.backoff import backoff
from bot.chat.platform import Envelope, Place, Platform, Rejected, Unreachable, Unsure
from personas.scene.posts import notice

log = logging.getLogger(__name__)

# About twenty seconds in all, since the scene's next post waits.
_RETRIES = 5
_TAKEN_BACK = Envelope("", "", notice("↩️ This post was taken back."))


async def take_back(platform: Platform, place: Place, message: str) -> bool:
    """Delete it, or failing that replace its words. False if they are still there."""
    for attempt in (
        partial(platform.remove, place, message),
        partial(platform.edit, place, message, _TAKEN_BACK),
    ):
        try:
            await _patiently(attempt)
            return True
        except (Unsure, Rejected, Unreachable) as reason:
            log.warning("Taking back a post failed: %s", reason)
    return False


async def _patiently(attempt: Callable[[], Awaitable[None]]) -> None:
    for wait in islice(backoff(), _RETRIES):
        try:
            return await attempt()
        except Unsure:
            await asyncio.sleep(wait)
    return await attempt()
