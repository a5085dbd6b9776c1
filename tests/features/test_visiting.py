"""Calling the cast into a conversation that already exists."""

import asyncio
import re

from personas.llm.prompt import tagged
from tests.support.standins.model import Held

ROUND = ["Contrarian", "Peacemaker"]


async def discussion(chat, replies=("Postgres scales.", "SQLite is simpler.")):
    thread = await chat.conversation("Ada", "Which database should we use?")
    for number, text in enumerate(replies):
        await thread._say(("Bob", "Cy")[number % 2], text)
    await chat.heard()
    return thread


def stored(chat):
    return [text for (text,) in chat.rows("SELECT text FROM events WHERE kind IN ('said', 'briefed')")]


async def test_a_thread_of_200_messages_is_adopted_whole(chat):
    points = [f"Point {number} stands." for number in range(199)]
    thread = await discussion(chat, points)
    assert stored(chat) == []

    await thread.call("Host", "/debate Which is better? rounds:1")

    assert thread.speakers[200:] == ROUND
    assert stored(chat) == ["Which database should we use?", *points]
    first_turn = next(request for request in chat.model.requests if request.speaker == "Contrarian")
    assert tagged("Cy", "Point 197 stands.") in first_turn.text
    assert all(any(point in request.text for request in chat.model.requests) for point in points)


async def test_a_discussion_too_long_for_a_prompt_is_digested_for_the_first_speaker(chat):
    def note_the_points(request):
        return None if request.speaker in ROUND else "Saw " + " ".join(re.findall(r"P\d+", request.text))

    chat.model.responder = note_the_points
    thread = await discussion(chat, [f"P{number} {'detail ' * 60}" for number in range(199)])

    await thread.call("Host", "/debate Which is better? rounds:1")

    first_turn = next(request for request in chat.model.requests if request.speaker == "Contrarian")
    assert re.findall(r"P\d+", first_turn.text) == [f"P{number}" for number in range(199)]
    assert len(first_turn.text) < 8000 * 4


async def test_a_visiting_cast_neither_answers_nor_stores_until_it_is_called_back(chat):
    thread = await discussion(chat)
    await thread.call("Host", "/debate Which is better? rounds:1")

    await thread.say("Bob", "Between ourselves, DuckDB.")
    await chat.restart()
    await thread.command("Bob", "/scene status")
    assert len(chat.model.requests) == 2
    assert len(stored(chat)) == 3

    await thread.say("Bob", f"{chat.mention} what do you make of that?")
    assert thread.speakers[-2:] == ROUND
    assert tagged("Bob", "Between ourselves, DuckDB.") in chat.model.last.text

    await thread.say("Cy", "Or MySQL.")
    assert len(chat.model.requests) == 4
    await thread.press("Host", "Continue")
    assert len(chat.model.requests) == 6
    assert chat.model.last.text.count("Or MySQL.") == 1


async def test_a_mention_made_while_the_bot_was_down_calls_the_cast_back(chat):
    thread = await discussion(chat)
    await thread.call("Host", "/debate Which is better? rounds:1")
    await chat.shut_down()

    await thread.say("Bob", f"{chat.mention} and now?")
    await chat.boot()
    await chat.rest()

    assert thread.speakers[-3:] == ["Bob", *ROUND]


async def test_what_is_said_while_the_cast_is_invented_is_not_lost(chat):
    chat.model.will(inventing := Held())
    thread = await discussion(chat)
    starting = asyncio.create_task(thread.call("Host", "/debate Which? rounds:1 cast:Socrates,Kid"))
    await inventing.reached()

    await thread._say("Bob", "Also, cost.")
    await asyncio.sleep(0.05)
    inventing.release()
    await starting

    assert stored(chat).count("Also, cost.") == 1


async def test_a_summary_of_an_ordinary_thread_stores_nothing(chat):
    chat.model.will("They disagree.")
    thread = await discussion(chat)

    await thread.call("Ada", "/summary")

    assert thread.last.text == "Summary\nThey disagree."
    assert (
        tagged("Ada", "Which database should we use?") + "\n\n" + tagged("Bob", "Postgres scales.")
        in chat.model.last.text
    )
    assert chat.rows("SELECT * FROM events") == []


async def test_a_failed_read_is_never_taken_for_an_empty_thread(chat):
    thread = await discussion(chat)

    for command in ("/summary", "/debate Which?"):
        chat.fail_next_read()
        assert "I couldn't read this thread" in await thread.call("Ada", command)

    assert chat.model.requests == []


async def test_a_thread_has_one_scene_at_a_time(chat):
    thread = await discussion(chat)
    await thread.call("Host", "/debate Which? rounds:1 seat:Peacemaker")
    assert "A scene is being played in this thread" in await thread.call("Ada", "/debate Again?")

    await thread.say("Host", "Done.")
    await thread.call("Ada", "/debate Again? rounds:1 cast:Kid,Poet")

    assert thread.speakers[-2:] == ["Kid", "Poet"]
    assert chat.rows("SELECT activity FROM scenes ORDER BY created_at") == [("over",), ("resting",)]


async def test_a_scene_started_from_another_scenes_thread_gets_its_own(chat):
    thread = await chat.play("/debate Cars? rounds:1")

    await thread.command("Ada", "/debate Trams? rounds:1")

    assert thread.speakers == ROUND
    assert len(chat.rows("SELECT DISTINCT thread FROM scenes")) == 2


async def test_outside_a_thread_a_command_means_the_channels_latest_scene(chat):
    first, latest = await chat.play("/debate Cars? rounds:1"), await chat.play("/debate Trams? rounds:1")

    await chat.command("Ada", "/summary")
    await chat.rest()

    assert latest.last.text.startswith("Summary")
    assert not first.last.text.startswith("Summary")


async def test_an_earlier_casts_summary_takes_no_message_from_the_present_cast(chat):
    talk = await chat.conversation("Ada", "Tea or coffee?")
    await talk.call("Bob", "/debate Tea? rounds:1")
    earlier = next(message for message in reversed(talk.messages) if "Summary" in message.buttons)
    await talk.call("Bob", "/chat Hello. rounds:1")
    await talk.say("Ada", "I am allergic to oolong.")

    await talk._press("Bob", earlier, "Summary", {})
    await chat.rest()
    await talk.press("Bob", "Continue")

    assert "oolong" in chat.model.last.text
