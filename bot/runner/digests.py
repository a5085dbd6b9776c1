"""Writing digests in the background. No turn waits for one."""

import logging
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from bot.models.writer import Writers
from bot.scenes.live import LiveScene
from personas.context.digest import digest, lines_to_digest
from personas.refusal import Refusal
from personas.scene.story import Line

log = logging.getLogger(__name__)

_EVENTS_BEFORE_ANOTHER_TRY = 10


@dataclass(frozen=True, eq=False)
class Digests:
    """The chore that digests the older part of a long story."""

    writers: Writers
    # After a digest has failed, the event from which another may be tried.
    _next_try: WeakKeyDictionary[LiveScene, int] = field(default_factory=WeakKeyDictionary)

    def is_due(self, live: LiveScene) -> bool:
        is_spending = live.scene.status.activity == "playing" and not live.outbox.blocked
        return is_spending and live.scene.head >= self._next_try.get(live, 0) and bool(self._lines(live))

    async def do(self, live: LiveScene) -> None:
        scene, lines = live.scene, self._lines(live)
        revision = scene.changes.revision
        payers = scene.payers.of_digest(lines, max(scene.opened.prelude, scene.opened.inherited), scene.head)
        try:
            written = await self.writers.at(live.place, live.id, "digest", payers).fitting(
                partial(digest, scene, lines)
            )
        except Refusal as failure:
            # The scene can do without: its window just moves past lines that no digest covers.
            log.warning("A digest failed: %s", failure)
            self._next_try[live] = live.scene.head + _EVENTS_BEFORE_ANOTHER_TRY
            return
        # If the story was revised meanwhile, the digest may hold what is gone.
        await live.append(lambda now: written if now.changes.revision == revision else [], wake=False)

    def _lines(self, live: LiveScene) -> list[Line]:
        models = (seat.persona.model for seat in live.scene.seats.values())
        return lines_to_digest(live.scene, self.writers.catalog.least_room(models))
