"""What the cast hears of a message: who is addressed, replies, forwards, alerts, proxies and asides."""

import pytest
from simcord.backend.models.message import MessageSticker

from personas.llm.prompt import tagged
from tests.support import documents
from tests.support.checks import by, everything_stored

CHAT = "/chat Hello. cast:Poet, Dreamer, Farmer rounds:1"


@pytest.fixture(params=["live", "read back"])
def posting(request):
    """Runs what people do while the bot listens, or while it is down."""

    async def post(table, act):
        if request.param == "read back":
            await table.shut_down()
        act()
        if request.param == "read back":
            table.give_up_on_redelivery()
            await table.boot()
        await table.rest()

    return post


def answer_to(thread, asker):
    speakers = thread.speakers
    return speakers[len(speakers) - speakers[::-1].index(asker)]


def first_prompt_with(table, words):
    return next(request.text for request in table.model.requests if words in request.text)


async def test_a_reply_is_answered_by_its_persona_who_is_told_which_line(chat, posting):
    chat.model.will("Dreams are free.", "Rain is coming on Friday.")
    thread = await chat.play(CHAT)
    farmers = thread.story[-1]
    await thread.say("Ada", "Go on.")

    await posting(chat, lambda: thread.reply("Ada", farmers, "Poet says otherwise. Are you sure?"))

    assert answer_to(thread, "Ada") == "Farmer"
    meant = (
        f"Ada's last post is a reply to this earlier one:\n{tagged('Farmer', 'Rain is coming on Friday.')}"
    )
    assert meant in first_prompt_with(chat, "Are you sure?")


async def test_a_reply_to_a_rewritten_turn_that_a_digest_covers_quotes_its_present_words(discord):
    await discord.restart(GREENROOM_CONTEXT_TOKENS="2000")
    thread = await discord.play(CHAT)
    discord.model.will("The barn is full of owls.")
    await thread.command("Host", "/scene retry")
    farmers = thread.story[-1]
    discord.model.responder = lambda _: " ".join(discord.model.sentence() for _ in range(8))
    for _ in range(4):
        await thread.press("Host", "Continue")
    assert "owls" not in discord.model.last.text

    thread.reply("Ada", farmers, "Is that so?")
    await discord.rest()

    assert tagged("Farmer", "The barn is full of owls.") in first_prompt_with(discord, "Is that so?")


async def test_a_reply_to_a_persona_brings_a_visiting_cast_back(discord):
    talk = await discord.conversation("Bob", "Tea?")
    await talk.call("Host", "/debate Tea? rounds:1")

    talk.reply("Ada", talk.story[-1], "Why?")
    await discord.rest()

    assert answer_to(talk, "Ada") == "Peacemaker"


@pytest.mark.parametrize(
    ("text", "answers"),
    [
        ("Thanks Poet! Over to you, Farmer.", "Farmer"),
        ('*I ignore Poet.* "Dreamer, what do you think?"', "Dreamer"),
        ("not you Poet, I want to hear from another", "Dreamer"),
    ],
)
async def test_whoever_is_addressed_answers(table, text, answers):
    thread = await table.play(CHAT)

    await thread.say("Ada", text)

    assert answer_to(thread, "Ada") == answers


async def test_a_forward_is_heard_with_its_file(discord, posting):
    thread = await discord.play(CHAT)
    files = discord.backend.store_attachments(discord.channel.id, [("rota.txt", b"Bob works on Monday.")])
    source = discord.backend.create_message(
        discord.channel.id, discord.id_of("Bob"), "The hall is booked.\nBring chairs.", attachments=files
    )
    reference = {"type": 1, "channel_id": str(discord.channel.id), "message_id": str(source.id)}

    await posting(discord, lambda: thread.post("Ada", reference=reference))

    assert "[Forwarded]\n> The hall is booked.\n> Bring chairs." in discord.model.last.text
    assert "Bob works on Monday." in discord.model.last.text


async def test_a_slack_share_is_heard(slack, posting):
    thread = await slack.play(CHAT)
    share = {"is_share": True, "channel_id": "C7", "author_name": "Bob", "text": "Fish &amp; chips at 6"}

    await posting(slack, lambda: thread.post("Ada", "Thoughts?", attachments=[share]))

    assert tagged("Ada", "Thoughts?\n[Shared from Bob]\n> Fish & chips at 6") in slack.model.last.text


