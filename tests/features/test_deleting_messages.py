"""An edited or deleted message's old words leave every scene, and then the disk. Each has "zqx" in it."""

import asyncio

import pytest

from bot.privacy.eraser import Eraser
from personas.llm.prompt import tagged
from tests.features.test_erasing import (  # noqa: F401 (a fixture)
    DEBATE,
    ids_that_never_spell_the_marker,
    is_indexed,
    on_disk,
    quoting_everything,
)
from tests.support.standins.serving import eventually


def stored(table):
    return table.rows(
        "SELECT kind FROM events WHERE text LIKE '%zqx%' OR data LIKE '%zqx%'"
        " UNION ALL SELECT 'snapshot' FROM snapshots WHERE state LIKE '%zqx%'"
    ) + [(word,) for word in ("zqxstreet", "zqxroad") if is_indexed(table, word)]


def as_format_4(table):
    for name in ("segments", "memories", "own_memories"):
        table.rows(f"DROP TABLE {name}")
    table.rows("CREATE TABLE postings (scene TEXT)")
    table.rows('ALTER TABLE scenes RENAME COLUMN erasures TO "indexed"')


def message_with(thread, word):
    return next(message for message in thread.story if word in message.text)


async def scene_of(table):
    return (await table.core.scenes.open(table.rows("SELECT id FROM scenes")[-1][0])).scene


async def fork_of(thread):
    await thread.command("Bob", "/scene fork")
    return await thread.table.next_scene()


@pytest.mark.parametrize("new", ["I live in town.", None], ids=["edited", "deleted"])
async def test_old_words_leave_every_fork_and_report_at_once_and_the_file_at_housekeeping(chat, new):
    await chat.restart(GREENROOM_CONTEXT_TOKENS="1000")
    chat.model.responder = quoting_everything
    thread = await chat.play(DEBATE)
    await thread.say("Ada", "I live in zqxroad.")
    await thread.edit(message_with(thread, "zqx"), "I live in zqxstreet.")
    for _ in range(3):
        await thread.say("Bob", "It bears thinking about at length. " * 30 + "Where do people live?")
    await thread.command("Bob", "/summary")
    second = await fork_of(first := await fork_of(thread))
    assert {("digested",), ("reported",), ("zqxstreet",)} <= set(stored(chat))

    mine = message_with(thread, "zqx")
    await (thread.edit(mine, new) if new else thread.delete(mine))

    assert stored(chat) == []
    for copy in (first, second):
        assert ("I live in town." in await copy.export("Bob", "markdown")) == bool(new)
    await chat.restart()
    await eventually(lambda: b"zqx" not in on_disk(chat))


async def test_a_fork_loses_the_words_although_its_original_is_gone_and_never_posted_them(chat):
    thread = await chat.play("/debate Tea? paused:yes")
    await thread.say("Ada", "I live in zqxroad.")
    fork = await fork_of(thread)
    await thread.command("Host", "/scene delete")

    await thread.delete(message_with(thread, "zqx"))

    assert stored(chat) == []
    assert not any("zqx" in message.text for message in fork.messages)


async def test_a_message_that_was_undone_or_read_by_an_earlier_cast_goes_too(chat):
    talk = await chat.conversation("Ada", "Is zqxfirst fair?")
    await talk.call("Host", "/chat rounds:1")
    await talk.say("Ada", f"{chat.mention} And zqxsecond?")
    await talk.command("Host", "/scene undo")
    await talk.command("Host", "/scene stop")
    await talk.call("Host", "/chat Hello. rounds:1")

    for word in ("zqxsecond", "zqxfirst"):
        await talk.delete(message_with(talk, word))

    assert stored(chat) == []


async def test_a_message_that_is_deleted_while_a_scene_is_being_prepared_is_not_kept(chat):
    talk = await chat.conversation("Bob", "Tea?")
    await talk.say("Ada", "I have zqxillness.")
    invention = chat.model.hold()
    starting = asyncio.create_task(talk.call("Bob", "/debate Tea? rounds:1 cast:Socrates,Kid"))
    await invention.reached()

    deleting = asyncio.create_task(talk.delete(message_with(talk, "zqx")))
    await eventually(lambda: any(changes for _, changes in chat.core._arrivals.eraser._preparing))
    invention.release()
    await asyncio.gather(starting, deleting)

    assert (stored(chat), talk.speakers[-1]) == ([], "Kid")


