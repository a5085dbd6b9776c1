"""Writing digests in the background, each committed by itself. No turn waits for one."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

from bot.memory.dates import day_of
from bot.models.budgets import CATCHING_UP, OverBudget, today
from bot.models.writers import Writers
from bot.runner.background_work import PutOff, may_spend
from bot.scenes.codec import from_record
from bot.scenes.live import LiveScene
from personas.context.digest import Stretch, digest, digests_to_merge, lines_to_digest, merge, stretches
from personas.llm.answers import Writer
from personas.log.events import Event
from personas.memory.lines import kinds_of_lines, lines_of
from personas.refusal import Refusal

log = logging.getLogger(__name__)

# Of a gap, at a time.
_MOST_EVENTS = 2000

Work = Callable[[Writer], Awaitable[list[Event]]]


@dataclass(frozen=True, eq=False)
class Digests:
    """The chore that digests the older part of a long story."""

    writers: Writers
    _failed: PutOff = field(default_factory=PutOff)
    # The scenes whose backlog must wait for tomorrow, each with the day and its revision at the time.
    _share_spent: dict[str, tuple[float, int]] = field(default_factory=dict)

    def is_due(self, live: LiveScene) -> bool:
        # A chat that waits for its next message should have its digest again by then.
        is_edited = live.scene.payers.editor is not None and live.scene.status.activity == "waiting"
        return (may_spend(live) or is_edited) and self._has_work(live)

    async def do(self, live: LiveScene) -> None:
        async with live.caches.digesting:
            await self._round(live, None)

    async def catch_up(self, live: LiveScene, payer: str) -> None:
        """For a summary: digest a backlog as far as today's share of the budget goes."""
        async with live.caches.digesting:
            while self._has_work(live) and (
                live.scene.story.gaps or live.scene.story.size > self._room(live)
            ):
                await self._round(live, (payer,))

    def _has_work(self, live: LiveScene) -> bool:
        scene, room = live.scene, self._room(live)
        return live not in self._failed and bool(
            lines_to_digest(scene, room) or self._may_fill_gaps(live) or digests_to_merge(scene, room)
        )

    def _may_fill_gaps(self, live: LiveScene) -> bool:
        scene = live.scene
        return bool(scene.story.gaps) and self._share_spent.get(live.id) != (today(), scene.changes.revision)

    async def _round(self, live: LiveScene, payers: Sequence[str] | None) -> None:
        """A few stretches side by side, and then the merges that they call for."""
        scene, room = live.scene, self._room(live)
        revision, (due, is_backlog) = scene.changes.revision, await self._stretches(live, room)
        lines = [line for stretch in due for line in stretch.lines]
        payers = payers or scene.payers.of_digest(
            lines, max(scene.opened.prelude, scene.opened.inherited), scene.head
        )
        write = partial(self._write, live, revision, payers)
        await asyncio.gather(
            *(
                write(
                    partial(digest, scene, each, room, day_of),
                    CATCHING_UP if number or is_backlog else "digest",
                )
                for number, each in enumerate(due)
            )
        )
        purpose = "digest"
        while run := digests_to_merge(live.scene, room):
            if not await write(partial(merge, scene, run, room), purpose):
                if live.scene.changes.revision == revision:
                    self._failed.add(live)
                return
            # More than one is due only in a backlog.
            purpose = CATCHING_UP

    async def _stretches(self, live: LiveScene, room: int) -> tuple[list[Stretch], bool]:
        """Those that are due, and whether even the first is part of a backlog."""
        scene = live.scene
        if lines := lines_to_digest(scene, room):
            return stretches(scene, lines, lines[-1].seq, room), False
        if not self._may_fill_gaps(live):
            return [], False
        first, last = scene.story.gaps[-1]
        rows = await live.store.events_between(
            live.id, first - 1, last, kinds_of_lines(), _MOST_EVENTS, latest=True
        )
        is_all = len(rows) < _MOST_EVENTS
        lines = await asyncio.to_thread(lines_of, scene, map(from_record, rows))
        due = stretches(scene, lines, last, room, is_all=is_all)
        # One stretch alone has lost its digest to an edit.
        return due or [Stretch((first if is_all else rows[0].seq) - 1, last, ())], len(due) > 1

    async def _write(
        self, live: LiveScene, revision: int, payers: Sequence[str], work: Work, purpose: str
    ) -> bool:
        """Whether its events were added."""
        try:
            # Notes are bookkeeping, so they take no longer for a scene that thinks hard.
            settings = {**live.scene.settings, "thinking": "off"}
            written = await (await self.writers.at(live.place, live.id, purpose, payers, settings)).fitting(
                work
            )
        except Refusal as failure:
            self._put_off(live, failure)
            return False
        # If the story was revised meanwhile, the digest may hold what is gone.
        return bool(
            await live.append(lambda now: written if now.changes.revision == revision else [], wake=False)
        )

    def _put_off(self, live: LiveScene, failure: Refusal) -> None:
        """The scene can do without: its window moves past lines that no digest covers, and recall finds them."""
        if isinstance(failure, OverBudget) and failure.scope == CATCHING_UP:
            for scene in [scene for scene, (day, _) in self._share_spent.items() if day < today()]:
                del self._share_spent[scene]
            self._share_spent[live.id] = today(), live.scene.changes.revision
        else:
            log.warning("A digest failed: %s", failure)
            self._failed.add(live)

    def _room(self, live: LiveScene) -> int:
        return self.writers.least_room(live.place, live.scene)
