"""Undo and restart, together with the other controls."""

import json

import pytest

from bot.transcripts.formats import FORMATS
from tests.features.test_council import ACCEPT, deciding
from tests.features.test_deleting_messages import message_with
from tests.features.test_dnd import DungeonMaster
from tests.features.test_exports import saved
from tests.features.test_secrets import told, whisper
from tests.support.standins.discord_bridge import Fault

DEBATE = "/debate Should cities ban cars? rounds:1"
ROUND = ["Contrarian", "Peacemaker"]


async def test_undo_rewinds_story_hit_points_and_posts_together(table):
    table.model.responder = DungeonMaster()
    thread = await table.play("/dnd start")
    card = thread.card
    await thread.say("Host", "I charge the zebra.")
    assert "Fight, round" in thread.card

    await thread.command("Host", "/scene undo")

    assert (thread.card, thread.rolls) == (card, [])
    assert thread.speakers == ["Dungeon Master", "Host"]
    assert "undid the last exchange" in thread.last.text
    await thread.say("Host", "I wait.")
    assert "zebra" not in table.model.last.text


async def test_undo_takes_back_one_turn_at_a_time_with_its_vote(table):
    deciding(table.model, {"text": "Build a bridge."}, ACCEPT, ACCEPT, {"vote": "reject"})
    thread = await table.play("/council A bridge? rounds:1")
    assert thread.last.text.startswith("Agreement")

    for _ in ("the ending", "the last turn"):
        await thread.command("Host", "/scene undo")
    assert thread.speakers == ["Auditor", "Organizer"]
    await thread.press("Host", "Continue")
    assert thread.last.text.startswith("No agreement")

    for _ in range(4):
        await thread.command("Host", "/scene undo")
    assert thread.story == []
    assert "nothing to undo" in await thread.command("Host", "/scene undo")


async def test_an_undone_turn_leaves_the_thread_even_if_it_was_retried(table):
    thread = await table.play(DEBATE)
    await thread.command("Host", "/scene retry")

    await thread.command("Host", "/scene undo")

    assert thread.speakers == ["Contrarian"]


async def test_a_step_that_is_undone_is_not_taken_again(terminal):
    thread = await terminal.play("/debate Cars? paused:yes")
    for command in ("step", "step", "undo", "undo"):
        await thread.command("Host", f"/scene {command}")

    assert (thread.story, len(terminal.model.requests)) == ([], 2)


async def test_undo_takes_back_a_stop_and_nothing_else(terminal):
    thread = await terminal.play(DEBATE)
    await thread.command("Host", "/scene stop")

    await thread.command("Host", "/scene undo")
    await thread.press("Host", "Continue")

    assert thread.speakers == ROUND * 2


async def test_undo_after_ones_own_whisper_takes_only_that_and_tells_nobody(table):
    table.model.responder = DungeonMaster()
    thread = await table.play("/dnd start")
    await thread.say("Host", "I climb the wall.")
    await whisper(thread, "Host", "dm", "I sneak the okapi into my bag.")
    await whisper(thread, "Host", "dm", "I sneak the zebra into my bag.")
    shown = [message.text for message in thread.messages]

    assert await thread.command("Host", "/scene undo") == "Your last whisper is taken back."

    assert [message.text for message in thread.messages if message.text != "!scene undo"] == shown
    secrets = await thread.press("Host", "Secrets")
    assert ("okapi" in secrets, "zebra" in secrets, secrets.count("🎲")) == (True, False, 1)
    table.model.requests.clear()
    await thread.say("Host", "I wait.")
    assert (told(table, "okapi"), told(table, "zebra")) == ({"Dungeon Master"}, set())


@pytest.mark.parametrize("command", ["undo", "retry"])
async def test_a_later_whisper_stays_and_its_answer_leaves_only_the_prompts(terminal, command):
    thread = await terminal.play(DEBATE)
    terminal.model.will("The password is okapi.")
    await whisper(thread, "Ada", "Contrarian", "I own a zebra.")

    await thread.command("Host", f"/scene {command}")
    await thread.command("Host", "/scene resume")

    secrets = await thread.command("Ada", "/secrets")
    assert ("zebra" in secrets, "okapi" in secrets) == (True, True)
    await whisper(thread, "Bob", "Contrarian", "Well?")
    assert ("zebra" in terminal.model.last.text, "okapi" in terminal.model.last.text) == (True, False)