async def test_a_world_goes_with_the_words_that_it_repeats_but_outlasts_any_others(chat):
    chat.model.responder = lambda request: (
        "A land of zqxtowers." if "Describe that world" in request.text else None
    )
    world = await chat.play("/worldbuild A city rounds:1 paused:yes")
    await world.say("Ada", "It has zqxtowers.")
    await world.say("Ada", "Whoops.")
    await world.press("Host", "Continue")
    await world.delete(message_with(world, "Whoops"))
    await world.press("Bob", "Play D&D in this world")
    assert {("world_built",), ("briefed",)} <= set(stored(chat))

    await world.delete(message_with(world, "It has"))

    assert stored(chat) == []
    assert "since been erased" in await world.press("Bob", "Play D&D in this world")
    chat.model.responder = lambda _: None
    await world.command("Host", "/scene undo")
    await world.press("Host", "Continue")
    assert world.last.text == "The world is built."


async def test_a_game_loses_a_world_that_repeats_a_message_although_the_worlds_scene_is_gone(chat):
    chat.model.responder = lambda request: (
        "A land of zqxtowers." if "Describe that world" in request.text else None
    )
    world = await chat.play("/worldbuild A city rounds:1 paused:yes")
    await world.say("Ada", "It hsa zqxtowers.")
    await world.press("Host", "Continue")
    await world.press("Bob", "Play D&D in this world")
    await world.command("Host", "/scene delete")

    await world.edit(message_with(world, "hsa"), "It has zqxtowers.")
    assert ("briefed",) in stored(chat)
    await world.delete(message_with(world, "It has"))

    assert stored(chat) == []


async def test_deleting_an_early_message_costs_only_the_digests_that_were_made_from_it(chat):
    await chat.restart(GREENROOM_CONTEXT_TOKENS="2000")
    thread = await chat.play(DEBATE)
    await thread.say("Ada", "I live in zqxroad.")
    for number in range(16):
        await thread.say("Bob", f"Point {number} bears thinking about at length. " * 30)
    stretches = "SELECT text FROM events WHERE kind = 'digested' AND json_extract(data, '$.since') > 0"
    later, asked = chat.rows(stretches), len(chat.model.requests)

    await thread.delete(message_with(thread, "zqx"))
    await thread.press("Host", "Continue")

    assert len(later) >= 3
    assert chat.rows(stretches)[: len(later)] == later
    read_again = " ".join(each.text for each in chat.model.requests[asked:] if "note-taker" in each.text)
    assert "Point 0" in read_again
    assert not any(word in read_again for word in ("zqx", "Point 5", "Point 7"))
    story = (await scene_of(chat)).story
    assert (story.gaps, story.digests[0].since) == ([], 0)


async def test_a_message_that_an_edit_made_table_talk_can_be_edited_back(chat):
    thread = await chat.play(DEBATE)
    await thread.say("Ada", "Zebras!")
    mine = message_with(thread, "Zebras")

    await thread.edit(mine, "// Zebras!")
    await thread.edit(mine, "Lions!")
    await thread.press("Host", "Continue")

    assert tagged("Ada", "Lions!") in chat.model.last.text


@pytest.mark.parametrize("how", ["forget", "delete"])
async def test_a_fork_made_while_an_erasure_runs_loses_the_words(discord, monkeypatch, how):
    thread = await discord.play("/debate Tea? paused:yes")
    await thread.say("Ada", "I live in zqxroad.")
    reached, go, erase = asyncio.Event(), asyncio.Event(), Eraser._erase

    async def slow(self, scene, decide):
        """As when earlier scenes in the list take a while."""
        if not reached.is_set():
            reached.set()
            await go.wait()
        return await erase(self, scene, decide)

    monkeypatch.setattr(Eraser, "_erase", slow)
    erasing = asyncio.create_task(
        discord.command("Ada", "/forget") if how == "forget" else thread.delete(message_with(thread, "zqx"))
    )
    await reached.wait()
    forking = asyncio.create_task(thread.command("Bob", "/scene fork"))
    await eventually(lambda: discord.rows("SELECT count(*) FROM scenes") == [(2,)])
    await discord.next_scene()
    go.set()
    await asyncio.gather(erasing, forking)
    assert stored(discord) == []


async def test_digests_are_merged_again_after_a_stretch_of_one_message_is_deleted(slack):
    await slack.restart(GREENROOM_CONTEXT_TOKENS="2000")
    made = []

    def digesting(request):
        if "Summarize the text above" in request.text:
            made.append(name := f"Digest{len(made)}x")
            return f"{name}. " + " ".join(slack.model.sentence() for _ in range(8))
        return None

    slack.model.responder = digesting
    thread = await slack.play("/debate Tea? paused:yes rounds:1")
    await thread.say("Ada", "Long zqx " + "word after word. " * 400)
    await thread.press("Host", "Continue")
    for number in range(16):
        await thread.say("Bob", f"Point {number} bears thinking about at length. " * 30)
    await thread.delete(message_with(thread, "zqx"))
    await thread.press("Host", "Continue")
    await thread.press("Host", "Continue")
    story = (await scene_of(slack)).story
    assert all(each.text[:8] in slack.model.last.text for each in story.digests)
