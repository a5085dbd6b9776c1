"""Halting, forgetting and deleting. Every word that must go contains "zqx"."""

import asyncio
import time
from unittest.mock import Mock

import pytest

from personas.memory.segment import Segment
from storage.errors import StorageError
from tests.support.standins.serving import eventually

DEBATE = "/debate Tea? rounds:1"


@pytest.fixture(autouse=True)
def ids_that_never_spell_the_marker(monkeypatch):
    monkeypatch.setattr("bot.scenes.new_scene._ID_LETTERS", "abcdefgh")


def is_indexed(table, word):
    segments = (Segment.from_bytes(content) for (content,) in table.rows("SELECT content FROM segments"))
    return any(each.lines.uses(word) or each.notes.uses(word) for each in segments)


def on_disk(table):
    return b"".join(
        path.read_bytes() for path in table.database.parent.glob("greenroom.db*") if path.is_file()
    )


def quoting_everything(request):
    """A summariser that keeps every word that must go. Personas' replies stay, so theirs keep none."""
    words = {word.strip('".,?') for word in request.text.split() if "zqx" in word}
    is_a_turn = request.schema or request.speaker in ("Contrarian", "Peacemaker")
    return None if is_a_turn or not words else f"They spoke of {' and '.join(sorted(words)[:20])}."


async def test_anybody_can_halt_a_scene_and_nothing_says_who(table):
    draft = table.model.hold("Too late.")
    thread = await table.start(DEBATE)
    await draft.reached()

    assert "Nobody is told" in await thread.press("Shy", "Halt")
    draft.release()
    await thread.press("Shy", "Halt")
    await thread.say("Ada", "Go on anyway.")

    assert thread.speakers == ["Ada"]
    assert sum("Somebody asked to stop" in notice for notice in thread.notices) == 1
    assert b"Shy" not in on_disk(table)
    await thread.press("Host", "Continue")
    assert len(thread.story) > 1


async def test_a_halt_from_the_channel_stops_every_scene_that_may_be_meant(chat):
    draft = chat.model.hold()
    playing = await chat.start(DEBATE)
    await draft.reached()
    await chat.start("/debate Coffee? paused:yes", by="Bob")
    await (await chat.start("/debate Cocoa? paused:yes")).command("Host", "/scene stop", wait=False)

    reply = await chat.command("Shy", "/scene halt")
    draft.release()
    await chat.rest()

    assert (reply, playing.story) == ("This channel's 2 scenes are paused. Nobody is told who asked.", [])


async def test_forget_leaves_no_word_in_any_scene_fork_cache_prompt_or_file(table):
    await table.restart(GREENROOM_CONTEXT_TOKENS="1000")
    table.model.responder = quoting_everything
    thread = await table.play("/debate Is zqxtopic fair? rounds:2", by="Ada")
    await thread.say("Bob", "My cat is called Mittens.")
    await thread.command("Ada", "/scene note Mind zqxnote.")
    await thread.command("Ada", "/roll d6 zqxroll")
    await thread.press("Ada", "Whisper", {"seat": "Contrarian", "text": "Psst, zqxwhisper."})
    await thread.command("Ada", "/scene retry say zqxdirection")
    for number in range(3):
        await thread.say("Ada", f"Consider zqxword{number}. " + "It bears thinking about at length. " * 30)
    await thread.say("Bob", "What is my cat called?")
    await thread.command("Bob", "/summary")
    await thread.command("Bob", "/scene fork")
    fork = await table.next_scene()
    assert table.rows("SELECT 1 FROM events WHERE kind = 'digested' AND text LIKE '%zqx%'")
    assert is_indexed(table, "zqxword0")

    assert "from 2 scenes" in await thread.command("Ada", "/forget")

    assert b"zqx" not in on_disk(table)
    assert not is_indexed(table, "zqxword0")
    table.model.requests.clear()
    await fork.say("Bob", "So what is my cat called?")
    await table.restart()
    await thread.say("Bob", "What is my cat called, again?")
    await thread.command("Bob", "/summary")
    assert not any("zqx" in request.text for request in table.model.requests)
    assert any("Mittens" in request.text for request in table.model.requests)
    assert "zqx" not in await thread.export("Bob", "json")


