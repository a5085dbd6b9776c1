"""What a long scene, or a full database, costs beside a short or an empty one."""

import asyncio
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.contenders.greenroom import Stage, stage, variables
from benchmarks.measuring import megabytes, report
from benchmarks.paced_model import PacedModel
from tests.processes.program import Greenroom
from tests.support.standins.model import ScriptedModel
from tests.support.standins.serving import eventually
from tests.support.tables.slack import SlackTable

_RESTING = 100_000
_YEAR = 365 * 24 * 3600


async def _played(bench: Stage, hundreds: int) -> str:
    await bench.at_rest(scene := await bench.debate(rounds=50, cast="Contrarian,Peacemaker"))
    for _ in range(hundreds - 1):
        await bench.command("scene resume", scene)
        await bench.at_rest(scene)
    return scene


async def length(model: PacedModel) -> None:
    early, late = [], []
    with TemporaryDirectory() as folder:
        async with stage(model.url(), Path(folder)) as bench:
            long = await _played(bench, 49)
            # In alternation, so that both see the same machine: turns 101 to 200, and about 5,000.
            for _ in range(7):
                short = await _played(bench, 1)
                for scene, costs in ((short, early), (long, late)):
                    began = time.process_time()
                    await bench.command("scene resume", scene)
                    await bench.at_rest(scene)
                    costs.append(10 * (time.process_time() - began))
            first, last = median(early), median(late)
            report(
                "CPU of turn 5,000 against turn 100",
                f"{last:.2f} ms against {first:.2f} ({last / first:.2f}×)",
            )

            scenes = await _played(bench, 1), await _played(bench, 100)
        wakes = [[await _wake(model, Path(folder), scene) for scene in scenes] for _ in range(7)]
    first, last = (1000 * median(each) for each in zip(*wakes, strict=True))
    report("Waking 10,000 turns against 100", f"{last:.1f} ms against {first:.1f} ({last / first:.2f}×)")


async def _wake(model: PacedModel, folder: Path, scene: str) -> float:
    """From a command, with nothing of the scene in memory, to its next post."""
    async with stage(model.url(), folder) as bench:
        began = time.time()
        await bench.command("scene step", scene)
        await bench.at_rest(scene)
    return bench.platform.noted[0][0] - began


async def stored(model: PacedModel) -> None:
    with TemporaryDirectory() as empty, TemporaryDirectory() as full:
        for folder in (empty, full):
            async with stage(model.url(), Path(folder)) as bench:
                await bench.at_rest(await bench.debate(rounds=1))
        _fill(Path(full) / "greenroom.db")
        runs = [[await _start(model, Path(folder)) for folder in (empty, full)] for _ in range(5)]
    (seconds, memory), (full_seconds, full_memory) = (
        map(median, zip(*each, strict=True)) for each in zip(*runs, strict=True)
    )
    report(
        f"Start-up and memory with {_RESTING:,} resting scenes",
        f"{full_seconds:.2f} s against {seconds:.2f} ({full_seconds / seconds:.2f}×); "
        f"{full_memory:.0f} MB against {memory:.0f} ({full_memory / memory:.2f}×)",
    )


def _fill(path: Path) -> None:
    """Copies of its one scene, on Slack, last active at times spread over a year."""
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(f"""
            CREATE TEMP TABLE numbers AS WITH RECURSIVE n(i) AS
                (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {_RESTING}) SELECT i FROM n;
            INSERT INTO events SELECT 'copy' || i, seq, at, kind, author, source, text, data, copy_of
                FROM numbers, events;
            INSERT INTO posts SELECT 'copy' || i, seq, part, message FROM numbers, posts;
            INSERT INTO scenes (id, platform, community, channel, thread, private, created_at, active_at, read_at,
                                woken, settled, activity, erasures)
                SELECT 'copy' || i, 'slack', 'T1', 'C1', i || '.000001', 0, created_at,
                       active_at - i * {_YEAR / _RESTING}, read_at, woken, settled, activity, 0 FROM numbers, scenes;
        """)


async def _start(model: PacedModel, folder: Path) -> tuple[float, float]:
    """Seconds until a command is answered, and the peak memory once recent threads have been read back."""
    async with ScriptedModel().serving() as unused, SlackTable(unused, folder).standing_in() as table:
        slack, program = (
            table.slack,
            Greenroom(folder, {**table.slack.variables, **variables(model.url(), folder)}),
        )
        began = time.time()
        process = await program.start("run")
        try:
            await eventually(lambda: slack.connected)
            slack.slash(table.id_of("Ada"), "C1", "/greenroom", "usage")
            await eventually(lambda: slack.ephemerals)
            seconds = time.time() - began
            while slack.calls:
                slack.calls.clear()
                await asyncio.sleep(0.5)
            return seconds, megabytes("VmHWM", process.pid)
        finally:
            await program.kill()
