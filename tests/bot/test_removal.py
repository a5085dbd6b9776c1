"""Taking a post out of a thread, when the platform fails or refuses."""

import pytest

from tests.support.standins import slack_fake
from tests.support.standins.discord_bridge import BOT_POST, Fault
from tests.support.standins.serving import eventually

DEBATE = "/debate Tea? rounds:1"
TAKEN_BACK = "↩️ This post was taken back."
FETCH = r"GET /channels/\d+/messages/\d+$"


def warnings(thread):
    return [notice for notice in thread.notices if "couldn't remove" in notice]


def fail_to_remove(chat, times):
    if chat.name == "discord":
        chat.bridge.faults.extend([Fault(FETCH, 503)] * times)
    else:
        chat.slack.faults.extend([slack_fake.Fault("chat.delete", 503)] * times)


def refuse_to_remove_or_edit(chat):
    if chat.name == "discord":
        # Only the webhook that sent a post can touch it.
        chat.backend.webhooks.clear()
    else:
        chat.slack.deletes_personas_posts = False
        chat.slack.faults.append(slack_fake.Fault("chat.update", "edit_window_closed"))


@pytest.mark.parametrize("command", ["/scene undo", "/scene retry"])
async def test_a_post_that_slack_will_not_delete_says_that_it_was_taken_back(slack, command):
    thread = await slack.play(DEBATE)
    last = thread.story[-1]
    slack.slack.deletes_personas_posts = False

    await thread.command("Host", command)

    assert thread.messages[2].text == last.handle["text"] == TAKEN_BACK
    assert warnings(thread) == []


async def test_a_removal_is_tried_again_after_a_passing_fault(chat):
    thread = await chat.play(DEBATE)
    fail_to_remove(chat, times=2)

    await thread.command("Host", "/scene undo")

    assert (thread.speakers, warnings(thread)) == (["Contrarian"], [])
    assert TAKEN_BACK not in thread.notices


async def test_a_removal_that_keeps_failing_does_not_hold_the_scene_up(slack):
    thread = await slack.play(DEBATE)
    fail_to_remove(slack, times=100)

    await thread.command("Host", "/scene undo")

    assert TAKEN_BACK in thread.notices
    assert "undid the last exchange" in thread.last.text


async def test_a_post_that_is_gone_already_needs_no_warning(chat):
    thread = await chat.play(DEBATE)
    await thread.delete(thread.story[-1])

    await thread.command("Host", "/scene undo")

    assert (thread.speakers, warnings(thread)) == (["Contrarian"], [])


@pytest.mark.parametrize("command", ["/scene undo", "/scene retry"])
async def test_the_thread_is_told_of_a_post_that_can_be_neither_removed_nor_edited(chat, command):
    thread = await chat.play(DEBATE)
    last = thread.story[-1]
    refuse_to_remove_or_edit(chat)

    await thread.command("Host", command)

    assert last.text in [message.text for message in thread.story]
    assert len(warnings(thread)) == 1


async def test_the_warning_is_given_once_although_the_bot_died_after_it(discord):
    thread = await discord.play(DEBATE)
    refuse_to_remove_or_edit(discord)
    discord.bridge.faults.append(Fault(BOT_POST, 0, lands=True, hangs=True))
    await thread.command("Host", "/scene undo", wait=False)
    await eventually(lambda: warnings(thread))
    discord.bridge.forget_nonces()

    await discord.restart()
    await discord.rest()

    assert len(warnings(thread)) == 1
    assert "undid the last exchange" in thread.last.text


async def test_the_thread_is_told_that_files_stay_on_slack(slack):
    thread = await slack.play("/council A bridge? rounds:1")

    await thread.command("Host", "/scene undo")

    assert thread.files
    assert len(warnings(thread)) == 1


async def test_a_reply_that_spilled_into_a_slack_channel_is_removed_despite_a_fault(slack):
    draft = slack.model.hold()
    await slack.start(DEBATE)
    slack.slack.messages["C1"].clear()
    fail_to_remove(slack, times=1)

    draft.release()
    await slack.rest()

    assert slack.slack.messages["C1"] == []


async def test_a_removal_whose_answer_is_lost_needs_no_warning(discord):
    thread = await discord.play(DEBATE)
    discord.bridge.faults.append(Fault(r"DELETE /webhooks/", 404, 10008, lands=True))

    await thread.command("Host", "/scene undo")

    assert (thread.speakers, warnings(thread)) == (["Contrarian"], [])