@pytest.mark.parametrize(
    ("start", "deeds", "state"),
    [
        ("/chat Good zqxmorning. rounds:1", ["/join Contrarian", "And zqxmore."], "/scene status"),
        (
            '/council Who pays for zqxbridge? rounds:1 cast:Auditor,Dreamer seat:Auditor secrets:"Dreamer: zqxbrief"',
            ["I say zqxspeech.", "/propose The zqxdraft shall stand.", "/vote reject reason:zqxreason"],
            "/scene status",
        ),
        ("/dnd start Find zqxbell", ["I attack the zqxdoor.", "I search for zqxtraps."], "/sheet"),
        ("/island 3 steps:4", ["Go zqxnorth!"], "/scene status"),
        ("/dnd start Find zqxbell role:dm", ["You see a zqxgate.", "/dnd fight a wolf"], "/sheet"),
    ],
    ids=["chat", "council", "dnd", "island", "dungeon master"],
)
async def test_every_mode_forgets_the_words_and_keeps_the_game(terminal, start, deeds, state):
    thread = await terminal.play(start, by="Ada")
    for deed in deeds:
        await thread.command("Ada", deed)
    before = await thread.command("Ada", state)

    await thread.command("Ada", "/forget")
    await terminal.restart()

    assert b"zqx" not in on_disk(terminal)
    after = await thread.command("Ada", state)
    assert [line for line in before.splitlines()[1:] if "zqx" not in line and line not in after] == []


async def test_a_premise_that_passed_to_another_persons_game_is_still_its_authors(terminal):
    world = await terminal.play("/worldbuild A zqxcity rounds:1", by="Ada")
    await world.press("Bob", "Play D&D in this world")

    assert "from 2 scenes" in await terminal.command("Ada", "/forget")
    assert b"zqx" not in on_disk(terminal)


async def test_nothing_that_reads_the_thread_brings_forgotten_words_back(chat):
    talk = await chat.conversation("Ada", "I think zqxfirst matters.")
    await talk.say("Bob", "Shall we ask the cast?")
    await talk.call("Bob", "/dnd start role:watch rounds:1")
    await talk.say("Ada", "Said zqxlater, when the cast was away.")
    await talk.call("Ada", "/forget")
    chat.model.requests.clear()

    await talk.edit(talk.messages[0], "I think zqxedited matters.")
    await chat.restart()
    await talk.say("Ada", "But this is new.")
    await talk.press("Bob", "Continue")
    await talk.call("Bob", "/council Who pays? rounds:1")

    assert not any("zqx" in request.text for request in chat.model.requests)
    assert "But this is new." in "".join(request.text for request in chat.model.requests)
    assert b"zqx" not in on_disk(chat)


async def test_a_proxys_repost_of_forgotten_words_is_not_read_by_a_later_cast(discord):
    talk = await discord.conversation("Bob", "Tea?")
    await talk.call("Bob", f"{DEBATE} paused:yes")
    await talk.say("Ada", "k: Mind zqxword.")
    original = talk.last
    discord.bridge.post_by_webhook(talk.id, "Kit", "Mind zqxword.", pluralkit=True)
    await talk.delete(original)
    await talk.call("Bob", "/scene stop")

    elsewhere = await discord.conversation("Bob", "Coffee?")
    discord.bridge.post_by_webhook(elsewhere.id, "Kit", "I am another Kit.", pluralkit=True)
    await elsewhere.call("Bob", DEBATE)

    await talk.call("Ada", "/forget")
    await talk.call("Bob", "/chat Hello. rounds:1")

    assert b"zqx" not in on_disk(discord)
    assert b"I am another Kit." in on_disk(discord)


async def test_forget_reaches_a_scene_that_is_still_being_prepared(discord):
    talk = await discord.conversation("Ada", "I have zqxillness.")
    # With no usable plan, code writes the opening.
    discord.model.responder = lambda request: "nonsense" if request.schema else None
    invention = discord.model.hold("nonsense")
    starting = asyncio.create_task(talk.call("Bob", "/dnd start"))
    await invention.reached()

    await discord.slash("Ada", talk.handle, "/forget")
    invention.release()
    await starting

    assert talk.speakers[-1] == "Dungeon Master"
    assert b"zqx" not in on_disk(discord)


