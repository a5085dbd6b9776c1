"""Format 0002 kept the words of deleted messages. The upgrade overwrites those, and nothing else."""

import json
import time

from tests.features.test_deleting_messages import as_format_4, stored
from tests.features.test_erasing import ids_that_never_spell_the_marker  # noqa: F401

SHORT = "/debate Tea? rounds:1"


def as_format_2(table):
    as_format_4(table)
    for statement in (
        "DROP INDEX events_by_source",
        "DROP INDEX events_by_copy_of",
        "ALTER TABLE events DROP COLUMN copy_of",
        "DROP TABLE scrubs_due",
        "DROP TABLE community_settings",
        "UPDATE alembic_version SET version_num = '0002'",
    ):
        table.rows(statement)


def deleted_as_in_format_2(table, word):
    [(scene, seq, author, data)] = table.rows(
        "SELECT scene, seq, author, data FROM events WHERE text LIKE ? AND source IS NOT NULL AND kind = 'said'",
        f"%{word}%",
    )
    fields = json.dumps({"person": json.loads(data)["person"], "target": seq})
    table.rows(
        "INSERT INTO events (scene, seq, at, kind, author, text, data) VALUES (?, 900, ?, 'amended', ?, '', ?)",
        scene,
        time.time(),
        author,
        fields,
    )


async def test_an_upgrade_keeps_a_hosts_topic_that_a_deleted_message_began_with(discord):
    thread = await discord.play("/debate Tea paused:yes")
    await thread.say("Ada", "Tea is zqxawful.")
    await discord.shut_down()
    deleted_as_in_format_2(discord, "zqx")
    as_format_2(discord)
    await discord.boot()
    assert discord.rows("SELECT text FROM events WHERE kind = 'opened'") == [("Tea",)]


async def test_an_upgrade_erases_a_world_that_repeats_a_deleted_message(discord):
    discord.model.responder = lambda request: (
        "A land of zqxtowers." if "Describe that world" in request.text else None
    )
    world = await discord.play("/worldbuild A city rounds:1 paused:yes")
    await world.say("Ada", "It has zqxtowers.")
    await world.press("Host", "Continue")
    await discord.shut_down()
    deleted_as_in_format_2(discord, "zqx")
    as_format_2(discord)
    await discord.boot()
    assert stored(discord) == []


async def test_the_upgrade_runs_on_postgres(cluster):
    thread = await cluster.play(SHORT)
    await thread.say("Ada", "I live in zqxroad.")
    await thread.command("Bob", "/scene fork")
    await cluster.rest()
    deleted_as_in_format_2(cluster, "zqx")
    as_format_2(cluster)
    await cluster.restart()
    assert cluster.rows("SELECT kind FROM events WHERE text LIKE ?", "%zqx%") == []
