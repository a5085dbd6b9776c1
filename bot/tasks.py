"""Work that nobody waits for."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

_MANY_EVENTS = 200


class Background:
    """A set of tasks that nobody awaits, which are stopped together."""

    def __init__(self) -> None:
        self.tasks: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[Any]:
        task = asyncio.create_task(work)
        self.tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    async def close(self) -> None:
        await stop(self.tasks, patience=3)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self.tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("Background work failed", exc_info=error)


async def stop(tasks: Iterable[asyncio.Task[Any]], patience: float) -> None:
    """Cancel until it takes: a task group drops its cancellation if one of its tasks fails at that moment."""
    running = set(tasks)
    while running:
        for task in running:
            task.cancel()
        _, running = await asyncio.wait(running, timeout=patience)


def uninterrupted(work: Coroutine[Any, Any, T]) -> asyncio.Future[T]:
    """It runs to its end even if its caller is cancelled, and then nobody hears how it went."""
    task = asyncio.create_task(work)
    task.add_done_callback(lambda _: task.cancelled() or task.exception())
    return asyncio.shield(task)


async def off_the_loop(work: Callable[[], T], events: int) -> T:
    """Unless there are too few events to be worth a thread."""
    return await asyncio.to_thread(work) if events > _MANY_EVENTS else work()
