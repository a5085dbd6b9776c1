import asyncio

import pytest

from bot.inbox.arrivals import Arrivals
from bot.platforms.discord.platform import DiscordPlatform
from personas.llm.prompt import tagged
from tests.features.test_council import ACCEPT, deciding
from tests.features.test_dnd import DungeonMaster
from tests.features.test_island import thinking
from tests.support.standins.model import Fails

DEBATE = "/debate Should cities ban cars? rounds:1"
ROUND = ["Contrarian", "Peacemaker"]


async def test_retry_changes_the_words_and_not_the_dice(table):
    table.model.responder = DungeonMaster()
    thread = await table.play("/dnd start")
    table.model.will(
        {"kind": "check", "skill": "stealth"}, "A zebra sees you.", "An okapi sees you.", "A yak."
    )
    await thread.say("Host", "I sneak.")
    [roll] = thread.rolls

    await thread.command("Host", "/scene retry")
    await thread.command("Host", "/scene retry make it hairier")

    assert [message.text for message in thread.story[2:]] == ["A yak."]
    assert thread.rolls == [roll]
    assert roll in table.model.last.messages[-1][1]
    assert "make it hairier" in table.model.last.text

    retried = len(table.model.requests)
    await table.restart()
    await thread.say("Host", "I wait.")
    await thread.command("Ada", "/summary")
    later = "".join(request.text for request in table.model.requests[retried:]) + await thread.export(
        "Ada", "json"
    )
    assert "A yak." in table.model.last.text
    assert "zebra" not in later
    assert "okapi" not in later


async def test_a_retried_opening_line_is_in_no_later_prompt(terminal):
    thread = await terminal.play("/chat A zebra walked in. cast:Dreamer")

    await thread.command("Host", "/scene retry")
    await thread.say("Host", "Hello.")

    assert "zebra" not in terminal.model.last.text


async def test_a_retried_thought_leaves_the_islands_card(terminal):
    thinking(terminal.model, coin="A")
    thread = await terminal.play("/island seed:3 paused:yes")
    terminal.model.will({"thought": "A zebra guards that coin.", "coin": "A"}, "Off I go, then.")
    await thread.command("Host", "/scene step")

    await thread.command("Host", "/scene retry")

    assert "Off I go, then." in thread.card
    assert "zebra" not in await thread.export("Ada", "json")


async def test_a_stop_ends_a_retry_that_is_failing(terminal):
    thread = await terminal.play(DEBATE)
    draft = terminal.model.hold(Fails(401))
    await thread.command("Host", "/scene retry", wait=False)
    await draft.reached()

    await thread.command("Host", "/scene stop")
    await terminal.restart()
    await terminal.rest()

    assert len(terminal.model.requests) == 3


async def test_a_fork_says_so_if_it_has_ended_or_has_another_host(terminal):
    deciding(terminal.model, {"text": "Build a bridge."}, ACCEPT, ACCEPT)
    thread = await terminal.play('/council A bridge? rounds:1 secrets:"Auditor: no money"')

    await thread.command("Ada", "/scene fork")

    arrival = (await terminal.next_scene()).last
    assert arrival.text.splitlines()[-2:] == [
        "It has ended. /scene undo goes back to before the end.",
        "It holds secrets, so its host is still Host.",
    ]
    assert arrival.pinged == ("Host",)


async def test_a_fork_goes_its_own_way(table):
    table.model.will("Ban them all.")
    thread = await table.play(DEBATE)

    await thread.command("Ada", "/scene fork")
    fork = await table.next_scene()
    await fork.say("Ada", "What about zebras?")
    assert "Ban them all." in table.model.last.text
    await thread.press("Host", "Continue")

    assert (fork.speakers, thread.speakers) == (["Ada", *ROUND], ROUND * 2)
    assert "zebras" not in table.model.last.text


async def test_a_persons_edit_and_deletion_are_honoured(chat):
    thread = await chat.play(DEBATE)
    await thread.say("Ada", "My address is 5 Zebra Road.")
    mine = thread.story[2]

    await thread.edit(mine, "I live in town.")
    await thread.press("Host", "Continue")
    assert tagged("Ada", "I live in town.") in chat.model.last.text
    assert "Zebra" not in chat.model.last.text

    await thread.delete(mine)
    await chat.restart()
    await thread.command("Bob", "/summary")
    assert "Ada" not in chat.model.last.text
    exported = await thread.export("Bob", "json")
    assert "Zebra" not in exported
    assert "in town" not in exported


