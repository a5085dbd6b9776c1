"""The real program as its operator meets it: doctor, logs, health, signals and a second copy."""

import asyncio
import json
import logging
import shutil
import sqlite3
from contextlib import closing

import aiohttp
import discord as discord_py
import pytest

from bot.logs import Redacting
from bot.settings import Settings
from tests.processes.soak import Soak
from tests.released.keep import HERE, contents
from tests.support.standins.model import Fails, Held
from tests.support.standins.serving import eventually, free_port
from tests.support.systems import PRIVATE_MODE, TERMINATED, mode_of


@pytest.fixture
async def both(model, tmp_path):
    async with Soak.standing_in(model, tmp_path, seed=1) as soak:
        model.responder = lambda _: None
        yield soak


@pytest.mark.slow
async def test_doctor_names_each_problem_with_its_fix(both, greenroom, model):
    healthy = await greenroom.run("doctor", **both.variables)
    assert (healthy.code, "PROBLEM" in healthy.out) == (0, False), healthy
    assert "discord.com/oauth2/authorize" in healthy.out
    assert "The model mock:small answers." in healthy.out

    model.will(Fails(401))
    both.discord.bridge.message_content_allowed = False
    both.discord.grant(
        discord_py.Permissions(
            view_channel=True,
            send_messages=True,
            embed_links=True,
            attach_files=True,
            read_message_history=True,
            create_public_threads=True,
        )
    )
    both.slack.slack.scopes.remove("files:read")
    sick = await greenroom.run("doctor", **both.variables, GREENROOM_DAILY_BUGDET="1")

    problems = [line.removeprefix("PROBLEM ") for line in sick.out.splitlines() if line.startswith("PROBLEM")]
    assert sick.code == 1
    assert [problem.partition(", or open")[0] for problem in problems] == [
        "GREENROOM_DAILY_BUGDET is no setting. Did you mean GREENROOM_DAILY_BUDGET?",
        "The key for mock was refused: check MOCK_API_KEY.",
        "Switch on Message Content Intent on your Discord app's Bot page.",
        "In Test Guild, give the bot's role Manage Webhooks and Send Messages in Threads",
        "The Slack app lacks files:read. Paste greenroom slack-manifest into its settings, and install it again.",
    ]
    assert not both.connected


async def test_a_served_bot_is_alone_reports_its_health_logs_no_secret_and_stops_on_sigterm(
    both, greenroom, model
):
    port = free_port()
    variables = {**both.variables, "MOCK_API_KEY": "sk-very-secret", "GREENROOM_HEALTH_PORT": str(port)}
    process = await greenroom.start("run", **variables)
    await eventually(lambda: both.connected)
    model.will(Fails(400, {"message": "Bad key sk-very-secret"}))
    thread = await both.discord.start("/debate Zanzibar?")
    await eventually(lambda: "Retry" in thread.last.buttons)
    model.will(draft := Held())
    await thread.press("Host", "Retry")
    await draft.reached()

    second = await greenroom.run("run", **variables)
    assert (second.code, second.err) == (
        2,
        "Another Greenroom is serving Discord from this database. Stop it first.\n",
    )

    async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as session:
        answer = await session.get("/health")
        assert (answer.status, await answer.json()) == (
            200,
            {"discord": True, "slack": True, "database": True},
        )
        both.discord.bridge.lose_sessions()
        async with asyncio.timeout(30):
            while (await session.get("/health")).status != 503:  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    process.terminate()
    _, log = await asyncio.wait_for(process.communicate(), 30)
    lines = [json.loads(line) for line in log.splitlines()]
    [failure] = [line for line in lines if "mock:small failed" in line["message"]]
    assert process.returncode == TERMINATED
    assert ("Bad key [key]" in failure["message"], len(failure["scene"]), failure["level"]) == (
        True,
        10,
        "WARNING",
    )
    assert not any(word in log for word in (b"very-secret", b"Zanzibar", b"discord-token", b"xoxb-"))


async def test_a_bot_that_has_few_logins_left_waits_before_it_uses_one(both, greenroom):
    both.discord.bridge.logins_left = 120
    process = await greenroom.start("run", **both.discord.variables)

    line = json.loads(await asyncio.wait_for(process.stderr.readline(), 30))

    assert line["message"] == "Only 120 of today's Discord logins are left, so this one waits 180 seconds"
    assert not both.discord.bridge.connected


@pytest.mark.slow
async def test_two_terminals_cannot_play_one_scene(greenroom, model):
    first = await greenroom.start("play", "/debate Tea? rounds:1", "--json")
    while "Continue" not in (post := json.loads(await first.stdout.readline()))["text"]:
        pass

    second = await greenroom.run("play", "--scene", post["scene"])

    assert (second.code, "open in another terminal" in second.err) == (2, True)


def test_no_secret_survives_in_a_message_or_a_traceback():
    settings = Settings.of(
        {"GREENROOM_DATABASE_URL": "postgresql://me:p%40ssword@db/x", "ODD_API_KEY": "k3y-k3y"}
    )
    leaks = "p%40ssword k3y-k3y /api/webhooks/12/hOOk-t0ken /interactions/3/aW50ZXJ/callback xoxb-1-abc ?ticket=t1ck"
    record = logging.makeLogRecord({"msg": leaks, "exc_info": (ValueError, ValueError(leaks), None)})

    for structured in (True, False):
        line = Redacting(settings.secrets, structured=structured).format(record)
        assert line.count("[hidden]") == 12
        assert not any(word in line for word in ("ssword", "k3y", "t0ken", "aW50", "abc", "t1ck"))


async def test_a_backup_is_whole_private_and_unmigrated_and_replaces_nothing(greenroom, tmp_path):
    old = {"GREENROOM_DATABASE_URL": f"sqlite:///{shutil.copy(HERE / '0001.db', tmp_path)}"}
    backup = tmp_path / "it's a backup.db"

    first, second = [await greenroom.run("backup", backup.name, **old) for _ in range(2)]
    of_nothing = await greenroom.run("backup", "empty.db")

    assert (first.code, "File exists" in second.err, "is empty" in of_nothing.err) == (0, True, True)
    assert mode_of(backup) == PRIVATE_MODE
    with closing(sqlite3.connect(backup)) as saved:
        assert saved.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
    assert await contents(f"sqlite:///{backup}") == json.loads((HERE / "0001.json").read_text())
