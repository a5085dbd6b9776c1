"""What crosses from the process that hears a person to the one that runs their scene."""

import asyncio
from unittest.mock import Mock

import pytest

from bot.chat.platform import Invocation
from storage.scene_directory import Directory
from tests.bot.test_faults import expecting_errors
from tests.support.standins.model import Held
from tests.support.standins.serving import eventually

DEBATE = "/debate Should cities ban cars? rounds:1"


async def test_a_worker_plays_what_another_process_hears(cluster):
    thread = await cluster.play(DEBATE)
    await thread.say("Ada", "What about ambulances?")
    cluster.model.will("Between us, yes.")
    whispered = await thread.press("Ada", "Whisper", {"seat": "Contrarian", "text": "Do you drive?"})
    await thread.command("Host", "/scene undo")
    await thread.command("Host", "/summary")

    assert thread.speakers == ["Contrarian", "Peacemaker", "Ada"]
    assert "Between us, yes." in whispered
    assert thread.last.text.startswith("Summary")
    assert cluster.core.scheduler.is_idle


async def test_a_message_interrupts_a_draft_in_another_process_at_once(cluster):
    draft = cluster.model.hold("Too late.")
    thread = await cluster.start(DEBATE)
    await draft.reached()

    await thread.say("Ada", "What about ambulances?")

    assert thread.speakers == ["Ada", "Contrarian", "Peacemaker"]
    assert "ambulances" in cluster.model.requests[1].text


async def test_a_stale_draft_cannot_land_even_if_the_notification_is_lost(cluster, monkeypatch):
    monkeypatch.setattr("bot.cluster.jobs.Jobs.announce", lambda *_: asyncio.sleep(0))
    draft = cluster.model.hold("Too late.")
    thread = await cluster.start(DEBATE)
    await draft.reached()
    await thread.say("Ada", "What about ambulances?", wait=False)

    draft.release()
    await cluster.rest()

    assert thread.speakers == ["Ada", "Contrarian", "Peacemaker"]
    assert "Too late." not in [message.text for message in thread.story]


@pytest.mark.slow
async def test_a_wake_whose_job_was_never_deferred_is_not_lost(cluster, monkeypatch):
    await cluster.restart(GREENROOM_FAILOVER_SECONDS="2")
    thread = await cluster.play(DEBATE)
    monkeypatch.setattr(cluster.core.scheduler, "wake", lambda _: None)

    await thread.say("Ada", "Anybody?")

    assert thread.speakers[2:] == ["Ada", "Contrarian", "Peacemaker"]


async def test_a_handover_in_good_order_costs_no_read_of_the_thread(cluster, monkeypatch):
    thread = await cluster.play(DEBATE)
    monkeypatch.setattr(type(cluster.worker.scenes._platforms[cluster.name]), "find", None)

    await thread.press("Host", "Continue")

    assert len(thread.story) == 4


@pytest.mark.parametrize("command", ["/forget", "/scene delete"])
async def test_an_erasure_reaches_a_draft_in_another_process(cluster, command):
    thread = await cluster.play(DEBATE)
    draft = cluster.model.hold("About zqxword: no.")
    await thread.say("Host", "Mind zqxword.", wait=False)
    await draft.reached()

    await thread.command("Host", command)

    assert cluster.rows("SELECT 1 FROM events WHERE text LIKE '%zqx%'") == []
    assert sum("zqx" in message.text for message in thread.messages) == 1


async def test_a_process_that_lost_its_scene_removes_its_late_post(cluster, monkeypatch):
    monkeypatch.setattr("bot.cluster.latecomers.SETTLING_SECONDS", 0.05)
    platform = cluster.worker.scenes._platforms[cluster.name]
    send, thaw, frozen = platform.send, asyncio.Event(), []

    async def freezing(place, envelope):
        if envelope.post.kind == "speech" and not frozen:
            frozen.append(envelope)
            await thaw.wait()
        return await send(place, envelope)

    monkeypatch.setattr(platform, "send", freezing)
    thread = await cluster.start(DEBATE)
    await eventually(lambda: frozen)
    # What a successor does, while the first runner knows nothing.
    successor = cluster.core.scheduler
    [(scene,)] = cluster.rows("SELECT id FROM scenes")
    await successor._run_here(await cluster.core.scenes.open(scene))
    story = thread.story
    if cluster.name == "discord":
        cluster.use_another_webhook(platform)

    thaw.set()
    await eventually(lambda: len(thread.story) == 3)
    await eventually(lambda: len(thread.story) == 2)

    assert [message.text for message in thread.story] == [message.text for message in story]
    assert cluster.rows("SELECT count(*) FROM events WHERE kind = 'spoke'") == [(2,)]


async def test_a_scene_that_cannot_be_loaded_is_reported_once_and_left(cluster, monkeypatch, caplog):
    thread = await cluster.play(DEBATE)
    monkeypatch.setattr(cluster.worker.scenes, "open", Mock(side_effect=KeyError))

    await thread.say("Ada", "Anybody?")

    assert ["can't be loaded" in record.getMessage() for record in expecting_errors(caplog)] == [True]


async def test_continues_in_two_processes_at_one_moment_keep_to_the_scene_limit(cluster, monkeypatch):
    await cluster.restart(GREENROOM_SCENES_PER_PERSON="1")
    for _ in range(4):
        await cluster.play(DEBATE)
    cluster.model.responder = lambda _: Held()
    scenes = [await cluster.core.scenes.open(scene) for (scene,) in cluster.rows("SELECT id FROM scenes")]

    awake_in = Directory.awake_in

    async def slowly(*arguments):
        """So that each process has counted before the other has written."""
        awake = await awake_in(*arguments)
        await asyncio.sleep(0.1)
        return awake

    monkeypatch.setattr(Directory, "awake_in", slowly)
    replies = await asyncio.gather(
        *(
            core.command(Invocation(live.place, live.scene.host, "scene resume"))
            for live, core in zip(scenes, [cluster.core, cluster.worker] * 2, strict=True)
        )
    )

    assert sorted(reply is None for reply in replies) == [False, False, False, True]
