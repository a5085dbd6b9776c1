import asyncio
import json
import logging
import re
from pathlib import Path

import jsonschema
import pytest
from discord import Permissions

from bot.platforms.discord.installation import PERMISSIONS
from bot.platforms.discord.rendering import avatar_url
from personas.llm.prompt import tagged
from tests.support.standins.discord_bridge import BOT_POST, WEBHOOK_POST, Fault
from tests.support.standins.serving import eventually

DEBATE = "/debate Should cities ban cars? rounds:1"
ROUND = ["Contrarian", "Peacemaker"]
SPEC = Path(__file__).parents[3] / "shared/specs/discord-openapi.json"


def without(**permissions):
    return Permissions(PERMISSIONS.value, **dict.fromkeys(permissions, False))


async def test_a_channel_has_one_webhook_whatever_its_scenes_and_restarts(discord):
    await discord.start(DEBATE)
    await discord.play(DEBATE)
    await discord.restart()
    thread = await discord.play(DEBATE)

    assert len(discord.backend.webhooks) == 1
    assert thread.handle.name == "Should cities ban cars?"
    assert thread.story[0].face.endswith("/72x72/1f60f.png")


@pytest.mark.parametrize(
    ("emoji", "file"), [("🕊️", "1f54a"), ("🧙‍♀️", "1f9d9-200d-2640-fe0f"), ("🇯🇵", "1f1ef-1f1f5")]
)
def test_an_emoji_has_its_twemoji_picture(emoji, file):
    assert avatar_url(emoji).endswith(f"/{file}.png")


async def test_a_debate_in_a_forum_is_a_post(discord):
    forum = discord.guild.create_forum_channel("ideas")

    thread = await discord.start(DEBATE, channel=forum)
    await discord.rest()
    await thread.say("Ada", "Hello.")

    assert [post.id for post in forum.threads] == [thread.id]
    assert thread.speakers == [*ROUND, "Ada", *ROUND]


async def test_without_manage_webhooks_personas_are_labelled_and_the_permission_is_named(discord):
    discord.grant(without(manage_webhooks=True))

    thread = await discord.play(DEBATE)

    first, second = thread.notices[1:3]
    assert first.startswith("😏 Contrarian\n")
    assert "Give me Manage Webhooks there." in first
    assert second.startswith("🤝 Peacemaker\n")
    assert "Manage Webhooks" not in second


async def test_without_thread_permissions_nothing_is_posted_or_kept(discord):
    discord.grant(without(create_public_threads=True, read_message_history=True))

    reply = await discord.command("Host", DEBATE)

    assert "Give me Read Message History and Create Public Threads there." in reply
    assert discord.channel.threads == []
    assert discord.rows("SELECT * FROM scenes") == []


async def test_names_that_discord_forbids_still_post(discord):
    thread = await discord.play(f'{DEBATE} cast:"Clyde, Discord, X, everyone"')

    assert [re.sub(r"[^A-Za-z]", "", name) for name in thread.speakers] == [
        "Clyde",
        "Discord",
        "X",
        "Everyone",
    ]


async def test_the_cast_autocompletes_name_by_name(discord):
    member = discord.member("Host")
    await member.autocomplete(discord.channel, "debate", "cast", "Socrates, p")

    record = list(discord.backend.interactions.values())[-1]
    choices = await eventually(lambda: record.autocomplete_choices)
    assert [choice["value"] for choice in choices] == ["Socrates, Peacemaker", "Socrates, Poet"]


async def test_mentions_and_custom_emoji_are_read_as_they_were_typed(discord):
    thread = await discord.play(DEBATE)

    await thread.say("Ada", f"{discord.member('Bob').mention} see {discord.channel.mention} <:wow:123>")

    assert tagged("Ada", "@Bob see #games :wow:") in discord.model.last.text


@pytest.mark.parametrize(
    "fault",
    [
        Fault(WEBHOOK_POST, 502, lands=True),
        Fault(WEBHOOK_POST, 502),
        Fault(WEBHOOK_POST, 429),
        Fault(BOT_POST, 503, lands=True),
        Fault(r"POST /channels/\d+/messages/\d+/threads", 503),
        Fault(r"POST /channels/\d+/messages/\d+/threads", 503, lands=True),
    ],
    ids=repr,
)
async def test_a_passing_fault_neither_loses_nor_doubles_a_post(discord, fault):
    discord.bridge.faults.append(fault)

    thread = await discord.play(DEBATE)

    assert not discord.bridge.faults
    assert thread.speakers == ROUND
    assert (
        sum("Debate:" in message.content for message in discord.backend.messages[discord.channel.id].values())
        == 1
    )


async def test_messages_missed_in_a_lost_session_are_read_back(discord, monkeypatch):
    # discord.py waits five seconds before it identifies again.
    monkeypatch.setattr(discord.gateway, "before_identify_hook", lambda *_, **__: asyncio.sleep(0))
    thread = await discord.play(DEBATE)

    discord.bridge.lose_sessions()
    discord.backend.create_message(thread.id, discord.member("Ada").id, "Still there?")

    await eventually(lambda: len(thread.story) == 5)
    assert thread.speakers == [*ROUND, "Ada", *ROUND]


