from collections import Counter
from itertools import pairwise

from tests.features.languages import in_both_languages, invented


@in_both_languages
async def test_a_chat_opens_with_the_given_line_steps_and_restarts(table, language):
    first, second, _ = language.names
    table.model.will(*invented(2), f"{{{{{language.lines[0]}}}}} {language.lines[1]}")
    thread = await table.play(f"/chat {language.topic} {language.cast(2)} paused:yes")
    assert [(message.speaker, message.text) for message in thread.story] == [(first, language.topic)]

    await thread.press("Host", "Step")
    assert (thread.last.speaker, thread.last.text) == (second, f"{language.lines[0]} {language.lines[1]}")
    assert f"*{language.lines[0]}* {language.lines[1]}" in await thread.export("Host", "markdown")

    await thread.command("Host", "/scene restart")
    assert thread.speakers == [first, second] * 4
    assert thread.story[2].text == language.topic
    assert language.lines[1] not in table.model.last.text

    await table.restart()
    await thread.press("Host", "Step")
    assert thread.speakers[8:] == [first]
    assert language.lines[1] not in table.model.last.text


async def test_a_cast_of_one_answers_people_and_otherwise_stays_quiet(table):
    thread = await table.play("/chat Evening. cast:Poet")
    assert table.model.requests == []

    for _ in range(5):
        await thread.say("Ada", "Hello.")

    assert thread.speakers == ["Poet", *["Ada", "Poet"] * 5]
    assert len(thread.notices) == 1


@in_both_languages
async def test_in_natural_order_whoever_is_addressed_speaks(table, language):
    table.model.will(*invented(3), language.character_class)

    thread = await table.play(f"/debate {language.topic} {language.cast(3)} order:natural rounds:2")

    assert thread.speakers[:2] == [language.names[0], language.names[2]]
    assert len(table.model.requests) == 3 + 6


async def test_natural_order_is_a_weighted_draw_that_never_repeats_a_seat(terminal, tmp_path):
    (tmp_path / "shy.toml").write_text('name = "Shy"\ndescription = "Quiet."\ntalkativeness = 0.05')
    await terminal.restart(GREENROOM_PERSONAS=str(tmp_path))

    thread = await terminal.play("/debate Cars? cast:Kid,Poet,Farmer,Shy order:natural rounds:20")

    turns = Counter(thread.speakers)
    assert all(before != after for before, after in pairwise(thread.speakers))
    assert turns["Shy"] * 2 < min(turns["Kid"], turns["Poet"], turns["Farmer"])


async def test_a_shuffled_order_holds_for_the_whole_scene(terminal):
    orders = set()
    for seed in "1234":
        await terminal.restart(GREENROOM_SEED=seed)
        speakers = (
            await terminal.play("/debate Cars? cast:Kid,Poet,Farmer order:shuffled rounds:2")
        ).speakers
        assert speakers[:3] == speakers[3:]
        orders.add(tuple(speakers))
    assert len(orders) > 1


@in_both_languages
async def test_a_formal_debate_follows_its_programme_and_is_judged(table, language):
    persona = language.names[0]
    table.model.will(*invented(2))
    thread = await table.play(f"/debate {language.topic} {language.cast(2)} format:formal paused:yes")
    await thread.command("Ada", "/join against")
    await thread.press("Host", "Continue")

    await thread.say("Bob", "Heckle!")
    for number in range(5):
        await thread.say("Ada", f"{language.lines[number % 3]} {number}")

    calls = [
        message.text.partition("It's your ")[2].split(",")[0] for message in thread.messages if message.pinged
    ]
    assert calls == ["opening", "rebuttal", "answer", "question", "closing"]
    assert [name for name in thread.speakers if name != "Bob"] == [persona, "Ada"] * 3 + ["Ada", persona] * 2
    turns = [request for request in table.model.requests if request.speaker == persona]
    assert [int(turn.text.rpartition("Use at most ")[2].split()[0]) for turn in turns] == [
        150,
        100,
        30,
        60,
        100,
    ]
    assert all("You argue for the motion" in turn.text for turn in turns)
    assert not any("Heckle" in request.text for request in table.model.requests)
    assert thread.messages[-2].text.startswith("Verdict")
    assert thread.last.text == "The debate is over."


@in_both_languages
async def test_a_world_is_built_delivered_and_played_in(table, language):
    gallery = {"names": list(language.names), "descriptions": [line * 2 for line in language.lines]}

    def deliver(request):
        if "List three to five characters" in request.text:
            return gallery
        return language.summary[0] if "as a guidebook would" in request.text else None

    table.model.responder = deliver
    thread = await table.play(f"/worldbuild {language.topic} rounds:1")

    assert sorted(thread.speakers) == ["Dreamer", "Historian", "Poet"]
    world, characters, _ = thread.notices[-3:]
    assert world == f"The world\n{language.summary[0]}"
    assert f"{language.names[2]} · {language.lines[2]}" in characters

    await thread.press("Ada", "Play D&D in this world")
    game = await table.next_scene()
    await game.say("Ada", "I look around.")
    assert game.messages[0].text.startswith(f"Quest: {language.topic}")
    assert language.summary[0] in table.model.last.text


async def test_a_finished_world_is_not_the_brief_of_the_next_debate(table):
    table.model.responder = lambda request: "Whalehaven." if "as a guidebook would" in request.text else None
    thread = await table.play("/worldbuild A city on a whale rounds:1")
    await thread.command("Ada", "/debate Tea or coffee? rounds:1")
    assert "Tea or coffee?" in table.model.last.text
    assert "Whalehaven" not in table.model.last.text
