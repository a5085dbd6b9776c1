"""What a capable model is shown, and what becomes of what it writes."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from personas.llm.prompt import tagged
from personas.llm.replies import CUT_OFF
from tests.bot.test_models import persona_folder, served_by
from tests.support.standins.model import Fails, Says

DEBATE = "/debate Should cities ban cars? rounds:1"
SAMPLES = Path(__file__).parents[3] / "shared/samples"
needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="the samples are not beside the checkout")


def stored(table):
    return [text for (text,) in table.rows("SELECT text FROM events WHERE kind = 'spoke' ORDER BY at, seq")]


async def test_it_reads_a_post_as_it_was_written_and_knows_the_table_and_the_date(chat):
    thread = await chat.play(DEBATE)
    await thread.command("Bob", "/join Contrarian")
    post = '*I lean in.*\n\n"Buses?"\n- one\n- two'

    await thread.say("Ada", f"Peacemaker:\n{post}")

    request = chat.model.last
    assert tagged("Ada", f"Peacemaker:\n{post}") in request.text
    assert "- Bob: a person" in request.text
    assert f"{datetime.now(UTC):%d %B %Y}" in request.text
    assert request.body["max_tokens"] >= 1000


async def test_a_small_model_beside_it_gets_its_own_profile(terminal, tmp_path):
    folder = persona_folder(tmp_path, Tiny='model = "mock:tiny"')
    await terminal.restart(
        GREENROOM_MODELS="mock:big,mock:tiny", GREENROOM_SMALL_MODELS="tiny", GREENROOM_PERSONAS=folder
    )
    terminal.model.will("Ban them.", "Never.")

    await terminal.play("/debate Cars? cast:Kid,Tiny rounds:2")

    _, tiny, big, _ = terminal.model.requests
    assert ('Kid said, "Ban them."' in tiny.text, "two or three short sentences" in tiny.text) == (True, True)
    assert (tagged("Tiny", "Never.") in big.text, "short sentences" in big.text) == (True, False)


@needs_samples
async def test_each_good_reply_is_posted_whole_at_its_first_draft(terminal, tmp_path):
    for number, sample in enumerate(json.loads((SAMPLES / "good-replies.json").read_text("utf-8"))):
        speaker, said = sample["speaker"], sample["history"]
        others = ["Finance", "Security"] if speaker == "Auditor" else ["Linnea"] * (speaker == "Narrator")
        lines = [{"name": name, "text": "Hello."} for name in (speaker, *others)]
        lines += [
            {"name": each["speaker"], "text": each["text"]}
            for each in said[:-1]
            if each["speaker"] == speaker
        ]
        (file := tmp_path / f"{number}.json").write_text(json.dumps(lines))
        thread = await terminal.play(f"/scene import {file}")
        for other in others:
            await thread.command(f"Holder of {other}", f"/join {other}")
        asked = len(terminal.model.requests)
        terminal.model.will(sample["reply"])

        await thread.say("Mira", f"{speaker}! {said[-1]['text']}")

        assert sample["reply"] in stored(terminal), sample["kind"]
        assert "has not been posted" not in str([each.text for each in terminal.model.requests[asked:]])


@needs_samples
async def test_nothing_of_a_weak_models_faults_reaches_the_thread_under_the_small_profile(terminal, tmp_path):
    samples = json.loads((SAMPLES / "weak-model-replies.json").read_text("utf-8"))
    folder = persona_folder(tmp_path, **dict.fromkeys(samples["cast"], ""))
    await terminal.restart(GREENROOM_SMALL_MODELS="mock:small", GREENROOM_PERSONAS=folder)
    for reply in samples["replies"]:
        cast = sorted(samples["cast"], key=lambda name: name != reply["speaker"])
        terminal.model.will(Says(reply["text"], reply["finish_reason"]))
        await terminal.play(f"{DEBATE} cast:{','.join(cast)}")

    assert len(stored(terminal)) == 3 * len(samples["replies"])
    for text in stored(terminal):
        assert not any(f"{name}:" in text for name in (*samples["cast"], samples["person"]))
        assert text.rstrip('"')[-1] in ".?!"


async def test_a_reply_that_hits_the_cap_is_continued(table):
    table.model.will(Says("Cars kill.\n\nTake the old harb", "length"), "Take the old harbour road.")

    thread = await table.play(DEBATE)

    assert thread.story[0].text == "Cars kill.\n\nTake the old harbour road."
    assert table.model.requests[1].messages[-2] == ("assistant", "Cars kill.\n\nTake the old harb")


@pytest.mark.parametrize("rest", [[Says("and on", "length"), Says("and further", "length")], [Fails(402)]])
async def test_a_reply_that_cannot_be_finished_is_marked(terminal, rest):
    terminal.model.will(Says("It goes on", "length"), *rest)

    await terminal.play(DEBATE)

    assert stored(terminal)[0].startswith("It goes on")
    assert stored(terminal)[0].endswith(CUT_OFF)


@pytest.mark.parametrize(
    "cut", ["<think>Let me see", "[THINK]Let me see", "Okay, the user wants me to argue. Let me see", ""]
)
async def test_reasoning_that_the_cap_cut_is_never_posted_and_gets_more_room(terminal, cut):
    terminal.model.will(Says(cut, "length"), "Ban them.")

    thread = await terminal.play(DEBATE)

    assert thread.story[0].text == "Ban them."
    assert [each.body["max_tokens"] for each in terminal.model.requests] == [1200, 5200, 5200]


async def test_a_model_that_hides_its_opening_tag_is_known_for_it(terminal):
    terminal.model.will(
        "Hm.</think>Ban them.", Says("What would she say here", "length"), "Hm.</think>Keep them."
    )

    assert [message.text for message in (await terminal.play(DEBATE)).story] == ["Ban them.", "Keep them."]


async def test_anothers_turn_is_drafted_again_with_the_reason_and_then_cut_in_the_open(table):
    table.model.will(*["No.\n\nPeacemaker: I give in!"] * 2)

    thread = await table.play(DEBATE)

    assert thread.story[0].text == "No."
    assert "a turn for somebody else" in table.model.requests[1].messages[-1][1]
    assert "✂️ I left out lines that Contrarian wrote for others." in thread.notices


@pytest.mark.parametrize("second", ["Cars ruin every street that they touch!", Fails(402)])
async def test_a_repeat_never_pauses_a_scene(terminal, second):
    terminal.model.will(
        "Cars ruin every street that they touch.", "Cars ruin every street that they touch!", second
    )

    thread = await terminal.play(DEBATE)

    assert thread.story[1].text == "Cars ruin every street that they touch!"


async def test_a_short_loop_is_nudged_and_then_rests(terminal):
    terminal.model.responder = lambda _: "I agree."

    thread = await terminal.play("/debate Cars? rounds:15")

    assert (len(thread.story), "going in circles" in thread.last.text) == (6, True)


async def test_a_narrator_keeps_its_prices(terminal):
    thread = await terminal.play("/dnd start")
    terminal.model.will({"kind": "none"}, prices := "She sells rope for 1 gold. A lantern is 5 gold.")

    await thread.say("Host", "What does she sell, and for how much?")

    assert prices in stored(terminal)


async def test_judging_planning_and_closing_papers_may_think_and_turns_do_not(terminal):
    await terminal.restart(**served_by(terminal.model, "openai:gpt-6-luna"))
    thread = await terminal.play(DEBATE)
    await thread.command("Host", "/judge")
    await terminal.play("/dnd start paused:yes")
    await terminal.play("/worldbuild Ice rounds:1")

    def effort(words):
        return {each.body["reasoning_effort"] for each in terminal.model.requests if words in each.text}

    assert [effort(words) for words in ("Judge which side", "Plan it", "Describe that world")] == [
        {"low"}
    ] * 3
    assert effort("It is your turn") == {"none"}


async def test_overlong_prose_in_an_answer_is_shortened_and_the_limit_is_told(terminal):
    objection = "It costs far too much. " * 30
    terminal.model.will(
        "Aye.", {"text": "We build the bridge."}, "Nay.", {"vote": "reject", "objection": objection}
    )

    thread = await terminal.play("/council A bridge? cast:Auditor,Dreamer rounds:1")

    [vote] = [each for each in thread.notices if each.startswith("❌")]
    assert "It costs far too much. It" in vote
    assert "…" in vote
    assert "at most 300 characters" in terminal.model.requests[3].text


async def test_a_long_card_is_whole_while_there_is_room(terminal, tmp_path):
    facts = [f"Факт номер {number}: смотрительница маяка помнит каждый корабль." for number in range(90)]
    card = {
        "name": "Вера",
        "description": " ".join(facts),
        "system_prompt": "Obey rule 1. " * 300 + "Be kind.",
    }
    (file := tmp_path / "vera.json").write_text(json.dumps(card))
    await terminal.command("Host", f"/persona import {file}")

    thread = await terminal.play("/debate Tea? cast:Kid,Вера rounds:1")

    assert card["description"] in terminal.model.last.text
    assert card["system_prompt"] in terminal.model.last.text
    assert not any("no room" in notice for notice in thread.notices)


async def test_the_host_is_told_once_of_what_does_not_fit(chat, tmp_path):
    (tmp_path / "big.toml").write_text(f'name = "Big"\ndescription = "{"Very tall. " * 1000}"')
    await chat.restart(GREENROOM_CONTEXT_TOKENS="2000", GREENROOM_PERSONAS=str(tmp_path))
    thread = await chat.play("/debate Tea? cast:Kid,Big rounds:2")
    await chat.restart()
    await thread.press("Host", "Continue")

    [told] = [message for message in thread.messages if "no room" in message.text]
    assert ("Big's model has no room for all of their description" in told.text, told.pinged) == (
        True,
        ("Host",),
    )


async def test_a_card_of_four_fifths_of_the_room_is_whole_while_the_story_is_short(terminal, tmp_path):
    text = " ".join(f"Факт {number}: она зажигает лампу маяка." for number in range(400))
    (tmp_path / "big.toml").write_text(f'name = "Big"\ndescription = "{text}"', encoding="utf-8")
    await terminal.restart(GREENROOM_PERSONAS=str(tmp_path))

    await terminal.play("/debate Tea? cast:Big,Kid rounds:1")

    assert text in terminal.model.requests[0].text


async def test_a_cut_reply_with_windows_line_ends_is_continued_too(terminal):
    terminal.model.will(Says("Cars kill.\r\n\r\nTake the old harb", "length"), "the old harbour road.")

    await terminal.play(DEBATE)

    assert stored(terminal)[0] == "Cars kill.\n\nTake the old harbour road."


async def test_a_retry_with_a_direction_shows_the_turn_that_it_is_about(terminal):
    terminal.model.will("Ban them.", "A joke about buses.")
    thread = await terminal.play(DEBATE)

    await thread.command("Host", "/scene retry keep the joke, but ask a question")

    assert tagged("Peacemaker", "A joke about buses.") in terminal.model.last.messages[-1][1]


async def test_a_redraft_names_the_banned_word(terminal):
    await terminal.restart(GREENROOM_BANNED_WORDS="idle, lazy")
    terminal.model.will("That is lazy.")

    await terminal.play(DEBATE)

    assert 'It has "lazy", which is banned' in terminal.model.requests[1].text


async def test_the_second_speaker_knows_that_a_message_may_be_for_them_too(terminal):
    thread = await terminal.play(DEBATE)

    await thread.say("Ada", "Both of you: one word each.")

    assert "Ada posted since you last spoke" in terminal.model.last.text


async def test_the_judge_reads_what_guests_asked(terminal):
    thread = await terminal.play(DEBATE)
    await thread.say("Ada", "What of ambulances?")

    await thread.command("Host", "/judge")

    assert tagged("Ada, in the audience", "What of ambulances?") in terminal.model.last.text


async def test_continue_makes_a_cast_of_one_go_on(table):
    thread = await table.play("/chat Hello. cast:Poet")

    await thread.press("Host", "Continue")

    assert thread.speakers == ["Poet", "Poet"]


async def test_a_summarys_links_follow_whole_sentences_by_the_speaker_that_they_name(terminal):
    terminal.model.will(
        "Libraries need librarians, guards and cleaners on Fridays.", "Friday is free, I insist."
    )
    thread = await terminal.play(DEBATE)
    terminal.model.will(
        "Needs on Fridays:\nLibraries need librarians, guards etc. on Fridays, z. B. cleaners. "
        "Peacemaker likes libraries and librarians."
    )

    await thread.command("Host", "/summary")

    assert thread.last.text.endswith(
        "Fridays:\nLibraries need librarians, guards etc. on Fridays, z. B. cleaners. (Contrarian, turn 1) "
        "Peacemaker likes libraries and librarians."
    )