def alert(chat, thread=None):
    """A monitor's post, which has no text of its own. Returns its id."""
    if chat.name == "slack":
        fields = [{"title": "Host", "value": "db-3"}]
        said = [{"title": "Disk is full", "text": "98% used", "fields": fields, "fallback": "Alert"}]
        extra = {"bot_id": "B9", "subtype": "bot_message", "username": "Pager", "attachments": said}
        return chat.slack.post(chat.id_of("App"), chat.channel, "", thread and thread.id, **extra)["ts"]
    embed = {
        "title": "Disk is full",
        "description": "98% used",
        "fields": [{"name": "Host", "value": "db-3"}],
    }
    pager = chat.env.create_user("Pager", bot=True).id
    return chat.backend.create_message(thread.id if thread else chat.channel.id, pager, embeds=[embed]).id


ALERT = tagged("Pager", "Disk is full\n98% used\nHost: db-3")


async def test_an_alert_in_a_scene_is_heard_and_gets_no_answer(chat, posting):
    thread = await chat.play(CHAT)

    await posting(chat, lambda: alert(chat, thread))
    assert len(chat.model.requests) == 2
    await thread.say("Ada", "What now?")

    assert ALERT in chat.model.last.text


async def test_a_summary_under_an_alert_reads_the_alert(chat):
    talk = chat.thread_on(alert(chat))

    await talk.say("Ada", f"{chat.mention} summary")

    assert ALERT in chat.model.last.text
    assert talk.last.text.startswith("Summary")


async def test_a_slack_apps_blocks_are_read_in_place_of_their_fallback(slack):
    thread = await slack.play(CHAT)
    rows = [[{"type": "raw_text", "text": cell} for cell in row] for row in (["Host", "Load"], ["db-3", "9"])]
    blocks = [
        {"type": "header", "text": {"type": "plain_text", "text": "Deploy failed"}},
        {"type": "section", "fields": [{"type": "mrkdwn", "text": "*At* <!date^1^{time}|12:00 UTC>"}]},
        {"type": "table", "rows": rows},
        {
            "type": "actions",
            "elements": [{"type": "button", "text": {"type": "plain_text", "text": "Retry"}}],
        },
    ]
    thread.post_as("CI", "New alert", blocks=blocks)

    await thread.say("Ada", "Why?")

    assert (
        tagged("CI", "Deploy failed\n*At* 12:00 UTC\n| Host | Load |\n| db-3 | 9 |") in slack.model.last.text
    )


async def test_message_txt_is_the_message(discord, posting):
    thread = await discord.play(CHAT)
    speech = "/scene stop\r\n" + "Farmer, it’s a long tale. " * 200
    files = discord.backend.store_attachments(thread.id, [("message.txt", speech.encode())])

    await posting(discord, lambda: thread.post("Ada", attachments=files))

    assert tagged("Ada", speech.replace("\r", "").strip()) in discord.model.last.text
    assert (answer_to(thread, "Ada"), thread.receipts) == ("Farmer", [])


async def test_timestamps_commands_and_stickers_read_as_a_person_sees_them(discord, posting):
    thread = await discord.play(CHAT)
    text = f"Use </scene undo:123> in <#{discord.channel.id}> by <t:1800000000:F>, or on <t:1800000000:d>"

    await posting(
        discord,
        lambda: thread.post("Ada", text, stickers=[MessageSticker(7, "Waving cat", 1, discord.guild.id)]),
    )

    seen = "Use /scene undo in #games by Friday, 15 January 2027 08:00 UTC, or on 15 January 2027"
    assert tagged("Ada", f"{seen}\n[Sticker: Waving cat]") in discord.model.last.text


async def test_a_link_is_not_opened_and_each_person_is_told_so_once(table):
    thread = await table.play(CHAT)

    await thread.say("Ada", "Read https://example.com/plan first.")
    await thread.say("Ada", "And https://example.com/costs too.")

    [receipt] = thread.receipts
    assert receipt.startswith("I don't open links")
    assert "You can't open a link" in table.model.last.text


