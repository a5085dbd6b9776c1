from personas.llm.prompt import tagged
from tests.support.standins.serving import eventually

DEBATE = "/debate Should cities ban cars?"
ROUND = ["Contrarian", "Peacemaker"]


async def test_a_seat_is_taken_waited_for_across_a_restart_and_handed_back(table):
    thread = await table.play(f"{DEBATE} rounds:2 paused:yes")
    assert thread.story == []

    await thread.command("Ada", "/join peacemaker")
    await thread.press("Host", "Continue")
    assert thread.speakers == ["Contrarian"]
    assert thread.last.pinged == ("Ada",)

    await table.restart()
    await thread.say("Bob", "Hurry up.")
    assert thread.speakers == ["Contrarian", "Bob"]
    assert sum(bool(message.pinged) for message in thread.messages) == 1

    await thread.say("Ada", "Ban them on Sundays.")
    await thread.command("Ada", "/leave")
    assert thread.speakers[2:] == ["Ada", "Contrarian", "Peacemaker"]
    assert tagged("Ada", "Ban them on Sundays.") in table.model.last.text


async def test_a_person_who_takes_the_last_turn_ends_the_rounds(table):
    thread = await table.play(f"{DEBATE} rounds:1 seat:Peacemaker")

    await thread.say("Host", "My closing word.")

    assert thread.speakers == ["Contrarian", "Host"]
    assert "Continue" in thread.last.buttons


async def test_a_persona_that_is_named_answers_while_the_scene_waits_for_a_person(table):
    thread = await table.play(f"{DEBATE} seat:Peacemaker")

    await thread.say("Bob", "Contrarian, why?")

    assert thread.speakers == ["Contrarian", "Bob", "Contrarian"]
    assert "waiting for Host" in await thread.command("Bob", "/scene status")


async def test_a_seat_cannot_be_taken_from_its_holder(table):
    thread = await table.play(f"{DEBATE} seat:Contrarian")

    assert "Host holds Contrarian's seat" in await thread.command("Ada", "/join Contrarian")
    assert "Choose Contrarian or Peacemaker" in await thread.command("Ada", "/join Zeus")
    assert "You have no seat" in await thread.command("Ada", "/leave")
    await thread.command("Ada", "/join")
    assert "Every seat is taken" in await thread.command("Bob", "/join")


async def test_with_guests_off_only_seated_people_are_heard(table):
    thread = await table.play(f"{DEBATE} guests:no seat:Contrarian")

    await thread.say("Bob", "Heckle!")
    await thread.say("Host", "Cars must go.")

    assert len(table.model.requests) == 1
    assert "Heckle" not in table.model.last.text


async def test_the_host_skips_at_once_and_a_seated_person_after_ten_minutes(table):
    thread = await table.play(f"{DEBATE} paused:yes")
    await thread.command("Ada", "/join Contrarian")
    await thread.command("Bob", "/join Peacemaker")
    await thread.command("Host", "/scene resume")

    assert "somebody with a seat" in await thread.command("Cy", "/scene skip")
    assert "Give Ada 10 more minutes" in await thread.command("Bob", "/scene skip")

    await table.shut_down()
    table.rows("UPDATE events SET at = at - 601")
    await table.boot()
    await thread.command("Bob", "/scene skip")
    assert thread.last.pinged == ("Bob",)

    await thread.command("Host", "/scene skip")
    assert thread.last.pinged == ("Ada",)


async def test_pausing_discards_the_draft_and_step_plays_one_turn(table):
    draft = table.model.hold("Too late.")
    thread = await table.start(DEBATE)
    await draft.reached()

    await thread.press("Host", "Pause")
    assert thread.story == []

    await thread.press("Host", "Step")
    await thread.press("Host", "Step")
    assert thread.speakers == ROUND
    assert "Round 2 of 3 · paused" in await thread.command("Ada", "/scene status")


async def test_only_the_host_and_moderators_control_a_scene(table):
    thread = await table.play(f"{DEBATE} rounds:1")
    await thread.say("Ada", "Hello.")

    for command in ("pause", "resume", "step", "stop", "host @Ada"):
        assert "Only the host, Host, or a moderator" in await thread.command("Ada", f"/scene {command}")
    assert "Only the host" in await thread.press("Ada", "Stop")

    await thread.command("Mod", "/scene host @Ada")
    assert "Only the host, Ada," in await thread.command("Host", "/scene stop")
    await thread.command("Ada", "/scene stop")
    assert thread.last.text == "Ada ended the scene."


async def test_a_stopped_scene_spends_nothing_but_can_be_summarised(table):
    thread = await table.play(f"{DEBATE} rounds:1")
    await thread.press("Host", "Stop")

    await thread.say("Ada", "Anybody?")
    assert "This scene is over" in await thread.press("Host", "Continue")
    assert len(table.model.requests) == 2

    await thread.press("Ada", "Summary")
    assert thread.last.text.startswith("Summary")


async def test_a_restart_goes_on_from_the_same_turn_and_old_buttons_work(table):
    table.model.will("Ban them all.")
    draft = table.model.hold()
    thread = await table.start(f"{DEBATE} rounds:1")
    await draft.reached()
    await eventually(lambda: table.rows("SELECT * FROM posts WHERE seq = 2"))

    await table.restart()
    await table.rest()
    assert thread.speakers == ROUND

    await thread.press("Host", "Step")
    assert thread.speakers == [*ROUND, "Contrarian"]


async def test_what_was_said_while_the_bot_was_away_is_read_once(chat):
    thread = await chat.play(f"{DEBATE} seat:Peacemaker")
    await thread.say("Bob", "Before.")
    await chat.shut_down()

    await thread.say("Host", "Said into the void.")
    await chat.boot()
    await chat.rest()
    await chat.restart()

    assert thread.speakers == ["Contrarian", "Bob", "Host", "Contrarian"]
    assert chat.rows("SELECT text FROM events WHERE kind = 'said'") == [
        ("Before.",),
        ("Said into the void.",),
    ]


async def test_a_long_idle_scene_is_read_back_when_it_next_wakes(chat):
    thread = await chat.play(f"{DEBATE} rounds:1")
    await chat.shut_down()
    chat.rows("UPDATE scenes SET active_at = 0")
    await thread.say("Ada", "First.")
    chat.give_up_on_redelivery()
    await chat.boot()
    assert thread.speakers == [*ROUND, "Ada"]

    await thread.say("Ada", "Second.")

    assert chat.rows("SELECT text FROM events WHERE kind = 'said'") == [("First.",), ("Second.",)]


async def test_help_leads_with_starting_a_scene_and_explains_options(table):
    overview = await table.command("Ada", "/help")
    assert overview.startswith("Start a scene")
    assert "debate TOPIC" in overview.splitlines()[1]
    assert "rounds · Turns for each seat before the scene rests (default: 3)" in await table.command(
        "Ada", "/help debate"
    )


async def test_a_bad_command_is_refused_in_one_sentence_and_starts_nothing(table):
    assert "needs 2 to 8 names" in await table.command("Host", f"{DEBATE} cast:Poet")
    assert 'which seat "Zeus" is' in await table.command("Host", f"{DEBATE} seat:Zeus")
    assert "There is no scene here" in await table.command("Host", "/summary")
    assert table.rows("SELECT * FROM scenes") == []
