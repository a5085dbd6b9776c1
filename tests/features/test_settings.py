"""/scene set, /settings, a restart with edited personas, and questions to the observers."""

import pytest

from tests.bot.test_budgets import billed
from tests.bot.test_models import persona_folder, served_by
from tests.features.test_deleting_commands import typed_with
from tests.features.test_deleting_messages import fork_of, stored
from tests.features.test_erasing import ids_that_never_spell_the_marker  # noqa: F401 (a fixture)

DEBATE = "/debate Should cities ban cars? rounds:1"
MODELS = ("openai:gpt-6-luna", "openai:gpt-6.1-terra")


async def test_a_scenes_settings_act_from_the_next_turn_and_outlast_a_restart(table):
    await table.restart(**served_by(table.model, *MODELS))
    thread = await table.play(DEBATE)

    await thread.command(
        "Host", '/scene set length:long style:"like a sonnet" model:terra temperature:0,3 language:Welsh'
    )
    await table.restart()
    await thread.press("Host", "Continue")

    request = table.model.last
    assert all(words in request.text for words in ("300 to 500 words", "like a sonnet", "Write in Welsh"))
    assert (request.body["model"], request.body["temperature"]) == ("gpt-6.1-terra", 0.3)
    assert "⚙️ Host set the style: like a sonnet" in thread.notices
    assert "length · long" in await thread.command("Ada", "/scene set")

    assert "no temperature while it thinks" in await thread.command(
        "Host", "/scene set thinking:high temperature:1"
    )
    await thread.command("Host", "/scene set length:default style:default")
    await thread.press("Host", "Continue")
    assert table.model.last.body["reasoning_effort"] == "high"
    assert not any(words in table.model.last.text for words in ("300 to 500", "sonnet"))


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("temperature:3", "from 0 to 2"),
        ("temperature:nan", "from 0 to 2"),
        ("model:gpt-9", "The operator can allow others"),
        ("length:huge", "short, medium, long or default"),
    ],
)
async def test_a_bad_setting_is_refused_and_changes_nothing(terminal, typed, told):
    thread = await terminal.play(DEBATE)

    assert told in await thread.command("Host", f"/scene set language:Welsh {typed}")
    assert "Welsh" not in await thread.command("Host", "/scene set")


async def test_a_setting_of_several_words_needs_no_quotation_marks(table):
    thread = await table.play(DEBATE)

    await thread.command("Host", "/scene set style:not long language:Brazilian Portuguese")

    shown = await thread.command("Host", "/scene set")
    assert all(
        each in shown for each in ("length · as the", "style · not long", "language · Brazilian Portuguese")
    )


async def test_a_model_that_the_operator_withdraws_does_not_stop_a_community(terminal):
    await terminal.restart(GREENROOM_MODELS="mock:a,mock:b")
    await terminal.command("Mod", "/settings model:mock:b")
    await terminal.restart(GREENROOM_MODELS="mock:a")

    assert len((await terminal.play(DEBATE)).story) == 2
    assert "no longer allows that model" in await terminal.command("Ada", "/settings")


async def test_a_communitys_defaults_reach_running_scenes_under_their_own_settings(table, tmp_path):
    folder = persona_folder(tmp_path, Cool="temperature = 0.2")
    await table.restart(GREENROOM_PERSONAS=folder)
    thread = await table.play(f"{DEBATE} cast:Kid,Cool language:Welsh")

    await table.command("Mod", "/settings length:short temperature:1.5 language:French")
    await thread.press("Host", "Continue")

    kid, cool = table.model.requests[-2:]
    assert (kid.body["temperature"], cool.body["temperature"]) == (1.5, 0.2)
    assert all(words in kid.text for words in ("Keep it short", "Write in Welsh"))
    assert "short (the community's)" in await thread.command("Ada", "/scene set")
    await table.restart()
    assert "language · French" in await table.command("Ada", "/settings")


async def test_a_formal_debates_limits_hold_whatever_the_length(terminal):
    await terminal.command("Mod", "/settings length:long")

    await terminal.play("/debate Tea? format:formal")

    assert not any("300 to 500" in request.text for request in terminal.model.requests)


async def test_a_community_adds_content_rules_under_the_operators(chat):
    await chat.restart(GREENROOM_RULES="Nothing gory.")
    await chat.command("Mod", '/settings rules:"No spoilers." banned:"turnip, beet"')
    chat.model.will("A turnip!", "A pear.")

    thread = await chat.play(DEBATE)

    system = chat.model.last.messages[0][1]
    assert system.index("No spoilers.") < system.index("Nothing gory.")
    assert thread.story[0].text == "A pear."


