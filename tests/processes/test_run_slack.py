"""`greenroom run` as an operator runs it: a process of its own, with slack-bolt on real sockets."""

import json

import pytest

from tests.support.standins.serving import eventually
from tests.support.standins.slack_fake import Fault
from tests.support.systems import TERMINATED
from tests.support.tables.discord import DiscordTable
from tests.support.tables.slack import SlackTable


@pytest.fixture
async def workspace(model, tmp_path):
    async with SlackTable(model, tmp_path).standing_in() as table:
        yield table


@pytest.mark.slow
async def test_a_debate_from_a_form_through_a_kill_a_429_and_a_dropped_socket(workspace, greenroom, model):
    slack, host = workspace.slack, workspace.id_of("Host")
    slack.manifest = json.loads((await greenroom.run("slack-manifest", GREENROOM_SLACK_COMMAND="cast")).out)
    variables = {**workspace.variables, "GREENROOM_SLACK_COMMAND": "cast"}
    await greenroom.start("run", **variables)
    await eventually(lambda: slack.connected)

    model.will("Ban them all.")
    draft = model.hold()
    slack.faults.append(Fault("chat.postMessage", 429))
    slack.slash(host, "C1", "/cast", "")
    await eventually(lambda: host in slack.views)
    slack.submit(host, topic="Should cities ban cars?", rounds="1")
    thread = workspace.linked_thread(await eventually(lambda: workspace.told_since("Host")))
    await draft.reached()
    await eventually(lambda: thread.story)

    # One message, delivered three times across a kill, in the middle of a post that has landed.
    slack.faults.append(Fault("chat.postMessage", "hang", lands=True))
    question = slack.post(workspace.id_of("Ada"), "C1", "What about ambulances?", thread.id)
    slack.announce("C1", question)
    await eventually(lambda: len(thread.story) == 3)
    await greenroom.kill()
    await eventually(lambda: not slack.connected)
    slack.announce("C1", question)
    process = await greenroom.start("run", **variables)
    await eventually(lambda: "Continue" in thread.last.buttons and not slack.unacknowledged)

    await thread.command("Ada", "/summary")
    await eventually(lambda: thread.last.text.startswith("Summary"))

    # Slack gives up on this event, so only reading the thread can find it.
    slack.drop_sockets()
    await thread.say("Ada", "Anybody there?")
    slack.unacknowledged.clear()
    await eventually(lambda: len(thread.story) == 6 and "Continue" in thread.last.buttons)

    await thread.press("Host", "Step")
    await eventually(lambda: len(thread.story) == 7)
    slack.slash(host, "C1", "/cast", "scene stop")
    await eventually(lambda: thread.last.text == "Host ended the scene.")

    assert thread.speakers == [
        "Contrarian",
        "Ada",
        "Peacemaker",
        "Ada",
        "Contrarian",
        "Peacemaker",
        "Contrarian",
    ]
    assert model.last.text.count("What about ambulances?") == 1
    process.terminate()
    _, log = await process.communicate()
    assert process.returncode == TERMINATED
    assert b"Traceback" not in log


@pytest.mark.parametrize("trouble", ["unreachable", "wrong token"])
@pytest.mark.slow
async def test_one_platform_in_trouble_does_not_stop_the_other(
    workspace, greenroom, model, tmp_path, trouble
):
    async with DiscordTable(model, tmp_path).standing_in() as server:
        variables = {**server.variables, **workspace.variables}
        if trouble == "unreachable":
            workspace.slack.faults.extend([Fault("auth.test", 503)] * 2)
        else:
            variables["SLACK_APP_TOKEN"] = "xapp-wrong"
        process = await greenroom.start("run", **variables)
        await eventually(lambda: server.bridge.connected)
        thread = await server.start("/debate Cars? rounds:1")
        await eventually(lambda: len(thread.story) == 2)

        if trouble == "unreachable":
            await eventually(lambda: workspace.slack.connected)
            workspace.slack.slash(workspace.id_of("Host"), "C1", "/greenroom", "debate Trams? rounds:1")
            await eventually(lambda: len(workspace.slack.messages["C1"]) == 4)
        process.terminate()
        _, log = await process.communicate()
        assert (b"Slack refused SLACK_APP_TOKEN" in log) == (trouble == "wrong token")
