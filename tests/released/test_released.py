"""A database of each released format opens whole, and its scenes play on. `keep.py` makes them."""

import json
import shutil
import sqlite3
import time
from contextlib import closing

import pytest

from storage.migrations import HEAD
from tests.features.test_erasing import on_disk
from tests.released.keep import HERE, contents
from tests.support.standins.serving import eventually
from tests.support.tables.terminal import TerminalTable, TerminalThread

KEPT = sorted(path.stem for path in HERE.glob("*.db"))


def test_the_current_format_is_kept():
    assert HEAD in KEPT


@pytest.mark.parametrize("version", KEPT)
async def test_a_released_database_opens_whole_and_plays_on(version, model, tmp_path):
    expected = json.loads((HERE / f"{version}.json").read_text())
    debate = next(scene for scene, held in expected["scenes"].items() if held["state"][0] == "debate")
    async with TerminalTable(model, tmp_path).standing_in() as table:
        shutil.copy(HERE / f"{version}.db", table.database)

        assert await contents(table.variables["GREENROOM_DATABASE_URL"]) == expected

        table.keyboards[debate] = None
        await table.boot()
        thread = TerminalThread(table, debate)
        await thread.command("Host", "/scene step")
        await thread.say("Ada", "Remind me what my grandmother swore by?")
        await table.shut_down()

    assert thread.story
    assert "oolong" in model.last.text


async def test_an_upgrade_keeps_the_days_spending_and_extensions(model, tmp_path):
    async with TerminalTable(model, tmp_path).standing_in() as table:
        shutil.copy(HERE / "0001.db", table.database)
        with closing(sqlite3.connect(table.database)) as database, database:
            database.execute("UPDATE calls SET at = ?", [time.time()])
            [(scene,)] = database.execute("UPDATE extensions SET at = ? RETURNING scene", [time.time()])
        table.keyboards[scene] = None
        await table.boot()
        usage = await TerminalThread(table, scene).command("Host", "/usage")
        await table.shut_down()

    assert "of $2 ·" in usage
    assert f"This community: ${61 * 120 * 2e-6:.4f} of $5 · 61 calls" in usage


async def test_an_upgrade_overwrites_what_was_deleted_before_it_in_forks_too(model, tmp_path):
    async with TerminalTable(model, tmp_path).standing_in() as table:
        shutil.copy(HERE / "0002.db", table.database)
        [(scene, seq, author, data)] = table.rows(
            "SELECT scene, seq, author, data FROM events WHERE text LIKE '%oolong.'"
        )
        # A fork, and then a deletion in the original, as format 0002 recorded them.
        columns = "platform, community, channel, indexed, private, created_at, active_at, read_at"
        columns += ", woken, settled, activity"
        table.rows(
            f"INSERT INTO scenes (id, {columns}) SELECT 'fork', {columns} FROM scenes WHERE id = ?", scene
        )
        table.rows(
            "INSERT INTO events SELECT 'fork', seq, at, kind, author, NULL, text, data FROM events WHERE scene = ?",
            scene,
        )
        person = {"person": json.loads(data)["person"]}
        for where, kind, fields in (
            ("fork", "carried", {"how": "fork"}),
            (scene, "amended", {"target": seq}),
        ):
            row = where, time.time(), kind, author, json.dumps(person | fields)
            table.rows("INSERT INTO events VALUES (?, 900, ?, ?, ?, NULL, '', ?)", *row)

        await table.boot()
        await eventually(lambda: b"oolong" not in on_disk(table))
        await table.shut_down()

        held = (await contents(table.variables["GREENROOM_DATABASE_URL"]))["scenes"]
    expected = json.loads((HERE / "0002.json").read_text())["scenes"][scene]["said"]
    assert (
        held[scene]["said"] == held["fork"]["said"] == [line for line in expected if "oolong" not in line[1]]
    )


@pytest.mark.parametrize("version", KEPT)
async def test_a_released_scene_of_every_mode_can_be_undone_and_played_on(version, model, tmp_path):
    scenes = json.loads((HERE / f"{version}.json").read_text())["scenes"]
    async with TerminalTable(model, tmp_path).standing_in() as table:
        shutil.copy(HERE / f"{version}.db", table.database)
        table.keyboards.update(dict.fromkeys(scenes))
        await table.boot()
        for scene, held in scenes.items():
            thread = TerminalThread(table, scene)
            assert ("Fight, round" in await thread.command("Host", "/scene status")) == (
                held["state"][0] == "dnd"
            )
            await thread.command("Host", "/scene undo")
            assert any("undid the last exchange" in notice for notice in thread.notices)
            await thread.command("Host", "/scene resume")
            await thread.say("Host", "And then?")
        await table.shut_down()

        now = (await contents(table.variables["GREENROOM_DATABASE_URL"]))["scenes"]
    for scene, held in scenes.items():
        assert {"spoke", "said", "ended"} & set(now[scene]["events"][len(held["events"]) :])
        assert now[scene]["said"][:1] == held["said"][:1]


@pytest.mark.parametrize("file", sorted((HERE / "exports-1").iterdir()), ids=lambda file: file.stem)
async def test_a_released_export_imports_with_all_that_was_said(terminal, file):
    """0.2.0 made these from 0002.db."""
    scenes = json.loads((HERE / "0002.json").read_text())["scenes"].values()
    held = next(held for held in scenes if held["state"][0] == file.stem)

    thread = await terminal.play(f'/scene import file:"{file}"')

    now = (await contents(terminal.variables["GREENROOM_DATABASE_URL"]))["scenes"][thread.scene]
    assert [text for _, text in now["said"]][: len(held["said"])] == [text for _, text in held["said"]]
