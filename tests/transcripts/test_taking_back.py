from tests.transcripts.test_council import ACCEPT, deciding
from tests.transcripts.test_dnd import DungeonMaster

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

    await table.restart()
    await thread.say("Host", "I wait.")
    await thread.command("Ada", "/summary")
    later = "".join(request.text for request in table.model.requests[5:]) + await thread.export("Ada", "json")
    assert "A yak." in table.model.last.text
    assert "zebra" not in later
    assert "okapi" not in later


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

    await thread.command("Host", "/scene undo")
    assert thread.speakers == ["Auditor", "Organizer"]
    await thread.press("Host", "Continue")
    assert thread.last.text.startswith("No agreement")

    for _ in range(3):
        await thread.command("Host", "/scene undo")
    assert thread.story == []
    assert "nothing to undo" in await thread.command("Host", "/scene undo")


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
    assert 'Ada said, "I live in town."' in chat.model.last.text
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
    chat.give_up_on_redelivery()
    await chat.boot()
    await thread.press("Host", "Continue")

    words = ("cocoa", "Zebra", "in town", "4711", "lapsang")
    assert [word for word in words if word in chat.model.last.text] == ["cocoa", "in town", "lapsang"]


async def test_a_proxys_deletion_of_the_original_takes_nothing_back(discord):
    thread = await discord.play(DEBATE)
    await thread.say("Ada", "k: Zebras!")
    discord.bridge.post_by_webhook(thread.id, "Kit", "Zebras!", pluralkit=True)

    await thread.delete(thread.story[2])
    await thread.press("Host", "Continue")

    assert "Zebras!" in discord.model.last.text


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
