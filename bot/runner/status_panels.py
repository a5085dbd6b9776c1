"""Keeping a scene's status panel up to date, without using up the platform's rate limit."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from bot.backoff import retrying
from bot.chat.platform import Envelope, Rejected, Unreachable, Unsure
from bot.scenes.live import LiveScene
from bot.scenes.outbox import pieces
from personas.scene.due_work import next_work

log = logging.getLogger(__name__)

_TRIES = 4


class StatusPanels:
    """The chore that edits a game's status panel."""

    def is_due(self, live: LiveScene) -> bool:
        outbox = live.outbox
        # The panel never runs ahead of the posts that explain it.
        is_ready = outbox.panel is not None and not outbox.pending
        return is_ready and live.scene.play.status_panel(live.scene) != outbox.panel_shown

    async def do(self, live: LiveScene) -> None:
        outbox, loop = live.outbox, asyncio.get_running_loop()
        # Where an edit prints the panel again, it waits for the scene to rest.
        due = outbox.next_panel_edit if live.platform.edits_in_place else None
        with suppress(TimeoutError):
            async with asyncio.timeout_at(due):
                await live.until(lambda: next_work(live.scene) is None or outbox.blocked)
        if (
            outbox.pending
            or outbox.panel is None
            or (panel := live.scene.play.status_panel(live.scene)) is None
        ):
            return
        envelope = Envelope(live.id, f"{live.id}.card", pieces(panel, live.platform)[0])
        try:
            edit = partial(live.platform.edit, live.place, outbox.panel, envelope)
            await retrying(edit, Unsure, doing="Editing the status panel", tries=_TRIES)
        except (Unsure, Rejected, Unreachable) as reason:
            # Nothing is lost: /scene status shows the same.
            log.warning("The status panel can't be updated: %s", reason)
        outbox.panel_edited(panel, next_edit=loop.time() + live.platform.seconds_between_edits)
