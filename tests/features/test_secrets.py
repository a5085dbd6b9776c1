import asyncio
import re

import pytest

from bot.transcripts.formats import FORMATS
from personas.modes.dnd.engine.world import Ruled
from personas.modes.dnd.srd.rulebook import POTION
from tests.features.test_dnd import DungeonMaster
from tests.features.test_island import thinking

DEBATE = "/debate Should cities ban cars? rounds:1"


async def whisper(thread, who, seat, text):
    return await thread.press(who, "Whisper", {"seat": seat, "text": text})


def told(table, word):
    """The personas, or other readers, whose prompts had the word."""
    return {request.speaker for request in table.model.requests if word in request.text}


async def test_a_whisper_is_heard_by_one_seat_and_answered_in_private(table):
    thread = await table.play(DEBATE)
    table.model.will("Mum's the word, okapi.")

    reply = await whisper(thread, "Ada", "Contrarian", "I own a zebra.")
    await thread.press("Host", "Continue")
    for observer in ("summary", "critique", "judge"):
        await thread.command("Bob", f"/{observer}")

    assert 'Contrarian whispered back, "Mum\'s the word, okapi."' in reply
    assert told(table, "zebra") == told(table, "okapi") == {"Contrarian"}
    seen = [message.text for message in thread.messages] + [await thread.command("Ada", "/scene status")]
    seen += [await thread.export("Ada", form) for form in ("json", "markdown", "html", "sillytavern")]
    assert not any("zebra" in text or "okapi" in text for text in seen)

    await table.restart()
    assert await thread.press("Ada", "Secrets") == reply
    assert "no secrets" in await thread.command("Host", "/secrets")


async def test_the_operators_export_has_the_secrets_and_says_who_heard_them(terminal):
    thread = await terminal.play('/council Sell? paused:yes secrets:"Auditor: The okapi is gone."')
    await whisper(thread, "Ada", "Dreamer", "I own a zebra.")
    log = await (await terminal.core.scenes.open(thread.scene)).log()

    written = {name: form.write(log) for name, form in FORMATS.items()}

    assert all("okapi" in text and "zebra" in text for text in written.values())
    assert "only for Auditor and Host" in written["markdown"]
    assert "only for Dreamer and Ada" in written["markdown"]


async def test_a_whisper_to_a_person_waits_behind_a_button(table):
    thread = await table.play(f"{DEBATE} seat:Peacemaker")

    await whisper(thread, "Ada", "Host", "Ask about zebras.")

    assert (thread.last.pinged, "zebra" in thread.last.text) == (("Host",), False)
    assert "Ask about zebras." in await thread.press("Host", "Secrets")


async def test_a_whisper_to_the_dungeon_master_is_a_secret_action_with_a_secret_roll(table):
    table.model.responder = DungeonMaster()
    thread = await table.play("/dnd start")
    card = thread.card

    reply = await whisper(thread, "Host", "dm", "I sneak the zebra into my bag.")
    await thread.say("Host", "Bram, look over there.")

    assert "🎲 Host · Stealth" in reply
    assert (thread.rolls, thread.card) == ([], card)
    assert "Bram" not in told(table, "zebra") | told(table, "Stealth ")
    assert "zebra" in table.model.last.text


@pytest.mark.parametrize("in_a_fork", [False, True])
async def test_a_seat_that_holds_secrets_needs_the_hosts_approval(table, in_a_fork):
    thread = await table.play(DEBATE)
    await whisper(thread, "Ada", "Contrarian", "I own a zebra.")
    if in_a_fork:
        await thread.command("Eve", "/scene fork")
        thread = await table.next_scene()

    await thread.command("Eve", "/join Contrarian")
    assert thread.last.pinged == ("Host",)
    assert "no secrets" in await thread.command("Eve", "/secrets")
    assert "Only the host" in await thread.press("Eve", "Approve")

    await thread.press("Host", "Approve")
    assert "I own a zebra." in await thread.command("Eve", "/secrets")


