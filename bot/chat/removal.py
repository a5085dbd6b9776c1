"""Taking one of our posts out of a thread, as far as the platform allows."""

import logging
from functools import partial

from bot.backoff import retrying
from bot.chat.platform import Envelope, Place, Platform, Rejected, Unreachable, Unsure
from personas.scene.posts import notice

log = logging.getLogger(__name__)

# About twenty seconds in all, since the scene's next post waits.
_TRIES = 6
_TAKEN_BACK = Envelope("", "", notice("↩️ This post was taken back."))


async def take_back(platform: Platform, place: Place, message: str) -> bool:
    """Delete it, or failing that replace its words. False if they are still there."""
    for attempt in (
        partial(platform.remove, place, message),
        partial(platform.edit, place, message, _TAKEN_BACK),
    ):
        try:
            await retrying(attempt, Unsure, doing="Taking back a post", tries=_TRIES)
            return True
        except (Unsure, Rejected, Unreachable) as reason:
            log.warning("Taking back a post failed: %s", reason)
    return False
