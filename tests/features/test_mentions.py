"""A plain mention is a question, and the advice that the bot gives works where it gives it."""

import re

import discord as discord_py
import pytest

from personas.llm.prompt import tagged
from tests.support import documents


async def mention(chat, thread, text, who="Ada"):
    """What the bot says in answer, in public or in private."""
    told, shown = len(chat.slack.ephemerals) if chat.name == "slack" else 0, len(thread.notices)
    await thread.say(who, text.replace("@us", chat.mention))
    private = chat.told_since(who, told) if chat.name == "slack" else None
    return "\n".join(filter(None, (*thread.notices[shown:], private)))


@pytest.mark.parametrize(
    ("typed", "asked"),
    [
        ("@us what are we missing here?", "what are we missing here?"),
        ("so what do you think @us", "so what do you think"),
        ("@us: help me understand the risk ((I am zqxDana))", "help me understand the risk"),
    ],
)
async def test_a_mention_gets_an_answer_from_the_thread(chat, typed, asked):
    talk = await chat.conversation("Bob", "We ship on Friday.")
    chat.model.will("A way back.")

    answer = await mention(chat, talk, typed)

    assert answer.endswith(f"{asked}\nA way back.")
    assert tagged("Bob", "We ship on Friday.") in chat.model.last.text
    assert f'asks: "{asked}"' in chat.model.last.text
    assert "zqx" not in chat.model.last.text
    assert chat.rows("SELECT * FROM events") == []


@pytest.mark.parametrize("typed", ["summarize this", "Can you summarise the thread, please?", "tl;dr"])
async def test_summarize_this_gets_a_summary_in_a_scene_and_outside(chat, typed):
    for thread in (await chat.conversation("Bob", "Tea?"), await chat.play("/debate Tea? rounds:1")):
        assert (await mention(chat, thread, f"@us {typed}")).startswith("Summary")
        assert "Summarize it for somebody who missed it" in chat.model.last.text


async def test_a_question_is_the_casts_while_a_scene_lasts_and_the_observers_after(chat):
    thread = await chat.play("/debate Tea? rounds:1")
    await mention(chat, thread, "@us what now?")
    assert chat.model.last.speaker in ("Contrarian", "Peacemaker")
    await thread.command("Host", "/scene stop")

    assert "who won?" in await mention(chat, thread, "@us who won?")


async def test_a_mention_in_table_talk_or_by_a_bot_asks_nothing(chat):
    talk = await chat.conversation("Bob", "Tea?")
    talk.post_as("CI", f"{chat.mention} summary")

    assert await mention(chat, talk, "// @us is quiet today") == ""
    assert chat.model.requests == []


async def test_a_mention_with_a_file_in_a_channel_is_answered_in_a_thread_of_its_own(chat):
    text, files = f"{chat.mention} summarize this", [("rfc.pdf", documents.pdf("We move to Postgres."))]
    if chat.name == "slack":
        chat.slack.post(chat.id_of("Ada"), chat.channel, text, None, files)
    else:
        attachments = chat.backend.store_attachments(chat.channel.id, files)
        chat.backend.create_message(chat.channel.id, chat.id_of("Ada"), text, attachments=attachments)
    await chat.rest()

    thread = await chat.next_scene()
    assert thread.receipts == ["Read rfc.pdf (1 page)."]
    assert thread.last.text.startswith("Summary")
    assert "We move to Postgres." in chat.model.last.text


async def test_a_discord_mention_with_nothing_to_go_on_gets_advice(discord):
    talk = await discord.conversation("Bob", "Tea?")
    discord.backend.create_message(discord.channel.id, discord.id_of("Ada"), f"{discord.mention} hello?")

    assert "use /debate" in await mention(discord, talk, "@us debate tea")
    assert (
        "Mention me with a question" in [*discord.backend.messages[discord.channel.id].values()][-1].content
    )
    assert discord.model.requests == []


async def test_a_mention_shows_nobody_a_past_that_they_may_not_read(discord):
    talk = await discord.conversation("Bob", "The code is 4711.")
    limited = discord_py.Permissions(view_channel=True, send_messages_in_threads=True)
    discord.backend.edit_role(discord.guild.id, int(discord.role_of("Eve")), {"permissions": limited.value})

    assert "you need Read Message History" in await mention(discord, talk, "@us what is the code?", "Eve")
    assert discord.model.requests == []


async def test_discord_is_silent_in_a_channel_that_the_operator_has_not_listed(discord):
    await discord.restart(GREENROOM_CHANNELS="1")

    assert await mention(discord, await discord.conversation("Bob", "Tea?"), "@us why?") == ""


async def test_slacks_advice_is_spelt_for_where_it_is_read(slack):
    scene, talk = await slack.play("/debate Tea? rounds:1"), await slack.conversation("Bob", "Tea?")

    assert "/greenroom summary" in await slack.command("Ada", "/help summary")
    assert "@Greenroom persona import" in await slack.command("Ada", "/help persona import")
    assert "!debate TOPIC" in await scene.command("Ada", "/help debate")
    advice = await talk.call("Ada", "/scene pause")
    [suggested] = re.findall(r"@Greenroom (\w+)", advice)
    await talk.call("Ada", f"/{suggested}")
    assert talk.notices[0].startswith("Debate: Tea?")