async def test_a_council_seat_can_have_a_private_brief(table):
    thread = await table.play(
        '/council A bridge? rounds:1 secrets:"Auditor: no zebras; ever; Dreamer: want okapis"'
    )

    assert (told(table, "no zebras; ever"), told(table, "okapis")) == ({"Auditor"}, {"Dreamer"})
    assert not any("zebra" in text for text in thread.files.values())


async def test_a_whisper_typed_in_a_slack_thread_is_not_passed_off_as_secret(slack):
    thread = await slack.play(DEBATE)

    assert "Everybody can read" in await thread.command("Ada", "/whisper Contrarian I own a zebra.")
    assert told(slack, "zebra") == set()


async def test_a_secret_roll_stands_although_its_answer_is_written_again(terminal):
    terminal.model.responder = DungeonMaster()
    thread = await terminal.play("/dnd start")
    terminal.model.will({"kind": "check", "skill": "stealth"})
    answer = terminal.model.hold()
    whispering = asyncio.create_task(whisper(thread, "Host", "dm", "I sneak the zebra into my bag."))
    await answer.reached()

    whispering.cancel()
    await terminal.restart()
    await terminal.rest()

    secrets = await thread.press("Host", "Secrets")
    assert (secrets.count("🎲"), secrets.count("whispered back")) == (1, 1)


async def test_what_would_change_the_status_panel_cannot_be_done_in_secret(terminal):
    terminal.model.responder = DungeonMaster()
    thread = await terminal.play("/dnd start")
    terminal.model.will({"kind": "attack", "target": "guard"})

    reply = await whisper(thread, "Host", "dm", "I stab the guard.")

    assert ("can't fight, cast or heal in secret" in reply, "🎲" in reply) == (True, False)


async def gold_of(thread, hero, seen_by):
    return int(re.search(r"(\d+) gold", await thread.command(seen_by, f"/sheet {hero}"))[1])


async def test_a_secret_bribe_costs_gold_that_only_its_hero_knows_of(chat):
    chat.model.responder = DungeonMaster()
    thread = await chat.play("/dnd start name:Mira class:rogue")
    await thread.command("Bob", "/join name:Bram class:fighter")
    gold, seen = await gold_of(thread, "Mira", "Host"), thread.messages
    chat.model.will({"kind": "pay", "number": 7})

    reply = await whisper(thread, "Host", "dm", "I slip the guard 7 gold.")
    await chat.restart()

    assert f"pays 7 gold · {gold - 7} left" in reply
    assert [await gold_of(thread, "Mira", who) for who in ("Host", "Bob", "Eve")] == [gold - 7, gold, gold]
    assert [each.text for each in thread.messages] == [each.text for each in seen]
    assert "secret" not in await thread.export("Bob", "json")


async def test_the_rules_count_a_secret_payment_and_an_undo_of_an_earlier_one_leaves_it(terminal):
    terminal.model.responder = DungeonMaster()
    thread = await terminal.play("/dnd start name:Mira class:rogue")
    gold = await gold_of(thread, "Mira", "Host")
    terminal.model.will({"kind": "pay", "number": 2})
    await thread.say("Host", "I pay 2 gold for a room.")
    terminal.model.will({"kind": "pay", "number": 3})
    await whisper(thread, "Host", "dm", "I slip the guard 3 gold.")
    terminal.model.will({"kind": "pay", "number": gold - 2})
    await thread.say("Host", "I buy the horse.")
    assert any(f"has {gold - 5} gold, not {gold - 2}" in notice for notice in thread.notices)

    for _ in range(2):
        await thread.command("Mod", "/scene undo")

    assert [await gold_of(thread, "Mira", who) for who in ("Host", "Bob")] == [gold - 3, gold]


