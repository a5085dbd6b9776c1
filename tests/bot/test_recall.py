"""Finding old lines and notes again, and digesting a long story in steps."""

import json
import re
from random import Random

import pytest

from benchmarks.village import LANGUAGES, Village
from bot.memory.dates import dates_named
from personas.text import tokens
from tests.bot.test_memory import is_digest
from tests.features.test_deleting_messages import message_with
from tests.features.test_exports import saved
from tests.support.standins.model import Fails, Held
from tests.support.standins.prompt_cache import PromptCache
from tests.support.standins.serving import eventually

FILLER = [{"name": "Vex", "text": "Mm, so it is. " * 120}] * 30


async def long_chat(table, tmp_path, lines, digest="Nothing.", **options):
    table.model.responder = lambda request: digest if is_digest(request) else None
    thread = await table.play(
        f"/scene import file:{saved(tmp_path, json.dumps([*lines, *FILLER]))}", **options
    )
    await thread.say("Ada", "Ok.")
    return thread


def said(*texts, **fields):
    return [
        {"name": ("Vex", "Mira")[number % 2], "text": text, **fields} for number, text in enumerate(texts)
    ]


def apart(*texts):
    return [line for text in texts for line in said(text, *["So it is."] * 9)]


async def closing(thread, question):
    """What follows the history in the first prompt that answers it."""
    (requests := thread.table.model.requests).clear()
    await thread.say("Ada", question)
    return next(each for each in requests if not is_digest(each)).messages[-1][1].rpartition(question)[2]


@pytest.mark.parametrize("language", LANGUAGES)
async def test_lone_facts_are_found_among_eight_speakers(terminal, tmp_path, language):
    lines, facts = Village(language, Random(2)).talk(600)
    thread, found = await long_chat(terminal, tmp_path, lines), 0

    for question, fact in list(facts.items())[:12]:
        found += fact in await closing(thread, question)
        await thread.command("Host", "/scene undo")

    assert found >= 11


@pytest.mark.parametrize(
    ("fact", "question"),
    [
        ("На мысе стоит маяк.", "Что ты знаешь о маяке?"),
        ("My fiancé left.", "What did the fiance do?"),
        ("I bought a heron.", "What did Vex buy?"),
        ("Latarnia stoi na skale.", "Kto widział latarnię?"),
    ],
)
async def test_a_word_is_found_in_another_form(terminal, tmp_path, fact, question):
    assert fact in await closing(await long_chat(terminal, tmp_path, apart("Hello.", fact)), question)


async def test_an_answer_is_found_by_its_questions_words_and_a_speaker_by_their_name(terminal, tmp_path):
    noise = apart(*(f"Thanks, Mira. My favourite {n} is no instrument. " * 3 for n in range(60)))
    thread = await long_chat(
        terminal, tmp_path, [*noise, *said("What is your favourite instrument?", "The oboe.")]
    )

    recall = await closing(thread, "What is Mira's favourite instrument?")

    assert "Mira: The oboe." in recall
    assert 700 < tokens(recall.split("\n\n")[1]) <= 800


@pytest.mark.parametrize(
    ("date", "day"),
    [
        ("2023-05-08T13:56:00.000Z", "8 May 2023"),
        ("May 8, 2023 1:56pm", "8 May 2023"),
        ("2023-5-8 @13h 56m 02s 123ms", "8 May 2023"),
        (1683554160000, "8 May 2023"),
        ("some day", "Undated"),
        (None, "Undated"),
    ],
)
async def test_a_recalled_line_says_when_it_was_said(terminal, tmp_path, date, day):
    thread = await long_chat(terminal, tmp_path, said("I sold the heron yesterday.", send_date=date))

    assert any(f"[{day}]\n<post" in each.text for each in terminal.model.requests) == (day != "Undated")
    assert f"[{day}]\nVex: I sold the heron" in await closing(thread, "When was the heron sold?")


async def test_a_question_can_name_the_month(terminal, tmp_path):
    months = [
        line
        for month in range(1, 13)
        for line in said(
            *[f"I painted picture {month} all day long, and it was slow work."] * 12,
            send_date=f"2023-{month:02}-15",
        )
    ]

    assert "picture 11 " in await closing(
        await long_chat(terminal, tmp_path, months), "What was painted in November?"
    )
    assert dates_named("May I march on, in APRİL?", 10**9) == set()


