"""Keeping a scene's status card up to date, without using up the platform's rate limit."""

import asyncio
import logging
from contextlib import suppress
from itertools import islice

from bot.backoff import backoff
from bot.live import LiveScene
from bot.outbox import pieces
from bot.platforms.protocol import Envelope, Rejected, Unreachable, Unsure
from personas.flow import next_work

log = logging.getLogger(__name__)

_TRIES = 4


class Cards:
    def is_due(self, live: LiveScene) -> bool:
        outbox = live.outbox
        # The card never runs ahead of the posts that explain it.
        is_ready = outbox.card is not None and not outbox.pending
        return is_ready and live.scene.play.card(live.scene) != outbox.card_shown

    async def do(self, live: LiveScene) -> None:
        outbox, loop = live.outbox, asyncio.get_running_loop()
        # Where an edit prints the card again, it waits for the scene to rest.
        due = outbox.next_card_edit if live.platform.edits_in_place else None
        with suppress(TimeoutError):
            async with asyncio.timeout_at(due):
                await live.until(lambda: next_work(live.scene) is None or outbox.blocked)
        if outbox.pending or outbox.card is None or (card := live.scene.play.card(live.scene)) is None:
            return
        envelope = Envelope(live.id, f"{live.id}.card", pieces(card, live.platform)[0])
        for wait in islice(backoff(), _TRIES):
            try:
                await live.platform.edit(live.place, outbox.card, envelope)
                break
            except Unsure:
                await asyncio.sleep(wait)
            except (Rejected, Unreachable) as reason:
                # Nothing is lost: /scene status shows the same.
                log.warning("The status card can't be updated: %s", reason)
                break
        outbox.card_shown, outbox.next_card_edit = card, loop.time() + live.platform.seconds_between_edits