async def test_one_persons_many_whispers_do_not_crowd_out_anothers(terminal):
    await terminal.restart(GREENROOM_CONTEXT_TOKENS="2000")
    thread = await terminal.play(DEBATE)
    await whisper(thread, "Ada", "Contrarian", "I own a zebra.")

    for _ in range(20):
        await whisper(thread, "Bob", "Contrarian", terminal.model.sentence())

    assert "zebra" in terminal.model.last.text


async def test_the_castaway_chooses_with_its_whispers_and_whole_notes(terminal):
    thread = await terminal.play("/island seed:3 steps:5 paused:yes")
    await whisper(thread, "Ada", "Castaway", "Mind the zebra.")
    notes = [" ".join(terminal.model.sentence() for _ in range(3)) for _ in range(4)]
    for note in notes:
        await thread.command("Host", f"/scene note {note}")
    thinking(terminal.model, coin="A")

    await thread.command("Host", "/scene step")

    assert [text for text in ("zebra", *notes) if text not in terminal.model.last.text] == []


async def test_a_won_fight_does_not_show_a_secret_payment(discord):
    discord.model.responder = DungeonMaster()
    thread = await discord.play("/dnd start name:Mira class:fighter")
    gold = await gold_of(thread, "Mira", "Host")
    discord.model.will({"kind": "pay", "number": 7})
    await whisper(thread, "Host", "dm", "I slip the guard 7 gold.")
    discord.model.will({"kind": "fight", "target": "rat", "number": 1})
    await thread.say("Host", "I attack the rat.")
    for _ in range(12):
        if won := [line for text in thread.notices for line in text.splitlines() if "fight is won" in line]:
            break
        await thread.say("Host", "I attack with my sword.")
    prize = int(won[0].split("· ")[1].split()[0])
    assert await gold_of(thread, "Mira", "Host") == gold - 7 + prize
    is_exported = f'"gold": {gold - 7 + prize}' in await thread.export("Bob", "json")
    assert (await gold_of(thread, "Mira", "Bob"), is_exported) == (gold + prize, False)


async def test_a_redo_does_not_spend_the_same_gold_twice(discord):
    discord.model.responder = DungeonMaster()
    thread = await discord.play("/dnd start name:Mira class:rogue")
    gold = await gold_of(thread, "Mira", "Host")
    discord.model.will({"kind": "pay", "number": gold})
    await thread.say("Host", "I buy the horse.")
    await thread.command("Host", "/scene undo")
    discord.model.will({"kind": "pay", "number": gold})
    assert f"pays {gold} gold" in await whisper(thread, "Host", "dm", "I bribe the guard.")
    assert "can't be redone" in (await thread.command("Host", "/scene redo") or "")


async def test_a_potion_that_was_bought_in_secret_can_be_drunk_in_the_open(terminal):
    terminal.model.responder = DungeonMaster()
    thread = await terminal.play("/dnd start name:Mira class:rogue")
    live = await terminal.core.scenes.open(terminal.rows("SELECT id FROM scenes")[0][0])
    rich = {"heroes": {"s1": {"gold": 120, "hit_points": 1, "items": {POTION: None}}}}
    await live.append(lambda _: [Ruled(changes=rich, needs_telling=False)])
    for _ in range(2):
        terminal.model.will({"kind": "pay", "name": "potion"})
        await whisper(thread, "Host", "dm", "I quietly buy a potion.")

    await thread.say("Host", "I drink a potion.")

    sheets = [await thread.command(who, "/sheet Mira") for who in ("Host", "Bob")]
    assert [("20 gold" in each, "120 gold" in each, POTION in each, "×2" in each) for each in sheets] == [
        (True, False, True, False),
        (True, True, False, False),
    ]


async def test_a_whispers_answer_keeps_its_styles_and_its_own_quotation_marks(terminal):
    thread = await terminal.play("/debate Tea? rounds:1")
    terminal.model.will('*Very low:* "I know."')

    assert 'Contrarian whispered back: Very low: "I know."' in await thread.command(
        "Ada", "/whisper Contrarian Psst."
    )
