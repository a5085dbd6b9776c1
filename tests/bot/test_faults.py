"""Faults that last: of a platform, of the disk, and our own."""

import asyncio
import logging

import pytest
from discord import Permissions

from bot.chat.platform import Envelope, Invocation, Place
from bot.platforms.discord.installation import login_wait
from personas.log.events import Person
from personas.modes.debate import Debate
from personas.scene.posts import notice
from storage.errors import DiskFull
from tests.support.standins import slack_fake
from tests.support.standins.discord_bridge import BOT_POST, WEBHOOK_POST, Fault
from tests.support.standins.serving import eventually

DEBATE = "/debate Tea? rounds:1"
LONG_DEBATE = "/debate Tea? rounds:20"


def expecting_errors(caplog):
    errors = [record for record in caplog.records if record.levelno >= logging.ERROR]
    caplog.get_records("call").clear()
    return errors


async def interrupted(table, spoil):
    """A long debate, whose thread is spoilt while its first turn is being written."""
    draft = table.model.hold("First.")
    thread = await table.start(LONG_DEBATE)
    await draft.reached()
    spoil(thread)
    await table.heard()
    draft.release()
    await table.rest()
    return thread


def lock(discord, thread, locked=True):
    discord.backend.channels[thread.id].thread_metadata.locked = locked


def remove_bot(discord):
    discord.bridge.faults.extend([Fault(r"GET /guilds/\d+$", 404, 10004)] * 9)
    discord.bridge._dispatch("GUILD_DELETE", {"id": str(discord.guild.id)})


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lock, "The thread is locked"),
        (lambda discord, thread: discord.backend.delete_channel(thread.id), "was deleted"),
        (lambda discord, _: remove_bot(discord), "no longer in this server"),
        (lambda discord, _: discord.grant(Permissions.none()), "Give me View Channel"),
    ],
    ids=["locked", "deleted", "removed", "shut out"],
)
async def test_a_discord_thread_that_is_out_of_reach_ends_the_spending(discord, spoil, cause):
    await interrupted(discord, lambda thread: spoil(discord, thread))

    assert len(discord.model.requests) <= 2
    [(text,)] = discord.rows("SELECT text FROM events WHERE kind = 'stalled'")
    assert cause in text


async def test_trying_a_deleted_thread_again_at_a_start_does_not_put_off_its_retention(discord):
    await interrupted(discord, lambda thread: discord.backend.delete_channel(thread.id))
    before = discord.rows("SELECT active_at FROM scenes")

    await discord.restart()
    await discord.rest()

    assert discord.rows("SELECT active_at FROM scenes") == before


async def test_an_unlocked_thread_gets_the_post_that_it_missed(discord):
    thread = await interrupted(discord, lambda thread: lock(discord, thread))

    lock(discord, thread, locked=False)
    await thread.press("Host", "Step")

    assert [message.text for message in thread.story][:1] == ["First."]
    assert thread.speakers == ["Contrarian", "Peacemaker"]


async def test_an_archived_thread_reopens_and_a_deleted_webhook_is_remade(discord):
    thread = await discord.play(DEBATE)
    metadata = discord.backend.channels[thread.id].thread_metadata
    draft = discord.model.hold()
    await thread.press("Host", "Continue", wait=False)
    await draft.reached()
    await eventually(lambda: "continues" in thread.last.text)

    metadata.archived = True
    discord.backend.webhooks.clear()
    draft.release()
    await discord.rest()

    assert (len(thread.story), metadata.archived, len(discord.backend.webhooks)) == (4, False, 1)


async def test_neither_a_late_copy_nor_another_apps_post_is_taken_for_one_that_failed(discord):
    thread = await discord.play(DEBATE)
    earlier = next(message for message in thread.inside if message.webhook_id)
    discord.backend.create_message(
        thread.id, earlier.author_id, earlier.content, webhook_id=earlier.webhook_id, author_name="Contrarian"
    )
    discord.bridge.post_by_webhook(thread.id, "Another app", "This must not be lost!")
    discord.bridge.faults.append(Fault(WEBHOOK_POST, 503))
    # The first draft repeats the other app.
    discord.model.will(*["This must not be lost."] * 2)

    await thread.say("Ada", "Anybody?")

    assert [message.text for message in thread.story].count("This must not be lost.") == 1


async def test_a_post_is_taken_back_through_whichever_of_our_webhooks_sent_it(discord):
    thread = await discord.play(DEBATE)
    discord.use_another_webhook(discord.gateway.platform)

    await thread.command("Host", "/scene undo")

    assert thread.speakers == ["Contrarian"]


async def test_a_post_that_automod_refuses_is_reported_and_the_next_goes_out(discord):
    discord.bridge.faults.append(Fault(WEBHOOK_POST, 400, 200000))

    thread = await discord.play(DEBATE)

    assert "A post by Contrarian is missing here. This server's AutoMod blocked it." in thread.notices[1]
    assert thread.speakers == ["Peacemaker"]


async def test_a_forum_post_whose_answer_is_lost_is_not_made_twice(discord):
    forum = discord.guild.create_forum_channel("ideas")
    making = r"POST /channels/\d+/threads"
    discord.bridge.faults.extend([Fault(making, 429), Fault(making, 502, lands=True)])
    await discord.heard()

    place, host = Place("discord", str(discord.guild.id), str(forum.id)), Person(id="1", name="Host")
    await discord.core.command(Invocation(place, host, "debate", {"topic": "Tea?", "rounds": 1}))
    await discord.rest()

    assert [thread.name for thread in forum.threads] == ["Tea?"]