async def test_a_draft_and_a_snapshot_made_before_forgetting_do_not_outlive_it(terminal):
    thread = await terminal.play("/debate Tea? rounds:47")
    await thread.say("Ada", "Mind zqxword.")
    await thread.say("Bob", "Go on.")
    assert terminal.rows("SELECT 1 FROM snapshots WHERE state LIKE '%zqx%'")
    draft = terminal.model.hold("As for zqxword, no.")
    await thread.say("Bob", "And so?", wait=False)
    await draft.reached()

    await thread.command("Ada", "/forget", wait=False)
    draft.release()
    await terminal.rest()

    assert b"zqx" not in on_disk(terminal)


async def test_deleting_a_playing_scene_erases_it_and_stops_its_spending(table):
    other = await table.play(DEBATE)
    table.model.will("First, zqxreply.")
    draft = table.model.hold()
    thread = await table.start("/debate Is zqxtopic fair?")
    await draft.reached()

    assert "The scene is erased" in await thread.command("Host", "/scene delete")
    calls = len(table.model.requests)
    await thread.say("Ada", "Anybody?")

    assert b"zqx" not in on_disk(table)
    assert "scene" in await thread.press("Host", "Continue")
    assert len(table.model.requests) == calls
    assert "Hosted by" in await other.command("Ada", "/scene status")


async def test_a_scene_is_deleted_only_from_its_own_thread(chat):
    await chat.play(DEBATE)

    assert "in its own thread" in await chat.command("Host", "/scene delete")
    assert chat.rows("SELECT count(*) FROM scenes") == [(1,)]


async def test_a_scene_that_another_process_deleted_just_stops(terminal):
    draft = terminal.model.hold()
    await terminal.start(DEBATE)
    await draft.reached()
    [(scene,)] = terminal.rows("SELECT id FROM scenes")

    await terminal.core.store.erasures.delete(scene)
    draft.release()
    await terminal.rest()

    assert len(terminal.model.requests) == 1


async def test_retention_erases_only_scenes_that_have_been_idle_for_that_long(chat):
    await chat.play("/debate Is zqxtopic fair? rounds:1")
    chat.rows("UPDATE scenes SET active_at = ?", time.time() - 31 * 24 * 3600)
    recent = await chat.play(DEBATE)
    await chat.restart()
    assert b"zqx" in on_disk(chat)

    await chat.restart(GREENROOM_RETENTION_DAYS="30")

    await eventually(lambda: b"zqx" not in on_disk(chat))
    assert "Hosted by" in await recent.command("Ada", "/scene status")


async def test_talk_outside_a_scenes_thread_is_never_stored(chat):
    await chat.play(DEBATE)
    talk = await chat.conversation("Ada", "Private zqxtalk.")
    await talk.say("Bob", "More zqxtalk.")
    await talk.call("Bob", "/summary")

    assert b"zqx" not in on_disk(chat)


async def test_a_scrub_that_failed_is_finished_by_housekeeping(terminal, monkeypatch):
    monkeypatch.setattr("bot.app.retention._EVERY_SECONDS", 0.01)
    thread = await terminal.play("/debate Is zqxtopic fair? rounds:1")
    await terminal.restart()
    with monkeypatch.context() as busy:
        busy.setattr("storage.drivers.SQLiteDriver.scrub", Mock(side_effect=StorageError("Busy.")))
        assert "Traces may be left" in await thread.command("Host", "/scene delete")
        assert b"zqx" in on_disk(terminal)

    assert await eventually(lambda: b"zqx" not in on_disk(terminal))