async def test_undoing_a_heros_arrival_takes_their_whispers_too(terminal):
    terminal.model.responder = DungeonMaster()
    thread = await terminal.play("/dnd start")
    await thread.command("Ada", "/join name:Kit class:rogue")
    await whisper(thread, "Ada", "dm", "I sneak the zebra into my bag.")

    await thread.command("Host", "/scene undo")

    assert "Kit" not in thread.card
    assert "no secrets" in await thread.command("Ada", "/secrets")


async def test_a_restart_plays_although_an_earlier_undo_paused(terminal):
    thread = await terminal.play(DEBATE)
    for command in ("undo", "resume", "restart"):
        await thread.command("Host", f"/scene {command}")

    assert thread.speakers == ROUND * 2


async def test_every_restart_opens_with_the_openings_latest_words(terminal):
    terminal.model.responder = DungeonMaster()
    thread = await terminal.play("/dnd start")

    for words in ("Sun beats on the quay.", "Snow hides the road."):
        terminal.model.will(words)
        await thread.command("Host", "/scene retry")
        for _ in range(2):
            await thread.command("Host", "/scene restart")
            assert thread.story[-1].text == words


async def test_the_opening_outlasts_undos_and_forks_after_a_restart(terminal):
    thread = await terminal.play("/chat A zebra walked in. rounds:1")
    for command in ("restart", "undo"):
        await thread.command("Host", f"/scene {command}")
    assert "nothing to undo" in await thread.command("Host", "/scene undo")

    await thread.command("Host", "/scene fork")
    fork = await terminal.next_scene()
    await fork.command("Host", "/scene restart")

    assert fork.story[0].text == "A zebra walked in."


async def test_undoing_a_stop_does_not_revive_the_retry_that_it_ended(terminal):
    thread = await terminal.play(DEBATE)
    draft = terminal.model.hold()
    await thread.command("Host", "/scene retry", wait=False)
    await draft.reached()

    await thread.command("Host", "/scene stop")
    await thread.command("Host", "/scene undo")

    assert len(terminal.model.requests) == 3


async def test_talk_after_a_visiting_casts_stop_stays_background_when_that_is_undone(chat):
    talk = await chat.conversation("Bob", "Tea?")
    await talk.call("Host", "/debate Tea? rounds:1 seat:Peacemaker")
    await talk.call("Host", "/scene stop")
    await talk.say("Host", "Off topic.")

    await talk.call("Host", "/scene undo")
    await chat.restart()

    assert chat.rows("SELECT kind FROM events WHERE text = 'Off topic.'") == [("briefed",)]


async def test_an_import_keeps_an_undos_pause_and_an_outdated_answers_privacy(terminal, tmp_path):
    thread = await terminal.play("/debate Cars? paused:yes")
    await thread.command("Host", "/scene step")
    terminal.model.will("The password is okapi.")
    await whisper(thread, "Ada", "Contrarian", "Well?")
    await thread.command("Host", "/scene undo")
    scenes = terminal.core.scenes
    archive = FORMATS["json"].write(await (await scenes.open(thread.scene)).log())

    copy = await terminal.play(f"/scene import file:{saved(tmp_path, archive)}")

    assert copy.story == []
    assert "nobody here" in FORMATS["markdown"].write(await (await scenes.open(copy.scene)).log())


async def test_undo_takes_one_line_of_an_imported_chat(terminal, tmp_path):
    lines = [{"name": "Kit", "text": f"Line {n}.", "is_user": False} for n in range(41)]
    lines[1::2] = [{"name": "Me", "text": f"Line {n}.", "is_user": True} for n in range(1, 41, 2)]
    thread = await terminal.play(f"/scene import file:{saved(tmp_path, json.dumps(lines))}")

    await thread.command("Host", "/scene undo")

    assert "undid the last exchange: 1 turn." in thread.last.text
    assert "Line 39." in (kept := await thread.export("Host", "sillytavern"))
    assert kept.count('"Line ') == 40