@pytest.mark.parametrize("error", ["restricted_action_thread_locked", "is_archived", "channel_not_found"])
async def test_a_slack_thread_that_is_out_of_reach_ends_the_spending(slack, error):
    await interrupted(
        slack, lambda _: slack.slack.faults.extend([slack_fake.Fault("chat.postMessage", error)] * 9)
    )

    assert len(slack.model.requests) <= 2
    assert slack.rows("SELECT activity FROM scenes") == [("paused",)]


async def test_a_bot_that_is_removed_from_a_slack_channel_stays_out(slack):
    channel = slack.slack.channels["C1"]

    await interrupted(slack, lambda _: setattr(channel, "joined", False))
    await slack.restart()
    await slack.rest()

    assert (len(slack.model.requests) <= 2, channel.joined) == (True, False)


async def test_a_thread_that_refuses_every_post_ends_the_spending(slack):
    refusals = [slack_fake.Fault("chat.postMessage", "message_limit_exceeded") for _ in range(100)]

    await interrupted(slack, lambda _: slack.slack.faults.extend(refusals))

    assert len(slack.model.requests) <= 2


async def test_a_deleted_slack_thread_does_not_spill_into_its_channel(slack):
    await interrupted(slack, lambda _: slack.slack.messages["C1"].clear())

    assert (slack.slack.messages["C1"], len(slack.model.requests) <= 2) == ([], True)


async def test_a_message_in_a_thread_that_its_scene_has_yet_to_hear_of_is_not_lost(discord, monkeypatch):
    monkeypatch.setattr("bot.backoff.FIRST_SECONDS", 0.1)
    discord.bridge.faults.append(Fault(r"POST /channels/\d+/messages/\d+/threads", 503, lands=True))
    starting = asyncio.create_task(discord.start("/debate Tea? paused:yes"))
    await eventually(lambda: discord.channel.threads)

    await (await discord.next_scene()).say("Ada", "Early bird.")
    await starting

    assert discord.rows("SELECT text FROM events WHERE kind = 'said'") == [("Early bird.",)]


async def test_a_full_disk_pauses_a_scene_says_so_and_loses_nothing(chat, caplog):
    writer = await chat.core.store._database.driver.writer()
    chat.model.responder = lambda _: " ".join(chat.model.sentence() for _ in range(25))
    draft = chat.model.hold()
    thread = await chat.start("/debate Tea? rounds:4")
    await draft.reached()
    chat.rows("VACUUM")
    await writer.execute_fetchall("PRAGMA max_page_count = 1")
    draft.release()
    await eventually(lambda: any("My disk is full" in notice for notice in thread.notices))
    await thread._say("Ada", "Said when it was full. " * 80)
    await eventually(lambda: "Taking in a thread's messages failed" in caplog.text)

    await writer.execute_fetchall(f"PRAGMA max_page_count = {2**30}")
    await chat.rest()

    logged = [text for (text,) in chat.rows("SELECT text FROM events WHERE kind = 'spoke' ORDER BY seq")]
    assert " ".join(message.text for message in thread.story if message.speaker != "Ada") == " ".join(logged)
    assert chat.rows("SELECT count(*) FROM events WHERE kind = 'said'") == [(1,)]
    assert "disk is full" in expecting_errors(caplog)[0].getMessage()


async def test_no_model_is_called_while_nothing_can_be_written(terminal, monkeypatch, caplog):
    draft, refused = terminal.model.hold(), []
    thread = await terminal.start(DEBATE)
    await draft.reached()
    await eventually(lambda: terminal.rows("SELECT 1 FROM posts"))

    def full(batches):
        refused.append(batches)
        raise DiskFull("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(terminal.core.store._database.driver, "commit", full)
        draft.release()
        await eventually(lambda: len(refused) > 5)
        assert len(terminal.model.requests) == 1
    await terminal.rest()

    assert len(thread.story) == 2
    assert len(expecting_errors(caplog)) == 1


async def test_a_post_from_outside_the_log_is_not_taken_for_one_that_failed(discord):
    thread = await discord.play(DEBATE)
    live = await discord.core.scenes.open(discord.rows("SELECT id FROM scenes")[0][0])
    await live.platform.send(live.place, Envelope("", "aside", notice("My disk is full.")))
    discord.bridge.faults.append(Fault(BOT_POST, 503))

    await thread.press("Host", "Stop")

    assert thread.notices[-2:] == ["My disk is full.", "Host ended the scene."]


async def test_a_scene_that_a_crash_caught_after_its_last_post_no_longer_counts_as_playing(chat):
    await chat.play("/council A bridge? rounds:1")
    await chat.shut_down()
    chat.rows("UPDATE scenes SET settled = 0, activity = 'playing'")

    await chat.boot(GREENROOM_SCENES_PER_PERSON="1")
    await chat.rest()

    assert chat.rows("SELECT activity, woken > settled FROM scenes") == [("over", 0)]
    assert (await chat.play("/debate Tea? rounds:1")).speakers == ["Contrarian", "Peacemaker"]


async def test_one_scenes_bug_pauses_it_and_no_other(chat, monkeypatch, caplog):
    setting = Debate.setting
    monkeypatch.setattr(
        Debate, "setting", lambda *given: setting(*given) if given[1].premise == "Tea?" else 1 / 0
    )

    sound, broken = await chat.start(LONG_DEBATE), await chat.play("/debate Bugs?")

    assert "Something went wrong inside Greenroom" in broken.last.text
    assert len(sound.story) == 40
    assert len(expecting_errors(caplog)) == 1


def test_a_crash_loop_never_uses_up_discords_logins():
    now, remaining = 0, 1000
    while (now := now + 2 + login_wait(remaining, 1000, 86_400 - now)) < 86_400:
        remaining -= 1

    assert remaining >= 100
    assert login_wait(501, 1000, 86_400) == 0
