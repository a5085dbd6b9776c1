"""No one member can use up a community's money, time or disk."""

import asyncio
import json
import time
from types import SimpleNamespace

import pytest

from bot.access.quotas import Quotas
from tests.bot.test_budgets import CALL, billed
from tests.features.test_deleting_messages import message_with
from tests.support.standins.model import Fails, Held
from tests.support.standins.serving import eventually

SHORT = "/debate Tea? rounds:1"


@pytest.fixture
def one_minute(monkeypatch):
    """Limits count by the clock's minutes and hours, and a test must not straddle two."""
    now = time.time()
    monkeypatch.setattr("bot.access.quotas.time", SimpleNamespace(time=lambda: now))
    counted = Quotas._within_rate
    monkeypatch.setattr(Quotas, "_within_rate", lambda *arguments: counted(*arguments[:-1], now))


def spent_by(table):
    """In calls, the biggest spender first."""
    rows = table.rows("SELECT used FROM allowances WHERE scope = 'person' ORDER BY used DESC")
    return [round(used / CALL) for (used,) in rows]


async def test_a_member_has_two_fifths_of_the_communitys_budget_and_the_rest_play_on(table):
    await billed(table, community=0.02)
    thread = await table.play("/debate Tea? rounds:50", by="Eve")

    assert "One member may cause $0.008" in thread.last.text
    assert len(table.model.requests) * CALL <= 0.008
    assert "One member may cause" in await thread.command("Eve", "/summary since:me")
    assert "One member may cause" in await thread.press("Eve", "Retry")
    assert len((await table.play(SHORT, by="Ada")).story) == 2


async def test_a_moderator_is_exempt(table):
    await billed(table, person=0.002)

    thread = await table.play("/debate Tea? rounds:10", by="Mod")

    assert len(thread.story) == 20
    assert "You:" not in await thread.command("Mod", "/usage")
    assert "You: $0.0000 of $0.002" in await thread.command("Ada", "/usage")


async def test_each_call_is_charged_to_whoever_caused_it(terminal):
    await billed(terminal)
    thread = await terminal.play("/debate Tea? rounds:4 paused:yes")
    await thread.press("Host", "Continue")
    await thread.say("Ada", "And coffee?")
    await thread.command("Bob", "/whisper Contrarian Psst.")
    for _ in range(3):
        await thread.command("Cy", "/summary")
    await thread.command("Host", "/scene retry")

    assert dict(
        terminal.rows("SELECT owner, round(used / ?) FROM allowances WHERE scope = 'person'", CALL)
    ) == {
        f"terminal:local:person:{who}": calls
        for who, calls in {"Host": 9, "Ada": 2, "Bob": 1, "Cy": 3}.items()
    }


async def test_a_guest_who_cuts_in_pays_for_one_round_and_not_for_the_hosts_others(terminal):
    await billed(terminal)
    thread = await terminal.play("/debate Tea? rounds:10 paused:yes")
    draft = terminal.model.hold()
    await thread.press("Host", "Continue", wait=False)
    await draft.reached()

    await thread.say("Ada", "And coffee?")

    assert spent_by(terminal)[1] == 2


async def test_a_guest_who_has_run_out_neither_stops_a_scene_nor_makes_its_host_pay_on(chat):
    await billed(chat, person=0.004)
    thread = await chat.play(SHORT)
    for number in range(12):
        await thread.say("Eve", f"Message {number}.")
    calls = len(chat.model.requests)

    await thread.say("Eve", "One more.")
    assert "One member may cause" in await thread.command("Eve", "/join")
    assert len(chat.model.requests) == calls
    assert spent_by(chat)[1] <= 4
    assert sum("Eve has used their budget" in notice for notice in thread.notices) == 1

    await thread.say("Ada", "May I?")
    assert thread.speakers[-2:] == ["Contrarian", "Peacemaker"]
    assert all(f"Message {number}." in chat.model.last.text for number in range(12))