@pytest.mark.parametrize("order", ["repost first", "deletion first"])
async def test_any_proxys_repost_counts_once_under_the_characters_name(chat, order):
    thread = await chat.play(CHAT)
    held = chat.model.hold()
    await thread.say("Ada", "k: Farmer, is it raining?", wait=False)
    await held.reached()
    original = thread.last

    if order == "repost first":
        thread.post_as("Kira", "Farmer, is it raining?")
    await thread.delete(original, wait=False)
    if order == "deletion first":
        thread.post_as("Kira", "Farmer, is it raining?")
    await chat.rest()
    held.release()

    prompt = chat.model.last.text
    assert prompt.count("is it raining") == 1
    assert tagged("Kira", "Farmer, is it raining?") in prompt
    assert "Ada" not in prompt
    assert "Farmer" in thread.speakers[thread.speakers.index("Kira") :]
    await chat.restart()
    assert "**Kira**\n\n> Farmer, is it raining?" in await thread.export("Host", "markdown")
    await thread.command("Ada", "/forget")
    assert "raining" not in everything_stored(chat)


async def proxied(chat, thread, typed, reposted, who="Ada", name="Kira"):
    await thread.say(who, typed)
    original = next(message for message in reversed(thread.messages) if message.speaker == who)
    thread.post_as(name, reposted)
    await thread.delete(original)
    return next(message for message in reversed(thread.messages) if message.speaker == name)


async def test_a_repost_is_edited_and_deleted_as_its_original_would_be(chat):
    thread = await chat.play(CHAT)
    repost = await proxied(chat, thread, "[I hide the zqxkey.]", "I hide the zqxkey.")

    await thread.edit(repost, "I hide the zqxmap.")
    await thread.press("Host", "Continue")
    assert tagged("Kira", "I hide the zqxmap.") in chat.model.last.text
    await thread.delete(repost)

    assert "zqx" not in everything_stored(chat)


async def test_a_repost_that_is_table_talk_takes_its_original_with_it(chat):
    thread = await chat.play(CHAT)

    await proxied(chat, thread, "k: // zqxbrb", "// zqxbrb")

    assert "zqx" not in everything_stored(chat)


async def test_a_characters_later_posts_are_still_their_players_when_read_back(chat):
    thread = await chat.play(CHAT)
    await proxied(chat, thread, "k: Hello.", "Hello.")
    await chat.shut_down()
    thread.post_as("Kira", "And trams?")
    chat.give_up_on_redelivery()
    await chat.boot()
    await chat.rest()

    assert tagged("Kira", "And trams?") in chat.model.last.text
    assert chat.rows("SELECT author FROM events WHERE text = 'And trams?'") == [(str(chat.id_of("Ada")),)]


async def test_a_proxy_lends_nobody_anothers_access(chat):
    await chat.restart(GREENROOM_ROLES=f"{chat.role_of('Host')},{chat.role_of('Ada')}")
    thread = await chat.play(CHAT)
    await proxied(chat, thread, "k: Hello.", "Hello.")

    await proxied(chat, thread, "k: Let me zqxin.", "Let me zqxin.", who="Eve")

    assert "zqx" not in everything_stored(chat)


async def test_a_proxys_reply_and_file_are_its_originals(discord):
    thread = await discord.play(CHAT)
    farmers = thread.story[-1]
    await thread.attach("Ada", {"map.txt": b"The ford is zqxnorth."}, "k: Is it safe?")
    original = next(message for message in thread.messages if message.speaker == "Ada")
    link = f"https://discord.com/channels/1/{thread.id}/{farmers.handle.id}"
    thread.post_as("Kira", f"> [Reply to](<{link}>) @Farmer\n> Rain.\nIs it safe?")
    await thread.delete(original)

    await thread.press("Host", "Continue")

    assert tagged("Kira", "Is it safe?") in discord.model.last.text
    assert "zqxnorth" in discord.model.last.text


async def test_an_apps_word_that_a_person_has_just_used_is_no_repost(chat):
    thread = await chat.play(CHAT)
    await thread.say("Ada", "I hope that the build is ok this time around")
    thread.post_as("CI", "ok")

    await thread.press("Host", "Continue")

    assert tagged("Ada", "I hope that the build is ok this time around") in chat.model.last.text
    assert tagged("CI", "ok") in chat.model.last.text


async def test_a_heros_action_is_ruled_on_without_the_proxys_tag(discord):
    game = await discord.play("/dnd start A bell class:fighter party:none")
    held = discord.model.hold()
    await game.say("Host", "zqx: I search the crypt.", wait=False)
    await held.reached()

    game.post_as("Kira", "I search the crypt.")
    await discord.rest()
    held.release()

    assert [request.text.count("zqx") for request in discord.model.requests[-2:]] == [0, 0]


