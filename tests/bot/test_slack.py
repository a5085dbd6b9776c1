import pytest

from bot.platforms.slack.rendering import icon
from personas.llm.prompt import tagged
from tests.support.standins import slack_blocks
from tests.support.standins.model import Held
from tests.support.standins.serving import eventually
from tests.support.standins.slack_fake import Channel, Fault

DEBATE = "/debate Should cities ban cars? rounds:1"
ROUND = ["Contrarian", "Peacemaker"]


def said(slack):
    return [text for (text,) in slack.rows("SELECT text FROM events WHERE kind = 'said'")]


async def test_the_opening_message_teaches_commands_as_slack_takes_them(slack):
    thread = await slack.play(DEBATE)

    assert "!join takes a seat" in thread.messages[0].text
    assert "type !summary here, or mention me" in thread.messages[0].text
    assert "!debate TOPIC" in await thread.command("Ada", "/help")
    assert slack.slack.ephemerals[-1]["thread_ts"] == thread.id
    assert [message.face for message in thread.story] == [":smirk:", ":handshake:"]


@pytest.mark.parametrize(
    ("emoji", "name"), [("🕊️", ":dove_of_peace:"), ("🧙🏽‍♀️", ":female_mage:"), ("🇯🇵", ":jp:")]
)
def test_an_emoji_has_slacks_name_for_it(emoji, name):
    assert icon(emoji) == name


async def test_a_bare_command_opens_a_form_made_from_the_declarations(slack):
    await slack.command("Host", "/")
    await slack.told("Host", lambda me: slack.slack.choose(me, "mode", "debate"))
    blocks = slack.slack.views[slack.id_of("Host")]["blocks"]
    assert {"mode", "topic", "cast", "rounds", "seat", "paused", "guests"} <= {b["block_id"] for b in blocks}

    reply = await slack.told("Host", lambda me: slack.slack.submit(me, topic="Tea?", rounds="2", guests="no"))
    await slack.rest()

    assert slack.linked_thread(reply).speakers == ROUND * 2


async def test_the_shortcut_and_a_bare_mention_start_a_scene_from_the_discussion(slack):
    alert = slack.slack.post("UX", "C1", "Disk is full", bot_id="BX", username="Pager", subtype="bot_message")
    await slack.told("Ada", lambda me: slack.slack.shortcut(me, "C1", alert))
    await slack.told("Ada", lambda me: slack.slack.submit(me, rounds="1"))
    await slack.rest()
    assert tagged("Pager", "Disk is full") in slack.model.last.text

    thread = await slack.conversation("Bob", "Tabs or spaces?")
    await thread.call("Ada", "/debate")
    assert thread.notices[0].startswith("Debate: Tabs or spaces?")
    assert "That needs topic" in await slack.command("Ada", "/debate")


async def test_only_a_known_command_is_one_and_only_where_it_is_for_us(slack):
    thread, elsewhere = await slack.play(DEBATE), await slack.conversation("Bob", "Lunch?")

    await thread.say("Ada", "!nice")
    await elsewhere.say("Ada", "!summary")

    assert said(slack) == ["!nice"]
    assert elsewhere.notices == []
    assert "needs one of these" in await thread.command("Ada", "/scene dance")
    assert "Did you mean @Greenroom summary?" in await elsewhere.call("Ada", "/sumary")


async def test_incoming_text_is_what_the_person_typed(slack):
    thread = await slack.play(DEBATE)

    await thread.say(
        "Ada", f"<@{slack.id_of('Bob')}> a<b & &lt; 👍 https://x.test/?a=1&b=2 <#C1|games> @here 1:2:3"
    )

    assert said(slack) == ["@Bob a<b & &lt; 👍 https://x.test/?a=1&b=2 #games @here 1:2:3"]


async def test_markdown_is_rendered(slack):
    slack.model.will("# Plan\n- **big** and *small*, [see](https://x.test)\n```py\na < b\n```")

    thread = await slack.play(DEBATE)

    [block] = thread.story[0].handle["blocks"]
    assert [section["type"] for section in block["elements"]] == [
        "rich_text_section",
        "rich_text_preformatted",
    ]
    assert [
        (e["text"], e.get("url") or list(e.get("style", ()))) for e in slack_blocks.elements([block])
    ] == [
        ("Plan", ["bold"]),
        ("\n• ", []),
        ("big", ["bold"]),
        (" and ", []),
        ("small", ["italic"]),
        (", ", []),
        ("see", "https://x.test"),
        ("\n", []),
        ("a < b", []),
    ]


async def test_a_message_is_stored_before_it_is_acknowledged_and_only_once(slack):
    thread = await slack.play(DEBATE)
    slack.model.responder = lambda _: Held()

    await thread.say("Ada", f"{slack.mention} what about buses?", wait=False)
    assert said(slack) == ["@Greenroom what about buses?"]

    await slack.restart()
    slack.slack.announce("C1", thread.last.handle)
    await slack.heard()
    assert len(said(slack)) == 1


