import asyncio

from personas.llm.prompt import tagged
from tests.support.standins.model import Held
from tests.support.standins.serving import eventually

DEBATE = "/debate Should cities ban cars?"
ROUND = ["Contrarian", "Peacemaker"]


async def test_a_debate_plays_three_rounds_then_rests_and_offers_more(table):
    thread = await table.play(DEBATE)

    opening = thread.messages[0]
    assert "Should cities ban cars?" in opening.text
    assert "Contrarian · sarcastic, and always disagrees" in opening.text
    assert opening.buttons == ("Pause", "Continue", "Step", "Summary", "Stop", "Whisper", "Secrets", "Halt")
    assert thread.speakers == ROUND * 3
    assert len({message.face for message in thread.story}) == 2
    assert "3 rounds" in thread.last.text

    await thread.press("Host", "Continue")
    assert thread.speakers == ROUND * 6


async def test_each_persona_sees_the_history_from_its_own_side(table):
    table.model.will("Ban them all.", "Ban only some.")
    await table.play(f"{DEBATE} rounds:2")

    contrarian, peacemaker = table.model.requests[2:4]
    assert contrarian.messages[2] == ("assistant", "Ban them all.")
    assert contrarian.messages[3][1].startswith(tagged("Peacemaker", "Ban only some."))
    assert tagged("Contrarian", "Ban them all.") in peacemaker.messages[1][1]
    assert peacemaker.messages[2] == ("assistant", "Ban only some.")


async def test_a_guest_is_answered_before_the_debate_moves_on(table):
    table.model.will("Ban them all.")
    draft = table.model.hold("A reply that never heard Ada.")
    thread = await table.start(f"{DEBATE} rounds:1")
    await draft.reached()
    await eventually(lambda: thread.story)

    await thread.say("Ada", "What about ambulances?")

    assert thread.speakers == ["Contrarian", "Ada", "Peacemaker"]
    assert tagged("Ada", "What about ambulances?") in table.model.last.text
    assert "never heard" not in thread.story[-1].text


async def test_posts_wait_for_the_reading_pause_but_an_answer_to_a_person_does_not(table):
    await table.restart(GREENROOM_PACE="600")
    thread = await table.start(DEBATE)
    # The second turn is drafted during the pause, and held back.
    await eventually(lambda: len(table.model.requests) == 2 and thread.story)
    assert thread.speakers == ["Contrarian"]

    await thread.say("Ada", "Hello?", wait=False)

    await eventually(lambda: len(thread.story) == 3)
    assert thread.speakers == ["Contrarian", "Ada", "Peacemaker"]


async def test_naming_a_persona_makes_that_one_answer(table):
    thread = await table.play(f'{DEBATE} rounds:1 cast:"Contrarian, Peacemaker, Kid"')

    await thread.say("Ada", "What does the kid think? No kidding.")

    assert thread.speakers[3:] == ["Ada", "Kid", "Contrarian", "Peacemaker"]


async def test_a_burst_gets_one_answer_and_a_busy_thread_still_gets_answers(table):
    drafts = [table.model.hold() for _ in range(3)]
    thread = await table.start(f"{DEBATE} rounds:1")
    for draft, who in zip(drafts, ("Ada", "Bob", "Cy"), strict=True):
        await draft.reached()
        await thread.say(who, f"This is {who}.", wait=False)

    drafts[2].release()
    await table.rest()

    assert thread.speakers == ["Ada", "Bob", "Cy", "Contrarian", "Peacemaker"]
    assert "Respond to what Ada and Bob just posted" in drafts[2].request.text
    assert "Respond to what Cy just posted" in table.model.last.text


async def test_two_people_with_one_name_are_told_apart(table):
    thread = await table.play(f"{DEBATE} rounds:1")

    await thread.say("Sam", "I drive.")
    await thread.say("Sam#2", "I cycle.")
    await thread.say("Contrarian", "I am an impostor.")

    prompt = table.model.last.text
    assert tagged("Sam", "I drive.") in prompt
    assert tagged("Sam (2)", "I cycle.") in prompt
    assert tagged("Contrarian (2)", "I am an impostor.") in prompt