async def test_of_a_long_post_the_sentences_that_bear_on_it_are_recalled(terminal, tmp_path):
    post = "The rain went on. " * 80 + "The password is swordfish. " + "The wind rose. " * 80

    recall = await closing(await long_chat(terminal, tmp_path, apart(post)), "What was the password?")

    assert re.search(r"\[…\].*The password is swordfish.*\[…\]", recall)


async def test_a_note_finds_a_thing_by_its_other_name(terminal, tmp_path):
    digest = "They drank.\n\n**INDEX**\n- Gormund | innkeeper, publican | Owes Vex a horse."
    digest += "\n- The well | spring | Is dry."
    thread = await long_chat(terminal, tmp_path, apart("Hello.", "The innkeeper has one eye."), digest)

    recall = await closing(thread, "Tell me of the publican.")

    assert "Gormund, innkeeper, publican: Owes Vex a horse." in recall
    assert "The innkeeper has one eye." in recall
    assert "Is dry" not in terminal.model.last.text


async def test_an_import_plays_at_once_and_catches_up_within_its_share(terminal, tmp_path):
    model, held = terminal.model, Held("Nothing.")
    await terminal.restart(
        GREENROOM_MODELS="anthropic:claude-haiku-5-5",
        ANTHROPIC_BASE_URL=model.url,
        ANTHROPIC_API_KEY="k",
        GREENROOM_SCENE_BUDGET="0.1",
    )
    model.cache, model.responder = PromptCache(), lambda request: held if is_digest(request) else None
    lines = [
        {"name": "Vex", "text": f"Line {number} has more words than it needs to have."}
        for number in range(15_000)
    ]
    thread = await terminal.start(f"/scene import file:{saved(tmp_path, json.dumps(lines))}")

    await thread.say("Ada", "What of line 7?", wait=False)
    await eventually(lambda: thread.speakers[-2:] == ["Ada", "Vex"])
    held.release()
    for _ in range(8):
        await thread.say("Ada", "Ok.")

    [(spent,)] = terminal.rows("SELECT sum(dollars) FROM calls WHERE purpose = 'catch-up'")
    assert 0.01 < spent <= 0.02
    stored = terminal.rows("SELECT count(*) FROM events WHERE kind = 'digested'")
    assert stored == terminal.rows("SELECT count(*) FROM calls WHERE purpose != 'turn'")
    assert "Line 7 has" in await closing(thread, "And line 7?")
    assert "has no digest yet" in await thread.command("Ada", "/scene status")
    await thread.command("Ada", "/summary")
    assert "so this leaves it out" in thread.last.text


async def test_a_failed_step_loses_none_of_the_others_and_is_made_up_for(terminal, tmp_path):
    await terminal.restart(GREENROOM_CONTEXT_TOKENS="4000")
    lines = [
        {"name": "Vex", "text": f"Line {number} has more words than it needs to have."}
        for number in range(1500)
    ]
    terminal.model.responder = lambda each: (
        Fails(400) if is_digest(each) and "Line 1250 " in each.text else None
    )
    thread = await terminal.play(f"/scene import file:{saved(tmp_path, json.dumps(lines))}")
    await thread.say("Ada", "Ok.")
    assert terminal.rows("SELECT count(*) FROM events WHERE kind = 'digested'") >= [(3,)]
    terminal.model.responder = lambda _: None

    for _ in range(10):
        await thread.say("Ada", "Ok.")

    read = re.findall(
        r"Line (\d+) ", " ".join(each.text for each in terminal.model.requests if is_digest(each))
    )
    assert set(range(1400)) <= set(map(int, read))
    assert len(read) < 1500 * 1.2
    assert (await terminal.core.scenes.open(thread.scene)).scene.story.gaps == []


async def test_a_summary_builds_on_the_digests(terminal, tmp_path):
    thread = await long_chat(
        terminal, tmp_path, [*apart("Hello.", "The password is swordfish."), *FILLER], "They met at dawn."
    )
    terminal.model.requests.clear()

    await thread.command("Ada", "/summary")
    await thread.command("Ada", "/summary What was the password?")

    plain, asked = (request.text for request in terminal.model.requests)
    assert "They met at dawn." in plain
    assert ("swordfish" in plain, "swordfish" in asked) == (False, True)


