"""Waking scenes across processes: any may append to a scene, and the one that gets its job runs it."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from bot.cluster.jobs import Jobs
from bot.cluster.latecomers import withdraw_late_post
from bot.runner.loop import Runner
from bot.runner.scheduler import Scheduler
from bot.scenes.live import Deleted, LiveScene
from bot.scenes.registry import Scenes
from bot.settings import Settings
from bot.tasks import Background
from storage.errors import StorageError
from storage.store import Store

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1


class JobScheduler(Scheduler):
    """A scheduler that runs each scene in whichever process takes its job."""

    def __init__(
        self,
        runner: Runner,
        store: Store,
        scenes: Scenes,
        is_served: Callable[[LiveScene], Awaitable[bool]],
        platforms: Iterable[str],
        settings: Settings,
    ) -> None:
        super().__init__(runner)
        self._store, self._scenes, self._is_served = store, scenes, is_served
        self._jobs = {
            name: Jobs(store.address, store, name, settings.failover_seconds, self._run_job, self._heard)
            for name in platforms
        }
        self._serving: set[str] = set()
        self._workers, self._background = Background(), Background()

    def serve(self, platform: str) -> None:
        if platform not in self._serving:
            self._serving.add(platform)
            self._workers.start(self._jobs[platform].serve())

    def announce(self, live: LiveScene) -> None:
        super().announce(live)
        self._background.start(self._jobs[live.place.platform].announce(live.id))

    def wake(self, live: LiveScene) -> None:
        if live.id in self._tasks:
            super().wake(live)
        else:
            live.outbox.block(None)
            self.announce(live)
            self._background.start(self._jobs[live.place.platform].defer(live.id))

    async def until(self, live: LiveScene, condition: Callable[[], object]) -> None:
        # Somebody waits on a runner too seldom to announce every turn to every process.
        while not condition():
            await asyncio.wait([live.changed()], timeout=_POLL_SECONDS)
            with suppress(StorageError):
                await live.refresh()

    async def at_rest(self, scene: str) -> None:
        while (record := await self._store.record(scene)) and record.woken > record.settled:  # noqa: ASYNC110
            await asyncio.sleep(_POLL_SECONDS)

    async def close(self) -> None:
        await self._workers.close()
        await super().close()
        await self._background.close()

    def _heard(self, scene: str) -> None:
        if scene in self._tasks:
            self._background.start(self._take_in(scene))

    async def _take_in(self, scene: str) -> None:
        # If this fails, the runner's next append meets the change.
        with suppress(StorageError):
            if await self._scenes.open(scene) is None:
                await self.suspend(scene)

    async def _run_job(self, scene: str) -> None:
        # The sweep will give the scene another job.
        with suppress(StorageError, Deleted):
            try:
                live = await self._scenes.open_if_readable(scene)
            except StorageError:
                raise
            except Exception:
                log.exception("The scene %s can't be loaded", scene)
                live = None
            if live and await self._is_served(live):
                await self._run_here(live)
            else:
                await self._store.set_aside(scene)

    async def _run_here(self, live: LiveScene) -> None:
        # A runner that ends in good order leaves some other activity.
        was_cut_short = await self._store.mark_playing(live.id) or bool(live.scene.status.trouble)
        # It may have been loaded while the last runner was still posting.
        await live.refresh()
        live.is_run_here = True
        live.outbox.take_over(was_cut_short=was_cut_short)
        try:
            super().wake(live)
            await super().at_rest(live.id)
        finally:
            await self.suspend(live.id)
            live.is_run_here, outbox = False, live.outbox
            if outbox.unsure and outbox.pending and not outbox.blocked:
                self._background.start(
                    withdraw_late_post(live, live.place, outbox.pending[0], outbox.last_message)
                )