async def test_a_picture_by_itself_is_no_action_in_a_game(table):
    game = await table.play("/dnd start A bell class:fighter party:none")
    asked = len(table.model.requests)

    await game.attach("Host", {"meme.png": documents.picture()})

    assert not any(request.schema for request in table.model.requests[asked:])


@pytest.mark.parametrize(
    ("typed", "heard"),
    [
        ("((back!)) *I draw my sword.* ((short zqxpost))", "*I draw my sword.*"),
        ("*I step out.* ((my real name is zqxDana))", "*I step out.*"),
        ("(OOC: zqxbrb)", None),
    ],
)
async def test_an_aside_is_removed_and_the_rest_heard(table, typed, heard):
    thread = await table.play(CHAT)

    await thread.say("Ada", typed)

    assert tagged("Ada", heard) in table.model.last.text if heard else len(table.model.requests) == 2
    assert "zqx" not in everything_stored(table)


async def test_asides_are_removed_from_edits_and_from_a_thread_that_the_cast_is_called_into(chat):
    talk = await chat.conversation("Ada", "Tea? ((I am zqxDana))")
    await talk.call("Host", "/debate Drinks rounds:1")
    await talk.edit(talk.messages[0], "Coffee? (OOC: still zqxDana)")

    await talk.press("Host", "Continue")

    assert tagged("Ada", "Coffee?") in chat.model.last.text
    assert "zqx" not in everything_stored(chat) + "".join(request.text for request in chat.model.requests)


async def test_a_personas_post_that_a_moderator_deletes_leaves_the_prompts(chat, posting, monkeypatch):
    monkeypatch.setattr("bot.inbox.backlog.SHOWN_WITHIN_SECONDS", 0)
    chat.model.will("Something zqxvile.")
    thread = await chat.play(CHAT)

    await posting(chat, lambda: thread.remove(thread.story[1]))
    await thread.press("Host", "Continue")

    assert "zqx" not in chat.model.last.text + everything_stored(chat)
    assert "Hello." in chat.model.last.text


async def test_the_posts_that_undo_and_retry_delete_are_not_taken_for_a_moderators(chat):
    chat.model.will("One.", "Two.", "Two, again.")
    thread = await chat.play(CHAT)
    await thread.command("Host", "/scene retry")
    await thread.command("Host", "/scene undo")
    await thread.command("Host", "/scene redo")
    await thread.press("Host", "Continue")
    assert "Two, again." in chat.model.last.text

    await thread.delete(next(message for message in thread.story if message.text == "Two, again."))

    assert "Two" not in everything_stored(chat)


async def test_a_roll_in_a_conversation_reaches_the_cast(table):
    thread = await table.play(CHAT)
    await thread.command("Ada", "/roll 1d1+6 perception")

    await thread.say("Ada", "What do I spot?")

    assert "<event>\n🎲 Ada · perception · 1d1+6: [1] + 6 = 7\n</event>" in table.model.last.text


async def test_a_bot_that_once_echoed_a_person_gets_no_answers(chat):
    thread = await chat.play(CHAT)
    await thread.say("Ada", "hi")
    thread.post_as("OtherAI", "hi")
    await chat.rest()
    asked = len(chat.model.requests)
    for number in range(3):
        thread.post_as("OtherAI", f"Automatic answer number {number} to the persona above.")
        await chat.rest()
    assert len(chat.model.requests) == asked


async def test_a_repost_is_not_matched_inside_a_bystanders_word(discord):
    thread = await discord.play(CHAT)
    await thread.say("Ada", "k: no")
    original = by(thread, "Ada")
    await thread.say("Bob", "I know where the treasure is buried")
    discord.bridge.post_by_webhook(thread.id, "Kira", "no", pluralkit=True)
    await thread.delete(original)
    await thread.press("Host", "Continue")
    assert tagged("Bob", "I know where the treasure is buried") in discord.model.last.text


async def test_an_alert_with_a_chart_does_not_replace_a_persons_upload(discord):
    thread = await discord.play(CHAT)
    await thread.attach("Ada", {"note.txt": b"The zqxbudget is 9,000."}, "Thoughts?")
    hook = discord.backend.create_webhook(discord.channel.id, "other", discord.backend.bot_user.id)
    del discord.backend.webhooks[hook.id]
    files = discord.backend.store_attachments(thread.id, [("chart.png", documents.picture())])
    discord.backend.create_message(
        thread.id,
        hook.id,
        webhook_id=hook.id,
        author_name="Grafana",
        attachments=files,
        embeds=[{"title": "Disk"}],
    )
    await discord.rest()
    await thread.delete(by(thread, "Ada"))
    assert "zqx" not in everything_stored(discord)


