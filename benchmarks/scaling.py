"""Turns a second on PostgreSQL with one worker and with two, and the database's work for each turn.

`python -m benchmarks.scaling`. The model answers at once, and the platform confirms at once.
"""

import asyncio
import sys
import time
from contextlib import suppress
from pathlib import Path

import psycopg
import uvloop

from benchmarks.contenders.greenroom import Nowhere, Stage, variables
from benchmarks.measuring import cpu_seconds, report
from benchmarks.paced_model import PacedModel, paced_model
from bot.app.garbage_collector import calm_garbage_collector
from bot.app.wiring import assemble
from bot.settings import Settings
from tests.support.standins.postgres import running_postgres

_SCENES, _SECONDS = 200, 30
_COUNTS = """
SELECT (SELECT count(*) FROM events WHERE kind = 'spoke'), xact_commit, tup_inserted + tup_updated + tup_deleted,
       pg_current_wal_lsn() - '0/0' FROM pg_stat_database WHERE datname = current_database()
"""


def _settings(url: str, address: str) -> Settings:
    return Settings.of({**variables(url, Path()), "GREENROOM_DATABASE_URL": address})


async def _work(url: str, address: str) -> None:
    async with assemble(_settings(url, address), [platform := Nowhere(noting=False)]) as core:
        calm_garbage_collector()
        core.scheduler.serve(platform.name)
        await asyncio.Event().wait()


async def _measure(model: PacedModel, address: str, count: int) -> None:
    arguments = (sys.executable, "-m", "benchmarks.scaling", model.url(), address)
    workers = [await asyncio.create_subprocess_exec(*arguments) for _ in range(count)]
    try:
        async with (
            assemble(_settings(model.url(), address), [platform := Nowhere(noting=False)]) as core,
            await psycopg.AsyncConnection.connect(address, autocommit=True) as database,
        ):

            async def counts() -> list[float]:
                backends = await (await database.execute("SELECT pid FROM pg_stat_activity")).fetchall()
                row = await (await database.execute(_COUNTS)).fetchone()
                spent = (
                    sum(map(_cpu, pids)) for pids in ([w.pid for w in workers], [pid for (pid,) in backends])
                )
                return [time.time(), *map(float, row), *spent]

            await asyncio.sleep(4)
            # This process takes no job and defers none, so the workers' sweeps find its scenes.
            cast = "Contrarian,Peacemaker,Scientist,Poet,Kid"
            await asyncio.gather(*(Stage(core, platform).debate(100, cast) for _ in range(_SCENES)))
            await asyncio.sleep(5)
            before = await counts()
            await asyncio.sleep(_SECONDS)
            seconds, turns, commits, rows, wal, ours, theirs = (
                b - a for a, b in zip(before, await counts(), strict=True)
            )
    finally:
        for worker in workers:
            worker.kill()
            await worker.wait()
    report(
        f"{count} working",
        f"{turns / seconds:.0f} turns a second; a turn: {1000 * ours / turns:.2f} ms of their CPU, "
        f"{1000 * theirs / turns:.2f} of PostgreSQL's, {commits / turns:.2f} transactions, "
        f"{rows / turns:.1f} rows written, {wal / turns / 1000:.1f} kB of WAL",
    )


def _cpu(process: int) -> float:
    with suppress(OSError):
        return cpu_seconds(process)
    return 0


async def main() -> None:
    with running_postgres(durable=True) as postgres:
        async with paced_model() as model:
            for count in (1, 2):
                await _measure(model, postgres.new_database(), count)


if __name__ == "__main__":
    uvloop.run(_work(*sys.argv[1:]) if sys.argv[1:] else main())