@pytest.mark.parametrize(
    "start",
    [
        '/debate Tea? rounds:1 cast:"Zqxname, my boss zqxboss who shouts" language:zqxish',
        "/council A bridge? rounds:1 document:zqxtreaty",
        '/dnd start The bell name:Zqxhero party:"Zqxfriend, a zqxgrumpy cleric"',
    ],
    ids=["cast", "document", "heroes"],
)
async def test_forget_erases_all_that_a_host_typed_and_the_scene_plays_on(terminal, start):
    terminal.model.responder = lambda request: (
        {"kind": "check"} if "You are the referee" in request.text else None
    )
    thread = await terminal.play(start, by="Ada")
    await thread.command("Ada", "I look around.")
    await thread.command("Bob", "/scene fork")
    fork = await terminal.next_scene()

    await thread.command("Ada", "/forget")
    terminal.model.requests.clear()
    turns = len(fork.story)
    await fork.command("Bob", "/scene restart")

    assert b"zqx" not in on_disk(terminal).lower()
    assert len(fork.story) > turns
    assert not any("(erased)" in request.text for request in terminal.model.requests)


async def test_forget_erases_a_hero_that_a_guest_named_and_no_other(terminal):
    thread = await terminal.play("/dnd start name:Mira", by="Ada")
    await thread.command("Bob", "/join Zqxhero the rogue")

    await thread.command("Bob", "/forget")

    assert b"zqx" not in on_disk(terminal).lower()
    assert "Character 4, level 1 rogue" in await thread.command("Bob", "/sheet")
    assert "Mira, level 1" in await thread.command("Ada", "/sheet")


SCENARIO = """
name = "Orchard"
mode = "council"
premise = "Who gets zqxorchard?"
brief = "It has zqxtrees."
document = "zqxwill"
language = "zqxish"
rounds = 1
[[cast]]
name = "Farmer"
brief = "They are zqxdying."
[[cast]]
name = "Zqxniece"
description = "You are zqxkind."
"""


async def test_forget_erases_a_scenario_and_a_persona_from_the_scenes_of_others(terminal, tmp_path):
    (file := tmp_path / "orchard.toml").write_text(SCENARIO)
    (card := tmp_path / "moss.toml").write_text(
        'name = "Moss"\ndescription = "A zqxtroll."\ngreeting = "Zqxhrm."'
    )
    await terminal.command("Ada", f"/scenario file:{file}")
    await terminal.command("Ada", f"/persona import {card}")
    await terminal.command("Bob", "/persona create Fern description:Green")
    council = await terminal.play("/scenario Orchard", by="Bob")
    chat = await terminal.play("/chat cast:Moss,Fern rounds:1", by="Bob")

    await terminal.command("Bob", "/forget")
    assert terminal.rows("SELECT 1 FROM events WHERE scene = ? AND text LIKE '%zqxdying%'", council.scene)
    reply = await terminal.command("Ada", "/forget")

    assert "from 3 scenes" in reply
    assert "gone too: Moss and Orchard" in reply
    assert b"zqx" not in on_disk(terminal).lower()
    assert "Farmer" in await council.command("Bob", "/scene status")
    assert "Character 1" in await chat.command("Bob", "/scene status")


async def test_forget_erases_a_finished_world_and_the_copy_in_a_game(terminal):
    gallery = {"names": ["Ila", "Oren", "Pim"], "descriptions": ["A keeper of the zqxtowers."] * 3}
    replies = {"Describe that world": "A land of zqxtowers.", "List three to five": gallery}
    terminal.model.responder = lambda request: next(
        (it for cue, it in replies.items() if cue in request.text), None
    )
    world = await terminal.play("/worldbuild A city rounds:1 paused:yes")
    await world.say("Ada", "It has zqxtowers.")
    await world.press("Host", "Continue")
    await world.press("Bob", "Play D&D in this world")

    assert "from 2 scenes" in await terminal.command("Ada", "/forget")
    assert b"zqx" not in on_disk(terminal)


async def test_a_council_never_votes_on_a_draft_that_was_erased(table):
    thread = await table.play("/council A bridge? rounds:1 paused:yes")
    await thread.command("Ada", "/join Auditor")
    await thread.command("Ada", "/propose The zqxdraft shall stand.")
    await thread.command("Ada", "/leave")

    await thread.command("Ada", "/forget")
    assert thread.last.text == "Draft 1 was erased, so the council needs a new one."
    await thread.press("Host", "Continue")

    assert not any("(erased)" in request.text for request in table.model.requests)
    assert thread.last.text == "Agreement: every seat accepted draft 2."
