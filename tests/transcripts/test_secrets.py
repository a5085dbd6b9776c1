import pytest

from bot.transcripts import FORMATS
from tests.transcripts.test_dnd import DungeonMaster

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
    log = await (await terminal.core.services.scenes.open(thread.scene)).log()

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