async def test_a_community_can_lower_its_budgets_but_never_pass_the_operators(chat):
    await billed(chat)

    assert "at most $5 a day" in await chat.command("Mod", "/settings budget:6")
    assert "at most $1 a day" in await chat.command("Mod", "/settings scene_budget:$2")
    assert "person_budget · $0.0016" in await chat.command("Mod", "/settings budget:0.004")
    thread = await chat.play("/debate Tea? rounds:50", by="Mod")
    assert "This community has used its $0.004" in thread.last.text

    await chat.command("Mod", "/settings budget:4")
    await chat.restart(GREENROOM_COMMUNITY_BUDGET="3")
    assert "budget · $3 a day" in await chat.command("Ada", "/settings")


async def test_another_process_has_a_communitys_new_settings_at_its_next_turn(cluster):
    thread = await cluster.play(DEBATE)

    await cluster.command("Mod", "/settings style:haiku")
    await thread.press("Host", "Continue")

    assert "haiku" in cluster.model.last.text


async def test_forget_reaches_a_style_in_a_scene_and_in_the_communitys_settings(chat):
    thread = await chat.play(DEBATE, by="Mod")
    await thread.command("Mod", "/scene set style:zqxish")
    await chat.command("Mod", "/settings rules:zqxonly budget:2")

    assert "setting again: rules" in await chat.command("Mod", "/forget")

    assert (stored(chat), chat.rows("SELECT name FROM community_settings")) == ([], [("budget",)])


async def test_a_restart_picks_up_edited_personas_and_forget_reaches_them(table):
    await table.command("Ada", '/persona create Moss description:"You are a slow troll."')
    thread = await table.play(f"{DEBATE} cast:Kid,Moss")
    await table.command("Ada", '/persona create Moss description:"You are a zqxquick troll."')
    await thread.press("Host", "Continue")
    assert "slow troll" in table.model.last.text

    await thread.command("Host", "/scene restart")

    assert "zqxquick troll" in table.model.last.text
    await thread.command("Host", "/scene restart")
    assert thread.notices.count("Moss now plays as last edited.") == 1
    await table.command("Ada", "/forget")
    assert stored(table) == []


async def test_a_restart_leaves_a_scenarios_part_that_shares_a_name_with_a_persona(terminal, tmp_path):
    (file := tmp_path / "own.toml").write_text(
        'mode = "debate"\ntopic = "Tea?"\nrounds = 1\n[[cast]]\nname = "Poet"\n'
        '[[cast]]\nname = "Kid"\ndescription = "You are a goat."\n'
    )
    thread = await terminal.play(f"/scenario file:{file}")

    await thread.command("Host", "/scene restart")

    assert "You are a goat." in terminal.model.last.text


@pytest.mark.parametrize("observer", ["summary", "critique"])
async def test_an_observer_answers_a_question(table, observer):
    thread = await table.play(DEBATE)
    table.model.will("Nobody did.")

    await thread.command("Ada", f"/{observer} Who spoke of cost: anybody?")

    assert 'Ada asks: "Who spoke of cost: anybody?"' in table.model.last.text
    assert thread.last.text.endswith("Who spoke of cost: anybody?\nNobody did.")


async def test_a_question_works_in_an_ordinary_thread(chat):
    talk = await chat.conversation("Ada", "Which database?")

    await talk.call("Bob", "/summary What is undecided?")

    assert "What is undecided?" in chat.model.last.text


@pytest.mark.parametrize("how", ["forget", "delete"])
async def test_a_question_is_erased_from_its_report_in_forks_too(slack, how):
    thread = await slack.play(DEBATE)
    await thread.command("Ada", "/summary Is zqxroad safe?")
    await fork_of(thread)

    await (
        slack.command("Ada", "/forget") if how == "forget" else thread.delete(typed_with(slack, "!summary"))
    )

    assert stored(slack) == []


@pytest.mark.parametrize(
    "start",
    [
        "/chat Hello rounds:1",
        "/council A bridge? rounds:1",
        "/worldbuild Ice rounds:1",
        "/dnd start role:watch rounds:1",
        "/island steps:3",
    ],
)
async def test_settings_reach_every_mode(terminal, start):
    await terminal.command("Mod", "/settings style:haiku temperature:0.7 language:Welsh rules:Be gentle.")

    await terminal.play(start)

    turns = [each for each in terminal.model.requests if each.body.get("temperature") == 0.7]
    assert {("haiku" in each.text, "Welsh" in each.text) for each in turns} == {(True, True)}
    assert all("Be gentle." in each.text for each in terminal.model.requests)
