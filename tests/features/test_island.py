import re

from personas.llm.prompt import tagged
from tests.support.standins.serving import eventually


def thinking(model, **answer):
    model.responder = lambda _: {"thought": model.sentence(), **answer}


async def test_a_walk_shows_on_one_card_and_ends_with_a_picture(table):
    thinking(table.model, coin="A")

    thread = await table.play("/island seed:3 steps:40")

    score = int(re.search(r"Score (\d+) · step 40 of 40", thread.card)[1])
    assert thread.card.count("🧍") == 1
    assert all(mark in thread.card for mark in "💰🌴🟦🟨💭👣🌊")
    assert 2 <= score <= len(thread.story) <= score + 1
    assert set(thread.speakers) == {"Castaway"}
    assert thread.messages[-2].file[1].startswith(b"\x89PNG")
    assert thread.last.text.startswith(f"{score} coins in 40 steps, the last at step ")
    assert re.search(r"step (\d+) \(shortest possible: \1\)", thread.last.text)


async def test_a_wrong_action_is_feedback_for_the_next_decision(table):
    thinking(table.model, action="fly")

    thread = await table.play("/island navigation:stepwise steps:3")

    assert "That is no action." in table.model.last.text
    assert thread.last.text == "0 coins in 3 steps. 0 assists."
    assert len(thread.story) == 1


async def test_stepwise_remembers_every_obstacle_and_cell(terminal):
    thinking(terminal.model, action="up")

    await terminal.play("/island seed:3 navigation:stepwise steps:9")

    assert re.search(r"Obstacles that you have met: \d+,\d+\n", terminal.model.last.text)
    assert re.search(r"visited: \d+,\d+", terminal.model.last.text)
    assert "Up is blocked." in terminal.model.last.text


async def test_advice_enters_the_next_thought_and_a_restart_keeps_the_walk(table):
    thinking(table.model, coin="A")
    thread = await table.play("/island seed:3 paused:yes")
    for _ in range(2):
        await thread.press("Host", "Step")
    card = thread.card

    await table.restart()
    assert card in await thread.command("Ada", "/scene status")
    await thread.say("Ada", "Go for the one by the water!")
    await thread.press("Host", "Step")

    assert tagged("Ada", "Go for the one by the water!") in table.model.last.text
    assert thread.speakers[-2:] == ["Ada", "Castaway"]


async def test_a_person_steers_with_the_arrows_and_hands_back(table):
    thinking(table.model, coin="A")
    thread = await table.play("/island seed:3 steps:9 seat:castaway")
    assert "Only the castaway can move" in await thread.press("Ada", "←")

    await thread.press("Host", "↑")
    await thread.say("Host", "Collect")
    assert "step 2 of 9" in thread.card
    assert "There is no coin here." in thread.card
    assert thread.messages[1].buttons == ("←", "↑", "↓", "→", "Collect")
    assert (table.model.requests, sum(bool(message.pinged) for message in thread.messages)) == ([], 1)

    await thread.command("Host", "/leave")
    assert "in 9 steps" in thread.last.text


async def test_the_card_is_not_edited_at_every_step(slack, monkeypatch):
    monkeypatch.setattr("bot.chat.platform.Platform.seconds_between_edits", 600)
    thinking(slack.model, coin="A")

    thread = await slack.start("/island steps:100")
    await eventually(lambda: len(thread.messages) > 1 and "step 100 of 100" in thread.card)

    assert sum(method == "chat.update" for method, _ in slack.slack.calls) <= 2