async def test_an_import_and_its_summaries_cost_its_importer_alone(terminal, tmp_path):
    await billed(terminal, community=0.1, scene=0.1)
    lines = [{"name": name, "text": "Many words follow here. " * 400} for name in ("Kit", "Lu") * 200]
    (file := tmp_path / "chat.json").write_text(json.dumps(lines))
    thread = await terminal.play(f"/scene import file:{file}", by="Eve")
    for _ in range(5):
        await thread.command("Eve", "/summary since:me")

    assert len(terminal.model.requests) * CALL <= 0.04
    assert len((await terminal.play(SHORT, by="Ada")).story) == 2


@pytest.mark.parametrize(
    ("budgets", "told"),
    [
        ({"scene": 0.003}, "Retry continues it"),
        ({"scene": 0.003, "community": 1, "person": 0.0031}, "wouldn't help. One member may cause"),
        ({"scene": 0.003, "daily": 0.0031}, "wouldn't help. Greenroom has used"),
    ],
)
async def test_extend_says_that_a_scene_can_go_on_only_if_it_can(terminal, budgets, told):
    await billed(terminal, **budgets)
    thread = await terminal.play("/debate Tea? rounds:8")
    turns = len(thread.story)
    await terminal.restart()

    assert told in await thread.command("Host", "/scene extend")
    await thread.press("Host", "Retry")
    assert (len(thread.story) > turns) == ("Retry" in told)


async def test_extend_promises_nothing_for_a_scene_that_is_over_or_stopped_by_something_else(terminal):
    await billed(terminal, scene=0.003)
    thread = await terminal.play("/debate Tea? rounds:50")
    await thread.command("Host", "/scene stop")
    terminal.model.will(Fails(401))
    refused = await terminal.play(SHORT)

    for each in (thread, refused):
        assert await each.command("Host", "/scene extend") == "This scene may spend $1.003 today."


async def test_a_flood_of_messages_is_all_kept_and_read_but_buys_only_so_many_answers(chat, one_minute):
    await chat.restart(GREENROOM_COMMANDS_PER_MINUTE="5")
    thread = await chat.play(SHORT)

    for number in range(20):
        await thread.say("Eve", f"Message {number}.")

    assert len(chat.model.requests) == 2 + 5 * 2
    assert sum("Eve is writing faster" in notice for notice in thread.notices) == 1
    await thread.say("Ada", "Anybody?")
    exported = await thread.export("Ada", "markdown")
    assert all(f"Message {n}." in text for n in range(20) for text in (chat.model.last.text, exported))


async def test_a_flood_of_edits_is_applied_together_and_the_last_one_counts(chat, one_minute, monkeypatch):
    monkeypatch.setattr("bot.inbox.edits.BATCH_SECONDS", 600)
    await chat.restart(GREENROOM_COMMANDS_PER_MINUTE="5")
    thread = await chat.play(SHORT)
    await thread.say("Eve", "Version 0.")
    await thread.say("Ada", "Mine.")
    eves, adas = (message for message in thread.story if message.speaker in ("Eve", "Ada"))

    for number in range(1, 21):
        await thread.edit(eves, f"Version {number}.")
    await thread.delete(adas)
    assert chat.rows("SELECT count(*) FROM events WHERE kind = 'amended'") == [(5 + 1,)]

    await chat.shut_down()
    assert chat.rows("SELECT text FROM events WHERE kind = 'said'") == [("Version 20.",), ("",)]


async def test_edits_discard_only_two_drafts_of_a_turn(chat):
    thread = await chat.play(SHORT)
    await thread.say("Eve", "Version 0.")
    mine, drafts = thread.story[2], [chat.model.hold() for _ in range(3)]
    await thread.press("Host", "Step", wait=False)

    for number, draft in enumerate([*drafts, drafts[-1]], 1):
        await draft.reached()
        editing = asyncio.create_task(thread.edit(mine, f"Version {number}."))
        await eventually(
            lambda n=number: chat.rows("SELECT count(*) FROM events WHERE kind = 'amended'") == [(n,)]
        )
        editing.cancel()
    drafts[-1].release()
    await chat.rest()

    assert len(chat.model.requests) == 4 + 3