async def test_forget_covers_an_alias_whose_original_was_deleted_first(chat):
    talk = await chat.conversation("Bob", "Tea?")
    await talk.call("Host", "/debate Tea? rounds:1 paused:yes")
    await talk.say("Ada", "k: I am zqxDana.")
    await talk.delete(by(talk, "Ada"))
    talk.post_as("Kira", "I am zqxDana.")
    await chat.rest()
    assert chat.rows("SELECT author FROM events WHERE text LIKE '%zqx%'") == [(str(chat.id_of("Ada")),)]
    await talk.command("Ada", "/forget")
    assert "zqx" not in everything_stored(chat)
    await talk.command("Host", "/scene stop")
    await talk.call("Host", "/debate Coffee? rounds:1")
    assert "zqx" not in everything_stored(chat)


async def test_a_slack_reply_does_not_bring_back_an_aside(slack):
    thread = await slack.play(CHAT)
    await thread.say("Ada", "*I step out.* ((my real name is zqxDana))")
    thread.reply("Bob", by(thread, "Ada"), "Wait for me.")
    await slack.rest()
    assert "zqx" not in everything_stored(slack) + slack.model.last.text


async def test_a_slack_replys_quotation_goes_with_the_post_that_a_moderator_deletes(slack):
    slack.model.will("Something zqxvile.")
    thread = await slack.play(CHAT)
    vile = thread.story[1]
    thread.reply("Bob", vile, "What?")
    await slack.rest()
    await thread.delete(vile)
    await thread.press("Host", "Continue")
    assert "zqx" not in slack.model.last.text


async def test_the_preview_of_a_link_in_an_aside_is_not_heard(discord):
    thread = await discord.play(CHAT)
    preview = {"type": "link", "url": "https://example.com/me", "title": "zqxDana's blog"}
    thread.post("Ada", "I nod. ((this is me https://example.com/me ))", embeds=[preview])
    await discord.rest()
    assert "zqx" not in everything_stored(discord)


async def test_a_deferred_bot_answer_is_heard_once_it_is_filled_in(discord):
    thread = await discord.play(CHAT)
    dice = discord.env.create_user("Dice", bot=True).id
    thinking = discord.backend.create_message(
        thread.id, dice, "// thinking"
    )  # The stand-in refuses an empty one; neither has a line.
    await discord.rest()
    discord.backend.edit_message(thread.id, thinking.id, {"content": "You rolled zqx17."})
    await thread.say("Ada", "Do I hit?")
    assert "zqx17" in discord.model.last.text


async def test_a_message_that_an_app_echoed_is_erased_when_its_author_deletes_it_later(chat, monkeypatch):
    thread = await chat.play(CHAT)
    await thread.say("Ada", "zqxDana")
    thread.post_as("Echo", "zqxDana")
    await chat.rest()
    for module in ("proxies", "arrivals"):
        monkeypatch.setattr(f"bot.inbox.{module}.REPOST_SECONDS", 0)

    await thread.delete(by(thread, "Ada"))

    assert "zqx" not in everything_stored(chat)


@pytest.mark.parametrize("text", ["Swap sides, you two.", "Peacemaker and Contrarian, swap sides."])
async def test_a_scene_does_not_rest_before_each_who_was_spoken_to_has_answered(terminal, text):
    terminal.model.will("One.")
    held = terminal.model.hold()
    thread = await terminal.start("/debate Tea? rounds:1")
    await held.reached()

    await thread.say("Ada", text)
    held.release()

    assert sorted(thread.speakers[2:]) == ["Contrarian", "Peacemaker"]
    assert "That's 1 round" in thread.last.text


async def test_a_cast_that_is_asked_to_stop_rests(table):
    thread = await table.play("/debate Tea? rounds:1")
    table.model.will("[rest]")

    await thread.say("Ada", "That's all, thanks. Don't reply.")

    assert "write only [rest]" in table.model.last.text
    assert (thread.speakers[-1], thread.last.text[:24]) == ("Ada", "The cast rests, as asked")
    await thread.press("Host", "Continue")
    assert all(words not in table.model.last.text for words in ("write only [rest]", "respect any wish"))
    assert "The cast stopped here" in table.model.last.text
    assert thread.speakers[-2:] == ["Contrarian", "Peacemaker"]


