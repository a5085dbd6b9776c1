"""On Slack a command can be a message, and its words go with that message. Each has "zqx" in it."""

import pytest

from tests.features.test_deleting_messages import as_format_4, fork_of, scene_of, stored
from tests.features.test_erasing import ids_that_never_spell_the_marker  # noqa: F401 (a fixture)
from tests.support.tables.table import Seen


def typed_with(slack, word):
    raw = next(raw for raw in slack.slack.messages["C1"] if word in raw["text"] and not raw.get("bot_id"))
    return Seen("", "", handle=raw)


async def started_by_mention(slack, command):
    await slack.told("Host", lambda me: slack.slack.post(me, "C1", f"{slack.mention} {command}"))
    await slack.rest()
    return await slack.next_scene()


@pytest.mark.parametrize(
    ("start", "command"),
    [
        ("/debate Tea? rounds:1", "/scene note It rains on zqxroad"),
        ("/debate Tea? rounds:1", "/scene retry Mention zqxroad"),
        ("/debate Tea? rounds:1", "/roll 1d20 zqxroad"),
        ("/council A bridge? seat:Auditor", "/propose We build it on zqxroad."),
        ("/council A bridge? seat:Dreamer", "/vote reject reason:zqxroad"),
        ("/dnd start role:watch rounds:1", "/join name:Zqxmira class:rogue"),
    ],
)
async def test_deleting_a_command_erases_its_words_in_the_scene_and_its_forks_and_says_so(
    slack, start, command
):
    thread = await slack.play(start)
    await thread.command("Host", command)
    await fork_of(thread)
    assert stored(slack)

    await thread.delete(typed_with(slack, command[1:]))

    assert stored(slack) == []
    assert any("was deleted, so those words are gone" in notice for notice in thread.notices)


async def test_deleting_a_command_that_gave_no_words_changes_nothing(slack):
    thread = await slack.play("/dnd start role:watch rounds:1")
    for command in ("/join", "/roll 1d20", "/scene pause"):
        await thread.command("Host", command)
    before = slack.rows("SELECT * FROM events")

    for word in ("!join", "!roll", "!scene pause"):
        await thread.delete(typed_with(slack, word))

    assert slack.rows("SELECT * FROM events") == before


async def test_deleting_the_message_that_started_a_scene_erases_only_what_it_gave(slack):
    thread = await started_by_mention(
        slack, 'debate Is zqxroad safe? cast:"Zqxdana, Kid" language:zqxish rounds:1'
    )
    await thread.say("Host", "I do hope so.")

    await thread.delete(typed_with(slack, "zqxroad"))
    await thread.press("Host", "Continue")

    assert stored(slack) == []
    assert thread.speakers[-2:] == ["Character 1", "Kid"]
    assert "I do hope so." in slack.model.last.text


@pytest.mark.parametrize("command", ["dnd start role:watch rounds:1", "scenario river-treaty"])
async def test_a_scene_keeps_the_words_that_its_starting_message_never_had(slack, command):
    thread = await started_by_mention(slack, command)
    before = slack.rows("SELECT * FROM events")

    await thread.delete(typed_with(slack, command))

    assert slack.rows("SELECT * FROM events") == before


async def test_a_topic_and_a_note_follow_an_edit_and_the_cast_that_it_still_names_stays(slack):
    thread = await started_by_mention(slack, 'debate Is zqxtea safe? cast:"Socrates, Kid" rounds:1')
    await thread.command("Host", "/scene note It zqxrains")

    edited = f'{slack.mention} debate Is tea safe? cast:"Socrates, Kid" rounds:1'
    await thread.edit(typed_with(slack, "zqxtea"), edited)
    await thread.edit(typed_with(slack, "zqxrains"), "!scene note It rains")
    await thread.press("Host", "Continue")

    assert stored(slack) == []
    assert thread.speakers[-2:] == ["Socrates", "Kid"]
    assert "Is tea safe?" in slack.model.last.text
    assert "- It rains" in slack.model.last.text


async def test_an_edited_draft_is_withdrawn_since_seats_have_voted_on_the_old_text(slack):
    thread = await slack.play("/council A bridge? seat:Auditor")
    await thread.command("Host", "/propose We build it on zqxroad.")

    await thread.edit(typed_with(slack, "zqxroad"), "!propose We build nothing.")

    assert stored(slack) == []
    assert not slack.rows("SELECT 1 FROM events WHERE text LIKE '%build nothing%'")
    assert any("has to be given again" in notice for notice in thread.notices)


async def test_an_edit_does_not_bring_back_a_note_that_was_forgotten(slack):
    thread = await slack.play("/debate Tea? rounds:1")
    await thread.command("Host", "/scene note It zqxrains")
    await thread.command("Host", "/forget")

    await thread.edit(typed_with(slack, "zqxrains"), "!scene note It zqxpours")

    assert stored(slack) == []


async def test_reading_back_finds_a_deleted_command_and_spares_those_typed_in_the_channel(slack, monkeypatch):
    monkeypatch.setattr("bot.inbox.backlog.SHOWN_WITHIN_SECONDS", 0)
    thread = await started_by_mention(slack, "debate Is tea safe? rounds:1")
    await slack.told("Host", lambda me: slack.slack.post(me, "C1", f"{slack.mention} scene note It snows"))
    await thread.command("Host", "/scene note It zqxrains")
    await slack.shut_down()
    await thread.delete(typed_with(slack, "zqxrains"))
    slack.give_up_on_redelivery()

    await slack.boot()
    await thread.press("Host", "Continue")

    assert stored(slack) == []
    assert "Is tea safe?" in slack.model.last.text
    assert "- It snows" in slack.model.last.text