async def test_an_edit_and_a_deletion_made_while_the_bot_is_down_are_honoured_too(chat, monkeypatch):
    monkeypatch.setattr("bot.inbox.backlog.SHOWN_WITHIN_SECONDS", 0)
    thread = await chat.conversation("Bob", "Is tea better than cocoa?")
    await thread.call("Host", "/debate Tea? rounds:1")
    for text in ("I live in Zebra Road.", "My code is 4711.", "I like lapsang."):
        await thread.say("Ada", f"{chat.mention} {text}")
    address, code, _ = (message for message in thread.story if message.speaker == "Ada")
    await chat.shut_down()

    await thread.edit(address, "I live in town.")
    await thread.delete(code)
    await thread.edit(thread.messages[0], "Is tea better than mate?")
    chat.give_up_on_redelivery()
    await chat.boot()
    await thread.press("Host", "Continue")

    words = ("cocoa", "than mate", "Zebra", "in town", "4711", "lapsang")
    assert [word for word in words if word in chat.model.last.text] == ["than mate", "in town", "lapsang"]


@pytest.mark.parametrize("cast", ["Dreamer", "Dreamer,Farmer"])
async def test_a_chat_answers_the_message_that_it_starts_from_and_keeps_no_copy(chat, cast):
    thread = await chat.conversation("Ada", "My address is 5 Zebra Road.")
    await thread._say("Bob", "Nice place.")
    await chat.heard()
    await thread.call("Host", f"/chat rounds:1 cast:{cast}")
    assert "Zebra" in chat.model.last.text

    await thread.delete(thread.messages[0])
    await thread.say("Bob", f"{chat.mention} And now?")

    assert ("And now?" in chat.model.last.text, "Zebra" in chat.model.last.text) == (True, False)


async def test_a_proxys_deletion_of_the_original_takes_nothing_back(discord):
    thread = await discord.play(DEBATE)
    await thread.say("Ada", "k: Zebras!")
    discord.bridge.post_by_webhook(thread.id, "Kit", "Zebras!", pluralkit=True)

    await thread.delete(thread.story[2])
    await thread.press("Host", "Continue")

    assert "Zebras!" in discord.model.last.text


async def test_a_repost_made_while_the_bot_is_down_is_no_deletion_and_no_second_message(discord, monkeypatch):
    monkeypatch.setattr("bot.inbox.backlog.SHOWN_WITHIN_SECONDS", 0)
    thread = await discord.play(DEBATE)
    await thread.say("Ada", "k: Zebras!")
    await discord.shut_down()
    discord.bridge.post_by_webhook(thread.id, "Kit", "Zebras!", pluralkit=True)
    await thread.delete(thread.story[2])

    await discord.boot()
    await discord.rest()

    assert discord.rows("SELECT kind FROM events WHERE author IS NOT NULL") == [
        ("opened",),
        ("said",),
        ("reposted",),
    ]


async def test_a_deletion_that_overtakes_the_read_back_of_its_message_is_honoured(discord, monkeypatch):
    thread = await discord.play(DEBATE)
    await discord.shut_down()
    await thread.say("Ada", "My code is zebra.")
    read, amend, deleted = DiscordPlatform.read, Arrivals._amend, asyncio.Event()

    async def overtaken(*arguments):
        messages = await read(*arguments)
        discord.backend.delete_message(thread.id, int(messages[-1].id))
        await deleted.wait()
        return messages

    monkeypatch.setattr(DiscordPlatform, "read", overtaken)
    monkeypatch.setattr(Arrivals, "_amend", lambda *arguments: deleted.set() or amend(*arguments))
    await discord.boot()
    await thread.say("Bob", "And now?")

    assert "zebra" not in discord.model.last.text


async def test_a_note_is_pinned_for_the_whole_cast_until_it_is_dropped(table):
    thread = await table.play(DEBATE)

    await thread.command("Host", "/scene note The year is 1890.")
    await thread.press("Host", "Continue")
    assert all("The year is 1890." in request.messages[0][1] for request in table.model.requests[2:])
    assert "📌 1. The year is 1890." in await thread.command("Ada", "/scene status")

    await thread.command("Host", "/scene note remove:1")
    await thread.press("Host", "Continue")
    assert "1890" not in table.model.last.text


async def test_a_scene_that_circles_is_nudged_and_then_rests(table):
    table.model.responder = lambda _: f"Thank you! {table.model.sentence()}"

    thread = await table.play("/debate Cars? rounds:20")

    assert ["going in circles" in request.text for request in table.model.requests] == [False] * 3 + [
        True
    ] * 3
    assert "kept going in circles" in thread.last.text

    table.model.responder = lambda _: None
    await thread.press("Host", "Continue")
    assert len(thread.story) == 40


@pytest.mark.parametrize(
    ("topic", "words"),
    [
        ("Old age", "We take care of them."),
        ("Vaccines", "Thanks to science."),
        ("Why say thank you?", "Thank you."),
    ],
)
async def test_words_that_only_look_like_pleasantries_are_not_stale(terminal, topic, words):
    terminal.model.responder = lambda _: f"{words} {terminal.model.sentence()}"

    assert len((await terminal.play(f"/debate {topic} rounds:5")).story) == 10
