"""`greenroom run` as an operator runs it: a process of its own, with discord.py on real sockets."""

import pytest

from tests.support.standins.discord_bridge import WEBHOOK_POST, Fault
from tests.support.standins.serving import eventually
from tests.support.systems import TERMINATED
from tests.support.tables.discord import DiscordTable


@pytest.fixture
async def server(model, tmp_path):
    async with DiscordTable(model, tmp_path).standing_in() as table:
        yield table


@pytest.mark.slow
async def test_a_debate_from_start_to_finish_with_a_kill_in_the_middle(server, greenroom, model):
    await greenroom.start("run", **server.variables)
    await eventually(lambda: server.bridge.connected)
    model.will("Ban them all.")
    draft = model.hold()
    thread = await server.start("/debate Should cities ban cars? rounds:3")
    await draft.reached()
    await eventually(lambda: thread.story)

    model.will("Ambulances may pass.")
    draft = model.hold()
    await thread.say("Ada", "What about ambulances?")
    await draft.reached()
    await thread.command("Ada", "/join Contrarian")
    await eventually(lambda: thread.last.pinged == ("Ada",))
    await thread.command("Bob", "/summary")
    await eventually(lambda: thread.last.text.startswith("Summary"))

    # The next post lands, but the process dies before it learns so.
    server.bridge.faults.append(Fault(WEBHOOK_POST, 0, lands=True, hangs=True))
    await thread.say("Ada", "Buses too.")
    await eventually(lambda: len(thread.story) == 5)
    await greenroom.kill()
    await eventually(lambda: not server.bridge.connected)
    await thread.say("Ada", "Said while you were dead.")

    process = await greenroom.start("run", **server.variables)
    await eventually(lambda: any("3 rounds" in notice for notice in thread.notices))
    await thread.command("Ada", "/leave")
    await thread.press("Host", "Step")
    await eventually(lambda: len(thread.story) == 8)

    assert thread.speakers == [
        *("Contrarian", "Ada", "Peacemaker"),
        *("Ada", "Peacemaker"),
        *("Ada", "Peacemaker"),
        "Contrarian",
    ]
    assert model.last.text.count("Said while you were dead.") == 1
    process.terminate()
    _, log = await process.communicate()
    assert process.returncode == TERMINATED
    assert b"Traceback" not in log
    assert b"ERROR" not in log


async def test_a_wrong_token_or_a_missing_intent_gives_one_sentence(server, greenroom):
    wrong = await greenroom.run("run", **server.variables | {"DISCORD_TOKEN": "wrong"})
    assert (wrong.code, wrong.err) == (2, "Discord refused DISCORD_TOKEN: reset it on your app's Bot page.\n")

    server.bridge.message_content_allowed = False
    deaf = await greenroom.run("run", **server.variables)
    assert (deaf.code, deaf.err) == (2, "Switch on Message Content Intent on your Discord app's Bot page.\n")