async def test_a_summary_has_the_pinned_notes_and_links_to_a_turns_present_post(discord):
    thread = await discord.play(CHAT)
    await thread.command("Host", "/scene note No zqxbonfires.")
    discord.model.will("Barley ripens late in wet years.", "Farmer says that barley ripens late.")
    await thread.command("Host", "/scene retry")

    await thread.command("Ada", "/summary")

    assert "pinned this note: No zqxbonfires." in discord.model.last.text
    assert f"/{by(thread, 'Farmer').handle.id})" in thread.last.text
    discord.model.will("No zqxbonfires, says the note.")
    await thread.command("Ada", "/summary")
    await thread.command("Ada", "/judge")
    assert "pinned this note: No zqxbonfires." in discord.model.last.text
    await thread.command("Host", "/forget")
    assert "zqx" not in everything_stored(discord)


async def test_a_style_that_the_table_has_set_has_the_last_word(terminal):
    thread = await terminal.play(CHAT)
    await thread.command("Host", "/scene set style:first person")

    await thread.press("Host", "Continue")

    assert terminal.model.last.text.endswith("outranks your own, and your earlier posts'.")


async def test_a_reply_is_not_told_of_its_authors_next_message(discord):
    thread = await discord.play(f"{CHAT} paused:yes")
    thread.reply("Ada", thread.story[0], "Why?")
    await thread.say("Ada", "Farmer, a separate question.")

    await thread.press("Host", "Step")

    assert "is a reply to" not in discord.model.last.text


async def test_a_persona_passes_over_a_message_that_is_for_another(table):
    thread = await table.play("/debate Tabs or spaces? rounds:1")
    table.model.will("[pass]", "Screen readers cope with both.")

    await thread.say("Ada", "hacker, what about screen readers?")

    assert thread.speakers[-3:] == ["Ada", "Peacemaker", "Contrarian"]
    asked = [each for each in table.model.requests if "Respond to what Ada" in each.text]
    assert [each.speaker for each in asked] == ["Contrarian", "Peacemaker"]
    assert "[pass]" not in "".join(message.text for message in thread.messages)


async def test_a_message_that_every_persona_passes_over_is_said_to_be_unanswered(terminal):
    thread = await terminal.play("/debate Tabs or spaces? rounds:1")
    terminal.model.responder = lambda request: "[pass]" if "Respond to what" in request.text else None

    await thread.say("Ben", "Ada, you owe me for dinner")

    assert (thread.speakers[-1], len(terminal.model.requests)) == ("Ben", 4)
    assert "The cast lets that pass" in thread.notices[-1]
    await thread.say("Ada", "never lmao")
    assert thread.last.speaker == "Ada"
    await thread.press("Host", "Continue")
    assert thread.speakers[-2:] in (["Contrarian", "Peacemaker"], ["Peacemaker", "Contrarian"])


async def test_a_persona_that_is_asked_to_keep_quiet_gives_up_its_turn(terminal):
    thread = await terminal.play("/debate Tabs or spaces? rounds:1")
    terminal.model.will("Gladly.", "[pass]")

    await thread.say("Ada", "Contrarian, shut up for a sec. Peacemaker, go on.")

    assert thread.speakers[-2:] == ["Ada", "Peacemaker"]
    assert thread.last.text.startswith("That's 2 rounds")


async def test_a_command_without_its_group_is_not_talk(slack):
    thread = await slack.play("/debate Tabs or spaces? rounds:1")

    await thread.say("Host", "!undo")

    assert "scene undo" in slack.slack.ephemerals[-1]["text"]
    assert len(slack.model.requests) == 2


async def test_in_peoples_own_thread_an_opening_line_is_its_authors(chat):
    thread = await chat.conversation("Bob", "We launch on the 19th.")

    await thread.call("Ada", "/chat Are we ready? cast:Auditor,Organizer rounds:1")

    assert tagged("Ada", "Are we ready?") in chat.model.requests[0].text
    assert [each.speaker for each in chat.model.requests] == ["Auditor", "Organizer"]