async def test_forget_is_refused_only_after_three_in_an_hour(chat, one_minute):
    replies = [await chat.command("Eve", "/forget") for _ in range(4)]

    assert ["I have erased" in reply for reply in replies] == [True, True, True, False]
    assert "I have erased" in await chat.command("Ada", "/forget")


async def test_forks_and_imports_store_only_so_much_a_day(chat, monkeypatch):
    monkeypatch.setattr("bot.access.quotas.BYTES_A_DAY", 25_000)
    thread = await chat.play("/debate Tea? paused:yes")
    for _ in range(5):
        await thread.say("Ada", "Words. " * 250)

    replies = [await thread.command("Eve", "/scene fork") for _ in range(3)]

    assert ["may store 0.025 MB a day" in reply for reply in replies] == [False, False, True]
    for who in ("Ada", "Mod", "Mod", "Mod"):
        assert "has begun" in await thread.command(who, "/scene fork")


async def test_one_member_can_fill_only_a_fifth_of_the_library(terminal, monkeypatch):
    monkeypatch.setattr("bot.library.community_library.MOST_ITEMS", 10)

    replies = [
        await terminal.command(who, f"/persona create Name{number} description:Dry")
        for number, who in enumerate(["Eve", "Eve", "Eve", "Ada"])
    ]

    assert ["One member can keep 2 " in reply for reply in replies] == [False, False, True, False]


def spending(table):
    rows = table.rows("SELECT owner, used FROM allowances WHERE scope = 'person'")
    return {owner.split(":", 2)[2]: round(used / CALL) for owner, used in rows}


async def test_a_spent_guest_cannot_make_the_host_pay_on_postgres(cluster):
    await billed(cluster, person=0.004)
    thread = await cluster.play(SHORT)
    for number in range(16):
        await thread.say("Eve", f"Message {number}.")

    assert min(spending(cluster).values()) <= 4
    assert not any("One member may" in notice for notice in thread.notices)


async def test_an_import_cannot_charge_its_digest_to_a_stranger(terminal, tmp_path):
    await billed(terminal)
    thread = await terminal.play(SHORT, by="Eve")
    await thread.say("Eve", "Hello.")
    document = json.loads(await thread.export("Eve", "json"))
    events = document["events"]
    said = next(e for e in events if e["kind"] == "said")
    seq = events[-1]["seq"]
    events += [{**said, "seq": seq + n, "text": "Many words follow here. " * 1500} for n in range(1, 60)]
    spoke = next(e for e in events if e["kind"] == "spoke")
    events.append({**spoke, "seq": seq + 60, "heard": seq + 60})
    events.append(
        {
            "kind": "amended",
            "seq": seq + 61,
            "at": said["at"],
            "person": said["person"],
            "target": said["seq"],
            "text": "Hi.",
        }
    )
    (file := tmp_path / "big.json").write_text(json.dumps(document))
    copy = await terminal.play(f"/scene import file:{file}", by="Eve")
    await copy.command("Eve", "/scene resume")
    assert [who for who in spending(terminal) if "Eve" not in who] == [], spending(terminal)


async def test_an_editor_does_not_pay_for_digests_of_anothers_flood(chat):
    await billed(chat)
    await chat.restart(GREENROOM_CONTEXT_TOKENS="1000")
    thread = await chat.play(SHORT)
    await thread.say("Ada", "Typo.")
    await thread.edit(message_with(thread, "Typo"), "Fixed.")
    [ada] = [who for (who,) in chat.rows("SELECT author FROM events WHERE kind = 'amended'")]
    before = spending(chat)[ada]
    await thread.command("Eve", "/scene fork")
    fork = await chat.next_scene()
    for _ in range(8):
        await fork.say("Eve", "It bears thinking about at length. " * 50)
    assert spending(chat)[ada] == before, spending(chat)