@pytest.mark.skipif(not SPEC.exists(), reason="Discord's OpenAPI file is not beside the checkout")
async def test_requests_agree_with_discords_own_specification(discord):
    await discord.play(f"{DEBATE} seat:Peacemaker")
    spec = json.loads(SPEC.read_text(encoding="utf-8"))
    checked = set()

    for method, path, body in discord.bridge.requests:
        templates = [t for t in spec["paths"] if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", t), path)]
        operation = spec["paths"][min(templates, key=lambda t: t.count("{"))][method.lower()]
        if body is not None:
            # The specification wants ids as strings. Discord also takes the numbers that discord.py sends.
            body = json.loads(json.dumps(body), parse_int=lambda n: n if len(n) > 15 else int(n))
            schema = operation["requestBody"]["content"]["application/json"]["schema"]
            jsonschema.Draft202012Validator({**schema, "components": spec["components"]}).validate(body)
            checked.add(operation["operationId"])

    assert {"execute_webhook", "create_message", "bulk_set_application_commands"} <= checked


@pytest.fixture
def quick_reconnections(monkeypatch):
    monkeypatch.setattr("discord.backoff.ExponentialBackoff.delay", lambda _: 0)
    monkeypatch.setattr("discord.Client.before_identify_hook", lambda *_, **__: asyncio.sleep(0))
    # discord.py logs each failure as an error.
    monkeypatch.setattr(logging.getLogger("discord.client"), "disabled", True)


async def test_a_first_handshake_that_fails_is_tried_again(quick_reconnections, discord):
    discord.bridge.handshakes_to_refuse = 1

    await discord.restart()

    assert (await discord.play(DEBATE)).speakers == ROUND


async def test_an_address_for_resuming_that_stays_dead_is_given_up(quick_reconnections, discord):
    discord.bridge.resume_url = f"ws://{discord.bridge.address}/retired"
    await discord.restart()

    discord.bridge.ask_to_reconnect()
    await eventually(lambda: discord.bridge.connected)
    await discord.heard()

    assert (await discord.play(DEBATE)).speakers == ROUND


async def test_the_first_message_inside_a_thread_has_the_controls(discord):
    thread = await discord.play(DEBATE)

    labels = [button["label"] for row in thread.inside[0].components for button in row["components"]]
    assert {"Pause", "Whisper", "Halt"} <= set(labels)
    assert tuple(labels) == thread.messages[0].buttons


async def test_a_forum_post_needs_no_second_set_of_controls(discord):
    thread = await discord.start(DEBATE, channel=discord.guild.create_forum_channel("ideas"))
    await discord.rest()

    assert ["Halt" in message.buttons for message in thread.messages].count(True) == 1


@pytest.mark.parametrize("lands", [True, False])
async def test_a_crash_neither_loses_nor_doubles_the_controls(discord, greenroom, lands):
    await discord.shut_down()
    await eventually(lambda: not discord.bridge.connected)
    await greenroom.start("run", **discord.variables)
    await eventually(lambda: discord.bridge.connected)
    inside_the_thread = rf"POST /channels/(?!{discord.channel.id})\d+/messages$"
    discord.bridge.faults.append(Fault(inside_the_thread, 0, lands=lands, hangs=True))
    await discord.member("Host").slash(discord.channel, "debate", topic="Tea?", rounds=1)
    await eventually(lambda: not discord.bridge.faults)
    await greenroom.kill()
    discord.bridge.forget_nonces()

    await discord.boot()
    await discord.rest()

    thread = await discord.next_scene()
    assert ["Halt" in message.buttons for message in thread.messages] == [True, False, False, False]
    assert thread.speakers == ROUND


async def test_controls_that_are_refused_do_not_strand_the_thread(discord):
    inside_the_thread = rf"POST /channels/(?!{discord.channel.id})\d+/messages$"
    discord.bridge.faults.append(Fault(inside_the_thread, 400, 200000))

    thread = await discord.play(DEBATE)

    assert thread.speakers == ROUND
    assert "Continue" in thread.last.buttons


@pytest.mark.parametrize("command", [DEBATE, "/summary"])
async def test_in_a_private_thread_the_bot_asks_to_be_mentioned_and_starts_nothing(discord, command):
    thread = discord.private_thread("Host", "Tabs or spaces?")

    reply = await thread.command("Host", command)

    assert "Mention me here" in reply
    assert (discord.rows("SELECT * FROM scenes"), discord.model.requests, thread.notices) == ([], [], [])

    discord.backend.add_thread_member(thread.id, discord.backend.bot_user.id)
    await thread.command("Host", command)
    assert thread.notices


async def test_a_private_thread_in_a_hidden_channel_still_names_the_permission(discord):
    thread = discord.private_thread("Host", "Tabs or spaces?")
    discord.grant(without(view_channel=True))

    assert "Give me View Channel" in await thread.command("Host", DEBATE)


async def test_a_bot_that_is_removed_from_a_private_thread_stops_spending_there(discord):
    thread, bot = discord.private_thread("Host", "Tabs or spaces?"), discord.backend.bot_user.id
    discord.backend.add_thread_member(thread.id, bot)
    draft = discord.model.hold()
    await thread.command("Host", "/debate Tea? rounds:20", wait=False)

    discord.backend.remove_thread_member(thread.id, bot)
    draft.release()
    await discord.rest()

    assert len(discord.model.requests) <= 2
    [(cause,)] = discord.rows("SELECT text FROM events WHERE kind = 'stalled'")
    assert "Mention me here" in cause
