import pytest

from tests.support.standins.model import Fails, Says

SMALL = {"GREENROOM_SMALL_MODELS": "mock:small"}
DEBATE = "/debate Should cities ban cars? rounds:1"


async def test_a_small_models_labels_thoughts_and_other_voices_never_reach_the_thread(table):
    await table.restart(**SMALL)
    table.model.will(
        "<think>I am Contrarian.</think>**Contrarian:** Warning: no.\nPeacemaker: Yes!",
        Says("Contrarian has a point. But on the other", "length"),
    )

    thread = await table.play(DEBATE)

    assert [message.text for message in thread.story] == ["Warning: no.", "Contrarian has a point."]


async def test_a_bad_reply_is_redrafted(table):
    table.model.will("", Says("Half a", None), "Third time lucky.")

    thread = await table.play(DEBATE)

    assert thread.story[0].text == "Third time lucky."


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("  ", "it was empty"),
        ("Contrarian: I give up.", "somebody else's voice"),
        ("Cars ruin every single street that they touch!", "nearly copied"),
    ],
)
async def test_three_bad_replies_of_a_small_model_pause_the_scene_and_name_the_cause(table, reply, cause):
    await table.restart(**SMALL)
    table.model.will("Cars ruin every single street that they touch.", reply, reply, reply)

    thread = await table.play(DEBATE)
    assert thread.speakers == ["Contrarian"]
    assert cause in thread.last.text
    assert len(table.model.requests) == 4

    await thread.press("Host", "Retry")
    assert thread.speakers == ["Contrarian", "Peacemaker"]


async def test_an_error_is_a_notice_and_never_a_line(table):
    table.model.will(Fails(401, {"message": "Incorrect API key provided: sk-123"}))

    thread = await table.play(DEBATE)

    assert thread.story == []
    assert "The key for mock was refused: check MOCK_API_KEY." in thread.last.text


async def test_a_failed_summary_says_so_and_leaves_the_scene_alone(table):
    thread = await table.play(DEBATE)
    table.model.will(Fails(402))

    await thread.command("Ada", "/summary")

    assert thread.last.text == "I couldn't write the summary. The mock account has run out of credit."
    assert "resting" in await thread.command("Ada", "/scene status")


async def test_a_long_post_is_split_at_paragraphs_with_code_kept_whole(chat):
    paragraphs = [f"Paragraph {number} {'word ' * 150}ends." for number in range(6)]
    code = "```\n" + "line\n\n" * 150 + "end\n```"
    chat.model.will("\n\n".join([*paragraphs, code]))

    thread = await chat.play(DEBATE)

    parts = [message.text for message in thread.story if message.speaker == "Contrarian"]
    assert len(parts) > 1
    assert all(any(paragraph in part for part in parts) for paragraph in paragraphs)
    assert parts[-1].count("line") == 150


async def test_nothing_that_a_model_or_a_person_wrote_pings_anybody(chat):
    ada = chat.id_of("Ada")
    pings = f"@everyone @here <@{ada}> <@!{ada}> <!channel> <!here> [x](!everyone)"
    chat.model.will(pings, f"```\n{pings}\n```", pings)

    thread = await chat.play(f"/debate {pings} rounds:1")
    await thread.command("Host", "/summary")

    assert len(thread.messages) == 5
    assert [message.pinged for message in thread.messages] == [()] * 5


async def test_a_topic_and_a_name_stay_text(table):
    thread = await table.play("/debate Is 2*3*4 > [this](http://x.test) `big`? rounds:1")
    await thread.command("**Eve**", "/join")

    assert "Is 2*3*4 > [this](http://x.test) `big`?" in thread.messages[0].text
    assert thread.notices[-1] == "**Eve** takes Contrarian's seat."