async def test_speaking_into_a_resting_scene_buys_one_round_but_a_pause_holds(table):
    thread = await table.play(f"{DEBATE} rounds:2")

    await thread.say("Ada", "One more thing.")
    assert thread.speakers[4:] == ["Ada", *ROUND]

    await thread.command("Host", "/scene pause")
    await thread.say("Ada", "And bridges?")
    assert thread.speakers[-1] == "Ada"

    await thread.command("Host", "/scene resume")
    assert tagged("Ada", "And bridges?") in table.model.last.text


async def test_table_talk_reaches_no_persona(table):
    thread = await table.play(f"{DEBATE} rounds:1")

    await thread.say("Ada", "// pizza is here")
    await thread.say("Ada", "(( pizza again ))")
    assert len(table.model.requests) == 2

    await thread.say("Ada", "Go on.")
    assert "pizza" not in table.model.last.text


async def test_unknown_names_are_invented_all_at_once(table):
    socrates = Held({"name": "Sock", "description": "He only ever asks questions.", "emoji": "🏛️"})
    nurse = Held({"name": "Nell", "description": "She has worked nights for years.", "emoji": "a 🩺"})
    table.model.responder = lambda r: r.schema and (socrates if "Socrates" in r.text else nurse)

    starting = asyncio.create_task(table.play(f'{DEBATE} rounds:1 cast:"Socrates, a tired nurse, poet"'))
    await socrates.reached()
    await nurse.reached()
    socrates.release()
    nurse.release()
    thread = await starting

    assert thread.speakers == ["Socrates", "Nell", "Poet"]
    assert "Nell · a tired nurse" in thread.messages[0].text
    assert "She has worked nights" in table.model.requests[3].text


async def test_a_model_that_cannot_invent_still_gives_a_cast(table):
    table.model.responder = lambda request: "no JSON here" if request.schema else None

    thread = await table.play(f'{DEBATE} rounds:1 cast:"a tired nurse, a tired nurse"')

    assert thread.speakers == ["Tired nurse", "Tired nurse (2)"]
    assert sum("Your last answer was invalid" in request.text for request in table.model.requests) == 2


async def test_personas_are_told_which_language_to_use(table):
    await table.play(f"{DEBATE} rounds:1")
    assert "the scene's language" in table.model.last.text

    thread = await table.play(f"{DEBATE} rounds:1 language:Japanese")
    assert "Write in Japanese" in table.model.last.text
    await thread.command("Host", "/summary")
    assert "Write in Japanese" in table.model.last.text


async def test_scenes_that_run_at_once_never_mix(table):
    def echo_topic(request):
        return f"{request.text.split('topic is: ')[1][1:7]} {table.model.sentence()}"

    table.model.responder = echo_topic

    threads = [await table.start(f"/debate topic{number}") for number in range(5)]
    await table.rest()

    for number, thread in enumerate(threads):
        assert [message.text.split()[0] for message in thread.story] == [f"topic{number}"] * 6


async def test_a_summary_covers_the_scene_and_stays_out_of_it(table):
    table.model.will("Ban them all.", "Ban only some.", "They differ on zebras.")
    thread = await table.play(f"{DEBATE} rounds:1")

    await thread.press("Ada", "Summary")
    assert thread.last.text == "Summary\nThey differ on zebras."
    assert (
        tagged("Contrarian", "Ban them all.") + "\n\n" + tagged("Peacemaker", "Ban only some.")
        in table.model.last.text
    )

    await thread.press("Host", "Continue")
    assert thread.speakers == ROUND * 2
    assert "zebras" not in table.model.last.text


async def test_a_summary_does_not_spoil_the_draft_in_progress(table):
    table.model.will("Ban them all.")
    draft = table.model.hold("Still standing.")
    thread = await table.start(f"{DEBATE} rounds:1")
    await draft.reached()

    await thread.command("Ada", "/summary", wait=False)
    await eventually(lambda: thread.last.text.startswith("Summary"))
    draft.release()
    await table.rest()

    assert thread.story[-1].text == "Still standing."
