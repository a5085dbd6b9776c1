"""Running a scene until it is at rest."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from bot.logs import current_scene
from bot.runner.database_outage import DatabaseOutage
from bot.scenes.live import Deleted, LiveScene
from personas.actions.controls import stall
from storage.errors import Conflict, StorageError

log = logging.getLogger(__name__)

_BUG = "Something went wrong inside Greenroom; the operator's log has the details."


class Chore(Protocol):
    """One kind of work. The kinds run side by side, each one piece at a time."""

    def is_due(self, live: LiveScene) -> bool: ...

    async def do(self, live: LiveScene) -> None: ...


class Runner:
    """The loop that does a scene's chores until none is due."""

    def __init__(self, chores: Sequence[Chore]) -> None:
        self._chores = chores

    def is_due(self, live: LiveScene) -> bool:
        return any(chore.is_due(live) for chore in self._chores)

    async def run(self, live: LiveScene) -> None:
        """Return when there is nothing left to do, the scene is deleted or taken over, or a bug has struck twice."""
        current_scene.set(live.id)
        outage, bugs, is_ours = DatabaseOutage(live), 0, True
        while is_ours and bugs < 2:
            try:
                if bugs:
                    await live.append(lambda scene: stall(scene, _BUG), wake=False)
                await self._work(live)
                return
            except* (Deleted, Conflict):
                # Another process has written in our place.
                is_ours = False
            except* StorageError as errors:
                await outage.wait(errors.exceptions[0])
            except* Exception:
                log.exception("The scene hit a bug")
                bugs += 1
        if is_ours:
            with suppress(StorageError):
                await live.store.settle(live.id, live.scene.head, "paused", live.scene.active_at)

    async def _work(self, live: LiveScene) -> None:
        while True:
            async with asyncio.TaskGroup() as group:
                busy: set[Chore] = set()
                while True:
                    for chore in self._chores:
                        if chore not in busy and chore.is_due(live):
                            busy.add(chore)
                            group.create_task(_see_to(chore, live, busy))
                    if not busy:
                        break
                    await live.changed()
            head = live.scene.head
            await live.store.settle(live.id, head, live.scene.status.activity, live.scene.active_at)
            if live.scene.head == head and not self.is_due(live):
                return


async def _see_to(chore: Chore, live: LiveScene, busy: set[Chore]) -> None:
    while chore.is_due(live):
        await chore.do(live)
    busy.remove(chore)
    live.notify()
