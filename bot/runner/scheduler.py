"""Waking scenes in one process: a task for each that has work to do, and none for the rest."""

import asyncio
from collections.abc import Callable

from bot.runner.loop import Runner
from bot.scenes.live import LiveScene
from bot.tasks import stop


class Scheduler:
    """Gives each scene that has work a task to run it. `bot.cluster` extends this to several processes."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._tasks: dict[str, asyncio.Task[None]] = {}

    @property
    def is_idle(self) -> bool:
        """Whether this process is running no scene."""
        return not self._tasks

    def serve(self, platform: str) -> None:
        """The platform can now be posted to."""

    def announce(self, live: LiveScene) -> None:
        """The scene's log has changed, which its runner must hear of if it has one."""
        live.notify()

    def wake(self, live: LiveScene) -> None:
        # Whatever blocked the thread may have been put right.
        live.outbox.block(None)
        live.notify()
        if live.id not in self._tasks:
            self._tasks[live.id] = asyncio.create_task(self._run(live), name=f"scene {live.id}")

    def wake_if_due(self, live: LiveScene) -> None:
        if self._runner.is_due(live):
            self.wake(live)

    async def post_opening(self, live: LiveScene) -> None:
        """Return when the scene's first message is posted, or can't be."""
        outbox = live.outbox
        self.wake(live)
        await self.until(live, lambda: outbox.last_message or outbox.blocked or not outbox.pending)

    async def until(self, live: LiveScene, condition: Callable[[], object]) -> None:
        """Wait for something that the scene's runner does, or for the runner to give up."""
        if task := self._tasks.get(live.id):
            task.add_done_callback(lambda _: live.notify())
            # One that is only suspended has not given up.
            await live.until(lambda: condition() or (task.done() and not task.cancelled()))

    async def at_rest(self, scene: str) -> None:
        while task := self._tasks.get(scene):
            await asyncio.wait([task])

    async def suspend(self, *scenes: str) -> None:
        """Stop running the scenes. Each goes on from the same turn when it is next woken."""
        await stop([self._tasks.pop(scene) for scene in scenes if scene in self._tasks], patience=0.2)

    async def close(self) -> None:
        await self.suspend(*self._tasks)

    async def _run(self, live: LiveScene) -> None:
        await self._runner.run(live)
        # It is gone already if it is being suspended.
        if self._tasks.get(live.id) is asyncio.current_task():
            del self._tasks[live.id]