async def test_a_slow_command_is_acknowledged_first_and_obeyed_once(slack):
    inventing = slack.model.hold()
    thread = await slack.conversation("Bob", "Tabs or spaces?")

    mention = slack.slack.post(
        slack.id_of("Ada"), "C1", f"{slack.mention} debate cast:Zeus,Kid rounds:1", thread.id
    )
    await eventually(lambda: inventing.request and not slack.slack.unacknowledged)
    inventing.release()
    await slack.rest()
    await slack.restart()
    slack.slack.announce("C1", mention)
    await slack.rest()

    assert thread.speakers == ["Bob", "Ada", "Zeus", "Kid"]
    assert slack.slack.ephemerals[1:] == []


async def test_a_command_typed_while_the_bot_was_down_is_obeyed_once(slack):
    thread = await slack.play(DEBATE)
    await slack.shut_down()
    await thread.say("Host", "!scene step")

    await slack.boot()
    await slack.rest()

    assert thread.speakers == [*ROUND, "Host", "Contrarian"]


async def test_edits_other_bots_and_joins_are_not_messages(slack):
    thread = await slack.play(DEBATE)

    slack.slack.post("UX", "C1", "Build passed", thread.id, bot_id="BX", username="CI")
    slack.slack.post(slack.id_of("Ada"), "C1", "joined", thread.id, subtype="channel_join")
    slack.slack.post(slack.id_of("Ada"), "C1", "To all", thread.id, subtype="thread_broadcast")
    await slack.rest()

    assert said(slack) == ["To all"]


async def test_a_public_channel_is_joined_and_a_private_one_asks_for_an_invite(slack):
    slack.slack.channels |= {"C2": Channel(joined=False), "G3": Channel(private=True, joined=False)}

    slack.channel = "C2"
    assert (await slack.play(DEBATE)).speakers == ROUND

    slack.channel = "G3"
    assert "Invite me with /invite @Greenroom" in await slack.command("Host", DEBATE)
    assert len(slack.rows("SELECT * FROM scenes")) == 1


async def test_a_missing_scope_is_named(slack, tmp_path):
    (memo := tmp_path / "memo.txt").write_text("Hello")
    slack.slack.scopes -= {"files:read", "chat:write.customize"}

    assert "needs the files:read scope" in await slack.command("Host", f"{DEBATE} brief:{memo}")
    thread = await slack.play(DEBATE)
    assert "lacks the chat:write.customize scope" in await thread.command("Host", "/scene status")


async def test_the_token_is_not_sent_to_a_linked_files_host(slack):
    linked = {
        "name": "memo.txt",
        "size": 5,
        "url_private": f"http://localhost:{slack.slack.address.split(':')[1]}/files/F0",
    }
    slack.slack.files["F0"] = b"Hello"

    def post(me):
        slack.slack._store("C1", {"user": me, "text": f"{slack.mention} debate", "files": [linked]}, None)

    assert "only linked from Slack" in await slack.told("Ada", post)


@pytest.mark.parametrize("posts_before", [0, 1], ids=["opening", "turn"])
@pytest.mark.parametrize(
    "fault",
    [
        Fault("chat.postMessage", "drop", lands=True),
        Fault("chat.postMessage", "internal_error", lands=True),
        Fault("chat.postMessage", 503),
    ],
    ids=repr,
)
async def test_a_passing_fault_neither_loses_nor_doubles_a_post(slack, fault, posts_before):
    first_turn = slack.model.hold()
    slack.slack.faults.extend([fault] * (1 - posts_before))
    thread = await slack.start(DEBATE)
    slack.slack.faults.extend([fault] * posts_before)
    first_turn.release()
    await slack.rest()

    assert not slack.slack.faults
    assert thread.speakers == ROUND
    assert len(slack.slack.messages["C1"]) == 4


async def test_a_command_typed_long_before_a_start_is_obeyed_only_if_it_stops_something(slack, monkeypatch):
    thread = await slack.play(DEBATE)
    await slack.shut_down()
    for command in ("!scene delete", "!scene undo", "!scene pause"):
        await thread.say("Host", command)
    slack.give_up_on_redelivery()
    monkeypatch.setattr("bot.inbox.typed_commands.FRESH_SECONDS", 0)

    await slack.boot()
    await slack.rest()

    assert slack.rows("SELECT kind FROM events WHERE seq > 3") == [("rested",), ("paused",)]


@pytest.fixture
def quick_pings(monkeypatch):
    monkeypatch.setattr("bot.platforms.slack.socket.PING_SECONDS", 0.25)


@pytest.mark.parametrize("when", ["at the start", "after a drop"])
async def test_a_socket_whose_handshake_fails_gets_a_new_address(quick_pings, slack, when):
    slack.slack.handshakes_to_refuse = 2
    if when == "at the start":
        await slack.restart()
    else:
        slack.slack.drop_sockets()
        await eventually(lambda: slack.slack.connected)

    assert (await slack.play(DEBATE)).speakers == ROUND
    assert slack.slack.handshakes_to_refuse == 0