def describing(text):
    return lambda request: text if "Describe that world" in request.text else None


def texts(table, kind):
    return [text for (text,) in table.rows("SELECT text FROM events WHERE kind = ? ORDER BY seq", kind)]


@pytest.mark.parametrize("command", ["/roll 1d20 luck", "/scene note Keep it short"])
async def test_a_world_outlasts_a_command_whose_words_it_lacks(slack, command):
    slack.model.responder = describing("A land of towers.")
    world = await slack.play("/worldbuild A city rounds:1 paused:yes")
    await world.command("Host", command)
    await world.press("Host", "Continue")
    assert texts(slack, "world_built") == ["A land of towers."]
    await world.delete(typed_with(slack, command[1:]))
    assert texts(slack, "world_built") == ["A land of towers."]


async def test_a_world_outlasts_a_typo_fixed_in_its_topic(slack):
    slack.model.responder = describing("A land of towers.")
    world = await started_by_mention(slack, "worldbuild A drownd city rounds:1")
    assert texts(slack, "world_built") == ["A land of towers."]
    await world.edit(typed_with(slack, "drownd"), f"{slack.mention} worldbuild A drowned city rounds:1")
    assert texts(slack, "world_built") == ["A land of towers."]


async def test_a_councils_papers_outlast_a_note(slack):
    thread = await slack.play("/council A bridge? rounds:1 paused:yes")
    await thread.command("Host", "/scene note luck")
    await thread.press("Host", "Continue")
    before = texts(slack, "filed")
    assert len(before) == 3
    await thread.delete(typed_with(slack, "note luck"))
    assert texts(slack, "filed") == before


@pytest.mark.parametrize("wish", ["Zqxdana Lee", "a zqxgrumpy cat"])
async def test_a_typed_cast_that_ends_in_a_short_word_is_erased(slack, wish):
    thread = await started_by_mention(slack, f'debate Tea? cast:"{wish}, Kid" rounds:1')
    await thread.delete(typed_with(slack, wish))
    assert stored(slack) == []


async def test_a_typed_cast_whose_invention_failed_is_erased(slack):
    slack.model.responder = lambda request: "no json" if "Describe this character" in request.text else None
    thread = await started_by_mention(slack, 'debate Tea? cast:"Zqxdana, Kid" rounds:1')
    await thread.delete(typed_with(slack, "Zqxdana"))
    assert stored(slack) == []


async def test_a_council_keeps_the_language_that_its_edited_message_still_gives(slack):
    thread = await started_by_mention(slack, "council A brige? language:French paused:yes")
    await thread.edit(
        typed_with(slack, "brige"), f"{slack.mention} council A bridge? language:French paused:yes"
    )
    opened = (await scene_of(slack)).opened
    assert (opened.text, opened.language, opened.setup.get("document")) == (
        "A bridge?",
        "French",
        "decision memo",
    )


async def test_deleting_a_restart_spares_the_opening_line(slack):
    thread = await slack.play("/chat Hello there friends. seat:Dreamer rounds:1")
    await thread.command("Host", "/scene restart")
    before = [line.text for line in (await scene_of(slack)).story.lines]
    assert before[0] == "Hello there friends."
    await thread.delete(typed_with(slack, "scene restart"))
    assert [line.text for line in (await scene_of(slack)).story.lines] == before


async def test_a_note_does_not_take_the_argument_of_another_command(slack):
    thread = await slack.play("/debate Tea? rounds:1")
    await thread.command("Host", "/scene note It rains")
    await thread.edit(typed_with(slack, "It rains"), "!roll 1d20")
    assert (await scene_of(slack)).story.notes == ["(erased)"]


async def test_a_game_loses_the_language_that_its_worlds_message_gave(slack):
    world = await started_by_mention(slack, "worldbuild A city language:zqxish rounds:1")
    await world.press("Bob", "Play D&D in this world")
    await slack.rest()
    await world.delete(typed_with(slack, "zqxish"))
    assert stored(slack) == []


async def test_a_game_loses_a_world_that_repeats_the_messages_file(slack, tmp_path):
    slack.model.responder = describing("A land of zqxtowers.")
    (file := tmp_path / "lore.txt").write_text("It has zqxtowers.")
    await slack.command("Host", f"/worldbuild A city rounds:1 brief:{file}")
    await slack.rest()
    world = await slack.next_scene()
    await world.press("Bob", "Play D&D in this world")
    await slack.rest()
    await world.delete(typed_with(slack, "worldbuild A city"))
    assert stored(slack) == []


async def test_a_game_loses_the_topic_of_its_world(slack):
    slack.model.responder = describing("A land of zqxtowers.")
    world = await started_by_mention(slack, "worldbuild A city of zqxtowers rounds:1")
    await world.press("Bob", "Play D&D in this world")
    await slack.rest()
    await world.delete(typed_with(slack, "zqxtowers"))
    assert stored(slack) == []


async def test_a_note_typed_in_the_channel_before_an_upgrade_is_not_taken_for_deleted(slack, monkeypatch):
    monkeypatch.setattr("bot.inbox.backlog.SHOWN_WITHIN_SECONDS", 0)
    thread = await slack.play("/debate Tea? rounds:1")
    await slack.told("Host", lambda me: slack.slack.post(me, "C1", f"{slack.mention} scene note It snows"))
    await slack.rest()
    await slack.shut_down()
    slack.rows("UPDATE events SET source = copy_of, copy_of = NULL WHERE kind = 'noted'")
    as_format_4(slack)
    slack.rows("DROP TABLE community_settings")
    slack.rows("UPDATE alembic_version SET version_num = '0003'")

    await slack.boot()
    await thread.press("Host", "Continue")

    assert texts(slack, "noted") == ["It snows"]