async def test_undo_on_a_finished_council_takes_back_its_ending_alone(table):
    deciding(table.model, {"text": "Build a bridge."}, ACCEPT, ACCEPT)
    thread = await table.play("/council A bridge? rounds:1 paused:yes")
    await thread.say("Ada", "It is a ford, not a river.")
    await thread.press("Host", "Continue")
    speakers = thread.speakers

    await thread.command("Host", "/scene undo")

    assert (thread.speakers, "the ending" in thread.last.text) == (speakers, True)
    await thread.press("Host", "Continue")
    assert "a ford" in table.model.last.text
    assert thread.last.text.startswith("Agreement")


async def test_undo_says_what_it_took_and_redo_brings_back_the_same_dice_and_words(table):
    table.model.responder = DungeonMaster()
    thread = await table.play("/dnd start")
    await thread.say("Host", "I sneak past the zebra.")
    before = thread.card, thread.rolls, [message.text for message in thread.story], len(table.model.requests)

    await thread.command("Host", "/scene undo")
    assert "1 turn, 1 roll and Host's message, which the cast no longer sees" in thread.last.text
    for command in ("redo", "undo", "redo"):
        await thread.command("Host", f"/scene {command}")
    await table.restart()
    await table.rest()

    assert (
        thread.card,
        thread.rolls,
        [message.text for message in thread.story],
        len(table.model.requests),
    ) == before
    assert "nothing to redo" in await thread.command("Host", "/scene redo")
    await thread.say("Host", "I wait.")
    assert "zebra" in table.model.last.text


async def test_several_undos_are_redone_in_turn_and_a_redone_turn_can_be_retried(chat):
    thread = await chat.play(DEBATE)
    first, _ = (message.text for message in thread.story)

    for command in ("undo", "undo", "redo", "redo"):
        await thread.command("Host", f"/scene {command}")
    chat.model.will("Quite another thought.")
    await thread.command("Host", "/scene retry")

    assert [message.text for message in thread.story] == [first, "Quite another thought."]


async def test_a_redone_ending_has_its_papers_again(terminal):
    deciding(terminal.model, {"text": "Build a bridge."}, ACCEPT, ACCEPT)
    thread = await terminal.play("/council A bridge? rounds:1")
    calls = len(terminal.model.requests)

    for command in ("undo", "redo"):
        await thread.command("Host", f"/scene {command}")

    assert [message.text.endswith(".md") for message in thread.messages[-5:]] == [
        False,
        True,
        True,
        True,
        False,
    ]
    assert (thread.last.text.startswith("Agreement"), len(terminal.model.requests)) == (True, calls)


async def test_nothing_is_redone_once_the_story_has_moved(terminal):
    thread = await terminal.play(DEBATE)
    for command in ("undo", "step"):
        await thread.command("Host", f"/scene {command}")

    assert "has gone on since" in await thread.command("Host", "/scene redo")


async def test_a_deleted_message_does_not_come_back_with_a_redo(chat):
    thread = await chat.play(DEBATE)
    await thread.say("Ada", "My code is zebra.")
    await thread.command("Host", "/scene undo")
    await thread.delete(message_with(thread, "zebra"))

    await thread.command("Host", "/scene redo")
    await thread.say("Bob", "Well?")

    assert "zebra" not in chat.model.last.text


async def test_a_person_may_undo_their_own_last_action_until_somebody_else_acts(table):
    thread = await table.play(DEBATE)
    await thread.say("Ada", "Zebras!")
    assert "Only the host" in await thread.command("Bob", "/scene undo")

    await thread.command("Ada", "/scene undo")
    assert thread.speakers == [*ROUND, "Ada"]
    assert "Only the host" in await thread.command("Ada", "/scene undo")

    assert "Only the host" in await thread.command("Ada", "/scene redo")
    await thread.command("Host", "/scene redo")
    await thread.say("Bob", "Okapis!")
    assert "Only the host" in await thread.command("Ada", "/scene undo")


