"""Each mode in the installed program, with no setting but a key and the stand-ins' addresses."""

import asyncio
import json
from typing import NamedTuple

import pytest

from personas.modes import MODES
from tests.support.standins.serving import eventually
from tests.support.systems import TERMINATED
from tests.support.tables.discord import DiscordTable
from tests.support.tables.slack import SlackTable


class Game(NamedTuple):
    start: str
    # The notice with which it ends or rests, and the command that plays it once more.
    last: str
    again: str


GAMES = {
    "debate": Game("/debate Tea? rounds:1", "Press Continue", "/scene resume"),
    "chat": Game("/chat Good morning. rounds:1", "Press Continue", "/scene resume"),
    "council": Game("/council A bridge? rounds:1", "Agreement: every seat", "/scene restart"),
    "worldbuild": Game("/worldbuild A drowned city rounds:1", "The world is built", "/scene restart"),
    "dnd": Game("/dnd start The lost bell role:watch rounds:1", "Press Continue", "/scene resume"),
    "island": Game("/island seed:4242 steps:6", "in 6 steps", "/scene restart"),
}


@pytest.fixture
def greenroom(greenroom, model):
    for name in model.variables:
        del greenroom.variables[name]
    greenroom.variables |= {"OPENAI_API_KEY": "k", "OPENAI_BASE_URL": f"{model.url}/v1"}
    return greenroom


def test_no_mode_is_left_out():
    assert GAMES.keys() == MODES.keys()


@pytest.mark.parametrize("game", GAMES.values(), ids=GAMES)
@pytest.mark.slow
async def test_piped_it_plays_to_its_end_and_again_after_a_restart(greenroom, game):
    def posts_of(finished):
        assert (finished.code, finished.err) == (0, "")
        posts = [json.loads(line) for line in finished.out.splitlines()]
        assert game.last in [post["text"] for post in posts if post["kind"] == "notice"][-1]
        assert "speech" in [post["kind"] for post in posts]
        return posts

    first, *_ = posts_of(await greenroom.run("play", "--json", typed=game.start))
    posts_of(await greenroom.run("play", "--json", "--scene", first["scene"], typed=game.again))


async def test_a_piped_game_prints_its_status_panel_again_whenever_it_has_changed(greenroom):
    typed = "/dnd start role:dm\n/dnd damage party 1\n/dnd damage party 1\n"
    played = await greenroom.run("play", "--json", typed=typed)

    panels = [post["text"] for post in map(json.loads, played.out.splitlines()) if post["kind"] == "status"]
    assert (played.code, len(panels), len(set(panels))) == (0, 3, 3)


async def test_a_piped_run_that_hit_a_bug_exits_with_1(greenroom, tmp_path):
    bug = "import personas.modes.debate as debate; debate.Debate.task = None"
    (tmp_path / "sitecustomize.py").write_text(bug)

    played = await greenroom.run("play", "/debate Tea?", typed="/whisper Contrarian Psst.", PYTHONPATH=".")

    assert played.code == 1
    assert "Traceback" in played.err


@pytest.mark.slow
@pytest.mark.parametrize("kind", [DiscordTable, SlackTable])
async def test_in_a_chat_each_plays_to_its_end_and_again_after_a_restart(greenroom, model, tmp_path, kind):
    async with kind(model, tmp_path).standing_in() as table:
        service = table.bridge if kind is DiscordTable else table.slack
        threads = {}

        async def start(mode, game):
            if kind is DiscordTable:
                return await table.start(game.start, by=mode)
            await table.command(mode, game.start)
            return table.linked_thread(await eventually(lambda: table.told_since(mode)))

        def have_all_ended(times):
            return all(
                sum(GAMES[mode].last in notice for notice in thread.notices[1:]) == times
                for mode, thread in threads.items()
            )

        for times in (1, 2):
            process = await greenroom.start("run", **service.variables)
            await eventually(lambda: service.connected)
            for mode, game in GAMES.items():
                if mode in threads:
                    await threads[mode].command(mode, game.again)
                else:
                    threads[mode] = await start(mode, game)
            await eventually(lambda times=times: have_all_ended(times), seconds=90)
            await eventually(lambda: "step 6 of 6" in threads["island"].card)

            process.terminate()
            _, log = await asyncio.wait_for(process.communicate(), 30)
            assert (process.returncode, b'"ERROR"' in log) == (TERMINATED, False), log.decode()
            await eventually(lambda: not service.connected)

        assert all(len(thread.story) >= 2 for thread in threads.values())
