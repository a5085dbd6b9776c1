"""One platform's scenes as procrastinate jobs, each with its scene as lock and queueing lock."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import psycopg
from procrastinate import App, JobContext, PsycopgConnector
from procrastinate.exceptions import AlreadyEnqueued, ProcrastinateException
from procrastinate.jobs import Status
from procrastinate.manager import JobManager
from procrastinate.schema import SchemaManager

from storage.dialects import POSTGRES_TIMEOUTS
from storage.errors import StorageError
from storage.store import Store

log = logging.getLogger(__name__)

# What one process can carry on one core, with room to spare.
MOST_SCENES = 1000
_OUTAGES = (ProcrastinateException, psycopg.Error, StorageError)
_RETRY_SECONDS = 1


class _Lost(StorageError):
    """This worker's hold on its jobs can no longer be trusted."""


class Jobs:
    """The job queue in PostgreSQL through which processes share scenes."""

    def __init__(
        self,
        address: str,
        store: Store,
        platform: str,
        failover_seconds: float,
        run: Callable[[str], Awaitable[None]],
        heard: Callable[[str], None],
    ) -> None:
        """`run` plays a scene until it rests, and `heard` is told of each scene that some process has changed."""
        self._address, self._store, self._platform = address, store, platform
        self._failover, self._run, self._heard = failover_seconds, run, heard
        self._channel = f"greenroom_{platform}"
        self._running: set[int] = set()
        # They log every job and connection that an outage touches. We say it once.
        for library in ("procrastinate", "psycopg.pool"):
            logging.getLogger(library).setLevel(logging.CRITICAL)
        self._connector = PsycopgConnector(
            conninfo=address,
            kwargs=POSTGRES_TIMEOUTS,
            configure=_autocommit,
            min_size=1,
            max_size=4,
            timeout=3,
        )
        self._app = App(connector=self._connector)
        self._app.job_manager = self._manager = _Manager(self._connector)
        self._task = self._app.task(name="scene", queue=platform, pass_context=True)(self._job)

    async def announce(self, scene: str) -> None:
        with suppress(*_OUTAGES):
            await self._connector.execute_query_async(
                "SELECT pg_notify(%(channel)s, %(scene)s)", channel=self._channel, scene=scene
            )

    async def defer(self, scene: str) -> None:
        """It may fail. The append that called for it has marked the scene as awake, and `_sweep` looks for those."""
        with suppress(AlreadyEnqueued, *_OUTAGES):
            await self._task.configure(lock=scene, queueing_lock=scene).defer_async(scene=scene)

    async def serve(self) -> None:
        """For ever. After any trouble, give up every job and begin again as a new worker."""
        while True:
            try:
                await self._install()
                await self._app.open_async()
                async with asyncio.TaskGroup() as group:
                    self._manager.has_failed = False
                    for work in (self._work, self._listen, self._sweep):
                        group.create_task(work())
            except* _OUTAGES as errors:
                cause = str(errors.exceptions[0]).partition("\n")[0]
                log.warning(
                    "This process gives up its scenes on %s, and will ask for work again: %s",
                    self._platform,
                    cause,
                )
            finally:
                await self._app.close_async()
            await asyncio.sleep(_RETRY_SECONDS)

    async def _job(self, context: JobContext, scene: str) -> None:
        assert context.job.id is not None
        self._running.add(context.job.id)
        try:
            await self._run(scene)
        finally:
            self._running.discard(context.job.id)

    async def _work(self) -> None:
        await self._app.run_worker_async(
            queues=[self._platform],
            concurrency=MOST_SCENES,
            delete_jobs="always",
            # A job that waited for its scene's lock is announced by nothing.
            fetch_job_polling_interval=0.25,
            update_heartbeat_interval=self._failover / 6,
            stalled_worker_timeout=self._failover,
            shutdown_graceful_timeout=0,
            install_signal_handlers=False,
        )
        raise _Lost("the worker stopped")

    async def _listen(self) -> None:
        async with await self._connect() as connection:
            await connection.execute(f"LISTEN {self._channel}")
            async for notification in connection.notifies():
                self._heard(notification.payload)

    async def _sweep(self) -> None:
        while True:
            for job in await self._manager.get_stalled_jobs(
                queue=self._platform, seconds_since_heartbeat=self._failover
            ):
                # Replaced, not retried: a worker that was only frozen could end a retried job, and free its lock.
                with suppress(ProcrastinateException):
                    await self._manager.finish_job_by_id_async(job.id or 0, Status.ABORTED, delete_job=True)
                await self.defer(str(job.lock))
            ours, awake = set(self._running), await self._store.directory.awake_on(self._platform)
            jobs = list(await self._manager.list_jobs_async(queue=self._platform))
            if self._manager.has_failed or (ours & self._running) - {job.id for job in jobs}:
                raise _Lost("its jobs were taken over")
            for scene in set(awake) - {job.lock for job in jobs}:
                await self.defer(scene)
            await asyncio.sleep(self._failover / 6)

    async def _install(self) -> None:
        async with await self._connect() as connection, connection.transaction():
            await connection.execute("SELECT pg_advisory_xact_lock(hashtext('procrastinate'))")
            if await (await connection.execute("SELECT to_regclass('procrastinate_jobs')")).fetchone() == (
                None,
            ):
                await connection.execute(SchemaManager.get_schema())

    def _connect(self) -> Awaitable[psycopg.AsyncConnection[Any]]:
        return psycopg.AsyncConnection.connect(self._address, autocommit=True, **POSTGRES_TIMEOUTS)


async def _autocommit(connection: psycopg.AsyncConnection[Any]) -> None:
    """So that a process that freezes can't be holding a job's row."""
    await connection.set_autocommit(True)


class _Manager(JobManager):
    """A job that can't be marked as done would keep its scene locked for as long as its worker lives."""

    has_failed = False

    async def finish_job(self, *arguments: Any, **options: Any) -> None:
        try:
            await super().finish_job(*arguments, **options)
        except _OUTAGES:
            self.has_failed = True
