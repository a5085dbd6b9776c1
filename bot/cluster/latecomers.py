"""A process that froze can wake and post what its successor has posted already. No platform refuses that."""

import asyncio
import logging
from contextlib import suppress
from itertools import islice

from bot.backoff import backoff
from bot.chat.platform import Place, Rejected, Unreachable, Unsure
from bot.chat.removal import take_back
from bot.scenes.live import LiveScene
from bot.scenes.outbox import Part
from storage.errors import StorageError

log = logging.getLogger(__name__)

_TRIES = 8
# For a request that was cut off to land, or a post that has just landed to be recorded.
SETTLING_SECONDS = 1.0


async def withdraw_late_post(live: LiveScene, place: Place, part: Part, after: str | None) -> None:
    """We lost the scene with this post in flight. Once its successor has recorded the post, remove any other copy."""
    await asyncio.sleep(SETTLING_SECONDS)
    for wait in islice(backoff(), _TRIES):
        try:
            with suppress(Unsure, StorageError):
                if original := await live.store.posts.message_of(live.id, part.seq, part.number):
                    await _remove_copies(live, place, part, original, after)
                    return
        except (Unreachable, Rejected) as refusal:
            log.warning("A late post may be doubled, and can't be removed: %s", refusal)
            return
        await asyncio.sleep(wait)


async def _remove_copies(live: LiveScene, place: Place, part: Part, original: str, after: str | None) -> None:
    if copies := await live.platform.copies(place, part.envelope(live.id), original, after):
        await asyncio.sleep(SETTLING_SECONDS)
        for copy in set(copies) - await live.store.posts.since(live.id, part.seq):
            if await take_back(live.platform, place, copy):
                log.info("Removed a post that was sent after another process had taken its scene over")