@pytest.mark.parametrize("ask", ["summarize this", "what do you make of this?"])
async def test_a_forward_with_a_mention_in_an_ended_scene_is_read(slack, ask):
    thread = await slack.play("/debate Tea? rounds:1")
    await thread.command("Host", "/scene stop")
    share = {"is_share": True, "channel_id": "C7", "author_name": "Bob", "text": "The zqxhall is booked."}
    thread.post("Ada", f"{slack.mention} {ask}", attachments=[share])
    await slack.rest()
    assert thread.last.text.startswith("Answer" if "?" in ask else "Summary")
    assert "zqxhall" in slack.model.last.text


@pytest.mark.parametrize(
    "ask",
    [
        "roll back or fix forward?",
        "forget the budget, what else is missing?",
        "judge by the logs, are we safe?",
    ],
)
async def test_a_slack_question_that_starts_with_a_commands_name_is_a_question(slack, ask):
    talk = await slack.conversation("Bob", "The deploy failed.")
    await talk.say("Ada", f"{slack.mention} {ask}")
    assert talk.last.text.startswith("Answer"), (slack.told_since("Ada"), talk.speakers)


async def test_a_follow_up_has_the_earlier_answers_and_no_second_receipt(chat):
    talk = await chat.conversation("Bob", "The pool is full.")
    await talk.attach("Bob", {"log.txt": b"500 open"})
    chat.model.will("It looks like a connection leak.")
    await mention(chat, talk, "@us why?")

    await mention(chat, talk, "@us what did you mean by that?")

    assert "connection leak" in chat.model.last.text
    assert talk.receipts == ["Read log.txt."]
    await talk.call("Ada", "/forget")
    await mention(chat, talk, "@us and now?", "Bob")
    assert "connection leak" not in chat.model.last.text


async def test_a_question_on_a_long_document_is_looked_up_by_the_models_words_too(slack):
    pages, _ = documents.report_with_facts(40)
    pages[23] += "\nEmpty containers are interpreted as false."
    talk = await slack.conversation("Bob", "The handbook.")
    await talk.attach("Bob", {"handbook.txt": "\n".join(pages).encode()})
    slack.model.will({"words": ["interpreted", "false"]})

    await mention(slack, talk, "@us what counts as falsy?")

    assert "interpreted as false" in slack.model.last.text
    assert "too long to read at once" in talk.receipts[0]


async def test_a_refused_command_that_may_be_a_question_is_told_how_to_ask(slack):
    talk = await slack.conversation("Bob", "The deploy failed.")

    assert (await mention(slack, talk, "@us roll back or wait it out")).endswith(
        "end it with a question mark."
    )


async def test_a_question_says_what_it_replies_to_and_a_reply_to_its_answer_is_another(discord):
    thread = await discord.conversation("Ben", "Quotes are in.")
    await thread.say("Ben", "Zebrix asks 900.")
    await thread.say("Ben", "Finance asks for patience.")
    discord.model.will("It is 900.")

    thread.reply("Ada", thread.story[-2], f"{discord.mention} what's the total in this?")
    await discord.rest()
    assert "It replies to Ben's post: Zebrix asks 900." in discord.model.last.text
    thread.reply("Ada", thread.last, "and when does it expire?")
    await discord.rest()

    assert 'Ada asks: "and when does it expire?"' in discord.model.last.text


async def test_a_question_names_its_own_files_and_only_those_get_a_new_receipt(chat):
    thread = await chat.conversation("Ben", "Quotes are in.")
    await thread.attach("Ada", {"a.txt": b"Alpha."}, f"{chat.mention} what is this?")

    await thread.attach("Ada", {"b.txt": b"Beta.", "c.txt": b""}, f"{chat.mention} and these?")

    assert "It came with b.txt and c.txt. Skipped c.txt: it has no text." in chat.model.last.text
    assert thread.receipts == ["Read a.txt.", "Read b.txt. Skipped c.txt: it has no text."]


async def test_a_sentence_that_begins_with_a_command_that_takes_no_words_is_a_question(slack):
    thread = await slack.conversation("Ben", "Six weeks.")

    await thread.say("Ada", f"{slack.mention} judge for yourself: is 6 weeks enough")

    assert 'asks: "judge for yourself' in slack.model.last.text


async def test_a_question_is_answered_although_its_only_file_cannot_be_read(chat):
    thread = await chat.conversation("Ben", "The order is signed.")

    await thread.attach("Ada", {"scan.txt": b""}, f"{chat.mention} fyi. Separately, is it signed?")

    assert (thread.receipts, thread.last.text[:6]) == (["Skipped scan.txt: it has no text."], "Answer")


async def test_what_a_person_said_along_with_a_question_is_in_a_summary_and_a_brief(chat):
    thread = await chat.conversation("Ben", "Refunds.")
    await thread.say("Ada", f"Decision: we refund by Friday. {chat.mention} anything we missed?")

    await thread.say("Ben", f"{chat.mention} summarize this")
    assert "we refund by Friday" in chat.model.last.text
    await thread.call("Ada", "/debate Is that wise? rounds:1")
    assert ("by Friday" in chat.model.last.text, "summarize this" in chat.model.last.text) == (True, False)


async def test_a_report_can_be_given_its_subject_after_a_mention(chat):
    thread = await chat.conversation("Ben", "Six weeks.")

    await thread.say("Ada", f"{chat.mention} summary of the termination terms pls")

    assert 'asks: "Summary of the termination terms pls"' in chat.model.last.text