async def test_each_event_records_its_commit_and_its_cause(terminal):
    terminal.model.responder = DungeonMaster()
    thread = await terminal.play("/dnd start party:none")
    await thread.say("Host", "I sneak.")

    said, ruled, told, _ = json.loads(await thread.export("Host", "json"))["events"][-4:]

    assert [event["cause"] for event in (said, ruled, told)] == [None, said["seq"], said["seq"]]
    assert all(event["commit"] == event["seq"] for event in (said, ruled, told))


async def test_a_member_cannot_undo_what_another_has_since_asked_for(discord):
    thread = await discord.play(DEBATE)
    await thread.say("Ada", "Zebras!")
    await thread.command("Host", "/judge")

    assert "Only the host" in await thread.command("Ada", "/scene undo")
    await thread.command("Host", "/scene undo")
    assert "2 turns, 1 report and Ada's message" in thread.last.text


async def test_a_report_that_is_being_written_outlasts_an_undo(discord):
    thread = await discord.play(DEBATE)
    draft = discord.model.hold()
    await thread.command("Bob", "/summary", wait=False)
    await draft.reached()

    await thread.command("Host", "/scene undo", wait=False)
    draft.release()
    await discord.rest()

    assert discord.rows("SELECT count(*) FROM events WHERE kind = 'reported'") == [(1,)]


async def test_a_members_undo_rolls_nobody_elses_dice_again_and_no_secret_ones(discord):
    discord.model.responder = DungeonMaster()
    thread = await discord.play("/dnd start party:none")
    await thread.command("Bob", "/join name:Kit class:rogue")
    ruling = discord.model.hold({"kind": "check", "skill": "stealth", "difficulty": 15})
    await thread.say("Host", "I sneak past.", wait=False)
    await ruling.reached()
    await thread.say("Bob", "I wait.", wait=False)
    ruling.release()
    await discord.rest()

    assert "Only the host" in await thread.command("Bob", "/scene undo")
    await whisper(thread, "Bob", "dm", "I sneak a coin away.")
    assert "It stands" in await thread.command("Bob", "/scene undo")


async def test_anothers_whisper_does_not_show_in_whether_one_may_undo(terminal):
    thread = await terminal.play(DEBATE)
    await thread.say("Ada", "Zebras!")
    await whisper(thread, "Bob", "Contrarian", "Psst.")

    await thread.command("Ada", "/scene undo")

    assert thread.speakers == [*ROUND, "Ada"]


async def test_a_redo_waits_for_the_undos_removals_so_that_a_restart_doubles_nothing(discord):
    thread = await discord.play(DEBATE)
    discord.bridge.faults.append(Fault(r"DELETE /webhooks/\d+/[^/]+/messages/\d+", 0, hangs=True))
    await thread.command("Host", "/scene undo", wait=False)

    assert "still carrying out" in await thread.command("Host", "/scene redo", wait=False)

    await discord.restart()
    await discord.rest()
    await thread.command("Host", "/scene redo")
    assert thread.speakers == ROUND


async def test_a_refused_undo_stores_none_of_a_visited_threads_talk(chat):
    talk = await chat.conversation("Bob", "Tea?")
    await talk.call("Host", "/debate Tea? rounds:1")
    await talk.call("Host", "/scene stop")
    await talk.say("Ada", "Off topic.")
    assert chat.rows("SELECT kind FROM events WHERE text = 'Off topic.'") == []
    assert "Only the host" in await talk.call("Eve", "/scene undo")
    assert chat.rows("SELECT kind FROM events WHERE text = 'Off topic.'") == []


async def test_a_redo_posts_again_the_reports_that_went_with_an_exchange(table):
    thread = await table.play("/debate Tea? rounds:1")
    await thread.say("Ada", "Why?")
    table.model.will("They differ.")
    await thread.command("Ada", "/summary")

    await thread.command("Host", "/scene undo")
    await thread.command("Host", "/scene redo")

    assert sum("They differ." in notice for notice in thread.notices) == 1
