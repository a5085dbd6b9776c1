"""Writing digests in the background. No turn waits for one."""

import logging
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from bot.models.writers import Writers
from bot.scenes.live import LiveScene
from personas.context.digest import digest, lines_to_digest, needs_digest
from personas.refusal import Refusal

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
        return (
            is_spending
            and live.scene.head >= self._next_try.get(live, 0)
            and needs_digest(live.scene, self._room(live))
        )

    async def do(self, live: LiveScene) -> None:
        scene, room = live.scene, self._room(live)
        revision, lines = scene.changes.revision, lines_to_digest(scene, room)
        payers = scene.payers.of_digest(lines, max(scene.opened.prelude, scene.opened.inherited), scene.head)
        try:
            # Notes are bookkeeping, so they take no longer for a scene that thinks hard.
            settings = {**scene.settings, "thinking": "off"}
            writer = await self.writers.at(live.place, live.id, "digest", payers, settings)
            written = await writer.fitting(partial(digest, scene, room))
        except Refusal as failure:
            # The scene can do without: its window just moves past lines that no digest covers.
            log.warning("A digest failed: %s", failure)
            self._next_try[live] = live.scene.head + _EVENTS_BEFORE_ANOTHER_TRY
            return
        # If the story was revised meanwhile, the digest may hold what is gone.
        await live.append(lambda now: written if now.changes.revision == revision else [], wake=False)

    def _room(self, live: LiveScene) -> int:
        return self.writers.least_room(live.place, live.scene)