@pytest.mark.parametrize("start", ["/island seed:4242 steps:40", "/dnd start role:watch rounds:4"])
async def test_a_guest_pays_for_one_round_in_every_mode(terminal, start):
    await billed(terminal)
    thread = await terminal.play(f"{start} paused:yes")
    draft = terminal.model.hold()
    await thread.press("Host", "Continue", wait=False)
    await draft.reached()
    await thread.say("Ada", "Nice.", wait=False)
    draft.release()
    await terminal.rest()
    assert spending(terminal).get("person:Ada", 0) in range(1, 10 if "dnd" in start else 4), spending(
        terminal
    )


async def test_edits_cannot_restart_the_closing_papers_for_ever(chat):
    await billed(chat)
    thread = await chat.play("/worldbuild A city rounds:1 paused:yes")
    await thread.say("Eve", "Version 0.")
    mine = message_with(thread, "Version")

    held = []

    def responder(request):
        if "Describe that world" in request.text:
            held.append(Held("A land."))
            return held[-1]
        return None

    chat.model.responder = responder
    await thread.press("Host", "Continue", wait=False)
    for number in range(1, 9):
        await eventually(lambda n=number: len(held) >= min(n, 3))
        editing = asyncio.create_task(thread.edit(mine, f"Version {number}."))
        await eventually(
            lambda n=number: chat.rows("SELECT count(*) FROM events WHERE kind = 'amended'") == [(n,)]
        )
        editing.cancel()
    chat.model.responder = lambda _: None
    for each in held:
        each.release()
    await chat.rest()
    assert len(held) == 3
    assert "Version" not in chat.model.last.text
    assert any("leave out the messages of Eve" in message.text for message in thread.messages)


async def test_one_large_refused_call_does_not_silence_a_member_for_the_day(terminal):
    await billed(terminal, person=0.01)
    thread = await terminal.play("/debate Tea? paused:yes")
    await thread.say("Bob", "Many words follow here. " * 1500)
    reply = await thread.command("Ada", "/summary since:me")
    usage = await thread.command("Ada", "/usage")
    other = await terminal.play(SHORT, by="Cy")
    await other.say("Ada", "Hello?")
    assert other.speakers[-1] != "Ada", (reply, usage, other.notices[-1])


async def test_a_spent_members_edit_does_not_stop_digests(discord):
    await billed(discord, person=0.004, scene=5)
    await discord.restart(GREENROOM_CONTEXT_TOKENS="1000")
    thread = await discord.play(SHORT, by="Mod")
    for number in range(12):
        await thread.say("Eve", f"Message {number}.")
    mine = message_with(thread, "Message 11")
    for number in range(16):
        await thread.edit(mine, f"Edit {number}.")
        await thread.say("Mod", "It bears thinking about at length. " * 50)
    assert len(discord.rows("SELECT 1 FROM events WHERE kind = 'digested'")) > 1


async def test_a_spent_members_edits_cost_the_host_nothing(discord):
    await billed(discord, person=0.004)
    thread = await discord.play(SHORT, by="Mod")
    for number in range(12):
        await thread.say("Eve", f"Message {number}.")
    mine, before, draft = (
        message_with(thread, "Message 11"),
        len(discord.model.requests),
        discord.model.hold(),
    )
    await thread.press("Mod", "Step", wait=False)
    await draft.reached()
    for number in (1, 2):
        editing = asyncio.create_task(thread.edit(mine, f"Version {number}."))
        await eventually(
            lambda n=number: discord.rows("SELECT count(*) FROM events WHERE kind = 'amended'") == [(n,)]
        )
        editing.cancel()
    draft.release()
    await discord.rest()
    assert len(discord.model.requests) - before == 1
