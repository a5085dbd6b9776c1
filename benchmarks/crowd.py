"""The real program with 1,000 live scenes, a turn every ten seconds each, through each platform's real library."""

import asyncio
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.contenders.greenroom import variables
from benchmarks.measuring import cpu_seconds, megabytes, p99, report
from benchmarks.paced_model import PacedModel
from tests.processes.program import Greenroom
from tests.support.standins.model import ScriptedModel
from tests.support.standins.serving import eventually
from tests.support.tables.discord import DiscordTable
from tests.support.tables.slack import SlackTable
from tests.support.tables.table import Table

_SCENES, _CHANNELS, _PACE, _SECONDS = 1000, 100, 10, 120


class DiscordCrowd:
    table = DiscordTable

    def __init__(self, table: DiscordTable) -> None:
        self._table, self._host = table, table.member("Host")
        self._channels = [table.guild.create_text_channel(f"room{number}") for number in range(_CHANNELS)]
        self.is_connected = lambda: table.bridge.connected

    async def command(self, number: int, name: str, **options: object) -> None:
        """Return when it is acknowledged."""
        self._table.bridge.requests.clear()
        result = await self._host.slash(self._channels[number % _CHANNELS], name, **options)
        await eventually(lambda: result.acknowledged)


class SlackCrowd:
    table = SlackTable

    def __init__(self, table: SlackTable) -> None:
        self._slack, self._host = table.slack, table.id_of("Host")
        self._slack.channels |= {f"C{number}": self._slack.channels["C1"] for number in range(_CHANNELS)}
        self.is_connected = lambda: table.slack.connected

    async def command(self, number: int, name: str, **options: object) -> None:
        self._slack.calls.clear()
        typed = " ".join([name, *(f"{option}:{value}" for option, value in options.items())])
        sent = self._slack.slash(self._host, f"C{number % _CHANNELS}", "/greenroom", typed)
        await eventually(lambda: sent["envelope_id"] in self._slack.acknowledged)


async def crowd(model: PacedModel) -> None:
    for kind in (DiscordCrowd, SlackCrowd):
        with TemporaryDirectory() as temporary:
            async with (
                ScriptedModel().serving() as unused,
                kind.table(unused, folder := Path(temporary)).standing_in() as table,
            ):
                people = kind(table)
                program = Greenroom(
                    folder, {**table.variables, **variables(model.url(200, 20), folder, _PACE)}
                )
                try:
                    await _measure(table, people, (await program.start("run")).pid)
                finally:
                    await program.kill()


async def _measure(table: Table, people: DiscordCrowd | SlackCrowd, process: int) -> None:
    def turns() -> int:
        return table.rows("SELECT count(*) FROM posts")[0][0]

    await eventually(people.is_connected)
    await asyncio.sleep(2)
    for number in range(_SCENES):
        await people.command(number, "debate", topic="Cars?", rounds=100)
        await asyncio.sleep(0.02)
    await asyncio.sleep(_PACE)
    began, cpu, posted, waits = time.time(), cpu_seconds(process), turns(), []
    while time.time() - began < _SECONDS:
        asked = time.time()
        await people.command(len(waits), ("scene status", "usage", "summary")[len(waits) % 3])
        waits.append(1000 * (time.time() - asked))
        await asyncio.sleep(0.2)
    seconds = time.time() - began
    report(
        f"{_SCENES:,} live scenes on {table.name.title()}",
        f"{(turns() - posted) / seconds:.0f} posts a second on {(cpu_seconds(process) - cpu) / seconds:.0%} of a core, "
        f"{megabytes('VmHWM', process):.0f} MB; {len(waits)} commands acknowledged in {p99(waits):.0f} ms at p99",
    )