async def test_an_edit_of_an_early_message_redoes_only_what_covered_it(slack, monkeypatch):
    monkeypatch.setattr("bot.memory.index._MOST_EVENTS", 8)
    await slack.restart(GREENROOM_CONTEXT_TOKENS="2000")
    slack.model.responder = lambda each: (
        f"Talk.\nINDEX\nroad | street | {' '.join(re.findall(r'zqx[a-z]+', each.text)) or 'none'}"
        if is_digest(each)
        else None
    )
    thread = await slack.play("/debate Tea? rounds:1")
    await thread.say("Ada", "I live in zqxroad.")
    for number in range(16):
        await thread.say("Bob", f"Point {number} bears thinking about at length. " * 30)
    assert "road, street: zqxroad" in await closing(thread, "Which street does she live in?")
    notes = "SELECT seq FROM events WHERE kind = 'notes_kept' AND text != ''"
    before, segments = slack.rows(notes), slack.rows("SELECT since FROM segments")

    await thread.edit(message_with(thread, "zqx"), "I live in zqxlane.")

    assert slack.rows(notes) == before[1:]
    assert len(segments) - 2 <= len(slack.rows("SELECT since FROM segments")) < len(segments) > 5
    await thread.press("Host", "Continue")
    assert sum("zqxlane" in each.text for each in slack.model.requests if "INDEX" in each.text) == 1
    recall = await closing(thread, "Which street does she live in, again?")
    assert set(re.findall(r"zqx\w+", recall)) == {"zqxlane"}


async def test_the_index_is_kept_on_postgres(cluster):
    await cluster.restart(GREENROOM_CONTEXT_TOKENS="2000")
    thread = await cluster.play("/debate Tea? rounds:1")
    await thread.say("Ada", "I live in zqxroad.")
    for number in range(5):
        await thread.say("Bob", f"Point {number} bears thinking about at length. " * 30)

    assert "zqxroad" in await closing(thread, "Where does she live?")
    assert cluster.rows("SELECT count(*) FROM segments") > [(0,)]


async def test_a_digest_that_is_written_again_has_the_rolls_of_its_stretch(slack):
    await slack.restart(GREENROOM_CONTEXT_TOKENS="2000")
    thread = await slack.play("/debate Tea? rounds:1")
    await thread.say("Ada", "I live in zqxroad.")
    await thread.command("Bob", "/roll 1d20 luck")
    for number in range(8):
        await thread.say("Bob", f"Point {number} bears thinking about at length. " * 30)

    await thread.edit(message_with(thread, "zqxroad"), "I live in zqxlane.")
    await thread.press("Host", "Continue")

    assert "luck" in next(
        each.text for each in slack.model.requests if is_digest(each) and "zqxlane" in each.text
    )


async def test_a_digest_with_no_words_is_a_failure_and_is_not_asked_for_again_at_once(terminal, tmp_path):
    thread = await long_chat(terminal, tmp_path, said("Hello."), digest="INDEX")

    await thread.command("Ada", "/summary")

    assert (
        sum("INDEX" in each.text for each in terminal.model.requests if "for its speakers" in each.text) < 10
    )
    assert terminal.rows("SELECT 1 FROM events WHERE kind = 'digested'") == []


async def test_a_forward_is_in_the_summary_of_a_long_scene_that_it_came_with(slack):
    await slack.restart(GREENROOM_CONTEXT_TOKENS="2000")
    thread = await slack.play("/debate Tea? rounds:1")
    for number in range(8):
        await thread.say("Bob", f"Point {number} bears thinking about at length. " * 30)

    thread.post("Ada", "!summary Is this true?", attachments=[{"is_share": True, "text": "Tea is zqxblue."}])
    await slack.rest()

    assert "zqxblue" in slack.model.last.text
    assert "Notes on the earlier" in slack.model.last.text


async def test_the_first_thing_that_was_said_is_found_by_asking_for_it(terminal, tmp_path):
    thread = await long_chat(terminal, tmp_path, said("Hello.", "Where am I?"))

    assert "Mira: Where am I?" in await closing(thread, "wat was teh very first thing she said")