async def test_a_reply_in_peoples_own_thread_goes_to_its_persona_whoever_that_named(discord):
    thread = await discord.conversation("Bob", "We launch on the 19th.")
    discord.model.will("Fine by me.", "Not yet, Auditor: nobody is on call.")
    await thread.call("Ada", "/debate Ready? cast:Auditor,Organizer rounds:1")

    thread.reply("Ada", by(thread, "Organizer"), "since when?")
    await discord.rest()

    assert discord.model.requests[2].speaker == "Organizer"
    assert "In reply to" not in discord.model.requests[2].text


async def test_a_wish_for_quiet_outlasts_one_pass(terminal):
    thread = await terminal.play("/debate Tea? rounds:2 paused:yes")
    await thread.say("Ada", "I don't want to hear from Peacemaker again")
    terminal.model.responder = lambda each: (
        "[pass]" if each.speaker == "Peacemaker" and "[pass]" in each.text else None
    )

    await thread.press("Host", "Continue")

    assert thread.speakers == ["Ada", "Contrarian", "Contrarian"]


@pytest.mark.parametrize("order", ["fixed", "natural"])
async def test_each_persona_passes_over_a_message_once_at_most(terminal, order):
    thread = await terminal.play(f"/chat Hi. cast:Farmer,Dreamer,Poet order:{order} rounds:1")
    terminal.model.requests.clear()
    terminal.model.responder = lambda request: "[pass]" if "[pass]" in request.text else None

    await thread.say("Ada", "Not you, Poet. Bob, what do you think?")

    asked = [each.speaker for each in terminal.model.requests if "Respond to what Ada" in each.text]
    assert (sorted(asked), asked[-1]) == (["Dreamer", "Farmer", "Poet"], "Poet")


@pytest.mark.parametrize("text", ["all three of you: one word", "one word each, vim or emacs?"])
async def test_a_question_to_the_whole_cast_in_its_last_turn_gets_every_answer(terminal, text):
    thread = await terminal.play("/debate Tea? rounds:1 paused:yes")
    await thread.press("Host", "Step")
    await thread.say("Ada", text)

    await thread.press("Host", "Continue")

    assert thread.speakers == ["Contrarian", "Ada", "Peacemaker", "Contrarian"]


async def test_two_who_are_addressed_together_answer_before_a_third(terminal):
    thread = await terminal.play("/debate Tea? cast:Auditor,Dreamer,Organizer rounds:1")

    await thread.say("Ada", "Both Auditor and Organizer: one line each on this")

    assert thread.speakers[3:] == ["Ada", "Auditor", "Organizer", "Dreamer"]


async def test_a_cast_after_a_space_is_no_part_of_the_topic(terminal):
    thread = await terminal.play("/debate Four days? cast: a stingy CFO, Poet rounds:1")

    assert thread.notices[0].startswith("Debate: Four days?\n")
    assert thread.speakers[1] == "Poet"


async def test_two_guests_who_each_ask_another_persona_in_the_last_turn_are_both_answered(terminal):
    thread = await terminal.play("/debate Tea? rounds:1 paused:yes")
    await thread.press("Host", "Step")
    await thread.say("Ben", "Contrarian is a pop tart ravioli")
    await thread.say("Cleo", "Peacemaker what would a deli charge")

    await thread.press("Host", "Continue")

    assert thread.speakers[-2:] == ["Peacemaker", "Contrarian"]


async def test_a_visiting_cast_that_is_asked_to_rest_says_how_to_call_it_back(chat):
    thread = await chat.conversation("Bob", "We launch on the 19th.")
    await thread.call("Ada", "/debate Ready? rounds:1")
    chat.model.will("[rest]")

    await thread.say("Ada", f"{chat.mention} FYI only, no need to respond")

    assert thread.last.text.endswith("or mention me.")


async def test_a_persona_may_keep_quiet_for_as_long_as_it_was_asked_to(terminal):
    thread = await terminal.play("/debate Tea? cast:Auditor,Dreamer,Poet rounds:8 paused:yes")
    await thread.say("Ada", "Poet stay out of this for the rest of the debate")
    terminal.model.responder = lambda each: (
        "[pass]"
        if "Respond to what" in each.text or (each.speaker == "Poet" and "[pass]" in each.text)
        else None
    )

    await thread.press("Host", "Continue")

    assert thread.speakers == ["Ada", *["Auditor", "Dreamer"] * 8]
