"""The real program, several times over, on a real PostgreSQL."""

import asyncio
import json
import shutil
from contextlib import AsyncExitStack

import pytest

from bot.settings import Settings
from tests.cluster.trials import Trials
from tests.conftest import set_table
from tests.processes.soak import Soak
from tests.released.keep import HERE, contents
from tests.support.standins.serving import eventually
from tests.support.systems import needs_signals
from tests.support.tables.discord import DiscordTable
from tests.support.tables.slack import SlackTable

pytestmark = pytest.mark.slow


@needs_signals
async def test_a_kill_a_database_restart_and_a_freeze_lose_double_and_reorder_nothing(
    model, greenroom, postgres, tmp_path
):
    async with Soak.standing_in(
        model, tmp_path, seed=1, GREENROOM_DATABASE_URL=postgres.new_database()
    ) as soak:
        trials = Trials(soak, greenroom, postgres, failover_seconds=3)
        await trials.begin(scenes_each=4)
        async with soak.stirred(with_faults=False):
            for trial in (trials.kill_one, trials.restart_postgres, trials.freeze_in_turn):
                await trial()
        found = await trials.end()

    assert (found["lost"], found["doubled"], found["out_of_order"]) == (0, 0, 0)
    assert [line for line in trials.logs if "traceback" in line] == []


async def test_a_scene_started_on_sqlite_goes_on_in_postgresql_after_the_copy(
    model, greenroom, postgres, tmp_path
):
    async with DiscordTable(model, tmp_path).standing_in() as table:
        await table.boot()
        thread = await table.play("/debate Tea? rounds:1")
        await thread.say("Ada", "My grandmother swore by oolong.")
        moved = {"GREENROOM_DATABASE_URL": postgres.new_database()}
        early = await greenroom.run("copy-from", str(table.database), **moved)
        assert (early.code, "Stop it first" in early.err) == (2, True)
        await table.shut_down()

        assert (await greenroom.run("copy-from", str(table.database), **moved)).out.startswith("Copied ")
        await greenroom.start("run", **table.variables | moved)
        await eventually(lambda: table.bridge.connected)
        await thread.press("Host", "Continue")
        await eventually(lambda: len(thread.story) == 7)

    assert "oolong" in model.last.text


async def test_the_copy_is_whole_and_never_goes_into_a_database_that_is_in_use(greenroom, postgres, tmp_path):
    source, address = shutil.copy(HERE / "0001.db", tmp_path), postgres.new_database()

    first, second = [
        await greenroom.run("copy-from", source, GREENROOM_DATABASE_URL=address) for _ in range(2)
    ]

    assert (first.code, second.code, "so I copied nothing" in second.err) == (0, 2, True)
    assert await contents(address) == json.loads((HERE / "0001.json").read_text())


async def test_each_shard_hears_only_its_own_servers(model, greenroom, postgres, tmp_path):
    async with DiscordTable(model, tmp_path).standing_in() as table:
        own = (table.guild.id >> 22) % 2
        shared = {
            **table.variables,
            "GREENROOM_DATABASE_URL": postgres.new_database(),
            "GREENROOM_DISCORD_SHARD_COUNT": "2",
        }
        processes = [
            await greenroom.start("run", **shared, GREENROOM_DISCORD_SHARD_IDS=str(shard))
            for shard in (own, 1 - own)
        ]
        lines = [
            json.loads(await asyncio.wait_for(process.stderr.readline(), 60))["message"]
            for process in processes
        ]
        thread = await table.start("/debate Tea? rounds:1")
        await eventually(lambda: "Continue" in thread.last.buttons and thread.story)
        await thread.say("Ada", "Coffee.")
        await eventually(lambda: len(thread.story) == 5)

    assert ["in 1 servers" in lines[0], "in 0 servers" in lines[1]] == [True, True]


async def test_a_mention_that_reaches_two_processes_starts_one_scene(model, postgres, tmp_path):
    async with set_table(SlackTable, model, tmp_path) as table:
        await table.restart(GREENROOM_DATABASE_URL=postgres.new_database())
        async with AsyncExitStack() as second:
            first = table.core
            await table._boot(Settings.of(table.variables), second)
            invention = model.hold()
            table.slack.post(
                table.id_of("Ada"), "C1", f"{table.mention} debate Tea? rounds:1 cast:Kid,a taxi driver"
            )
            await invention.reached()
            await eventually(lambda: not table.slack.unacknowledged)
            invention.release()
            await eventually(lambda: not (first.background.tasks or table.core.background.tasks))

            assert len(await first.store.directory.listing()) == 1
