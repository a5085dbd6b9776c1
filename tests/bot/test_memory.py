"""Long scenes, in the terminal, where they are quickest to play."""

import json
import re
from random import Random

import pytest

from bot.scenes.snapshots import freeze, thaw
from personas.modes import MODES, replay
from personas.text import tokens
from tests.features.test_dnd import DungeonMaster
from tests.features.test_exports import MIDWAY, saved
from tests.support.standins.model import Fails, Held
from tests.support.standins.serving import eventually

CAST = ("Contrarian", "Peacemaker")
TRADES = """innkeeper baker ferryman miller tanner cooper weaver jailer falconer midwife sexton brewer mason potter
tinker chandler glazier thatcher shepherd scribe herald juggler smuggler gardener alchemist""".split()  # noqa: SIM905


def is_digest(request):
    return "as notes for its speakers" in request.text or "Write short notes" in request.text


def prose(random, words):
    return (
        " ".join("".join(random.choices("aeioubdklmnprst", k=random.randint(2, 7))) for _ in range(words))
        + "."
    )


async def imported(terminal, tmp_path, texts):
    said = [{"name": ("Vex", "Mira")[number % 2], "text": text} for number, text in enumerate(texts)]
    return await terminal.play(f"/scene import file:{saved(tmp_path, json.dumps(said))}")


@pytest.mark.slow
async def test_planted_facts_come_back_although_no_digest_kept_them(terminal):
    random, model = Random(1), terminal.model
    facts = {
        f"What is the name of the {trade}{'’s dog' * dog}?": f"The {trade}{'’s dog' * dog} is called Z{number}{dog}x."
        for number, trade in enumerate(TRADES)
        for dog in (0, 1)
    }
    planted = dict(zip(random.sample(range(900), 50), facts.values(), strict=True))
    turns = iter(range(10_000))

    def respond(request):
        if is_digest(request):
            return "Nothing of note."
        # The filler talks of the same people, so that a keyword alone doesn't give the answer away.
        return f"{planted.get(next(turns), f'I met the {random.choice(TRADES)}.')} {prose(random, 30)}"

    model.responder = respond
    thread = await terminal.play("/debate Village life rounds:100")
    for _ in range(4):
        await thread.press("Host", "Continue")
    assert len(thread.story) == 1000
    await terminal.restart()

    found = 0
    for question, fact in facts.items():
        await thread.command("Host", "/scene pause")
        await thread.say("Ada", question)
        await thread.command("Host", "/scene step")
        found += fact in next(request for request in reversed(model.requests) if not is_digest(request)).text
    assert found >= 48


@pytest.mark.parametrize(
    ("fact", "question"),
    [
        ("宿屋の主人の名前はゴンザレスです。", "宿屋の主人の名前は何でしたか"),
        ("客栈老板叫王大锤。", "客栈的老板叫什么名字？"),
    ],
)
async def test_recall_works_without_spaces_between_words(terminal, tmp_path, fact, question):
    random = Random(2)
    filler = [
        "".join(random.choices("山川草木花鳥風月雨雪東西南北はがをにの", k=60)) + "。" for _ in range(300)
    ]
    thread = await imported(terminal, tmp_path, [*filler[:3], fact, *filler[3:]])

    await thread.say("Ada", question)

    assert any(
        fact in request.messages[-1][1] for request in terminal.model.requests[-3:] if not is_digest(request)
    )


async def test_a_dungeon_master_recalls_a_name_from_a_question_although_a_companion_answers_first(terminal):
    random, master = Random(1), DungeonMaster()
    await terminal.restart(GREENROOM_CONTEXT_TOKENS="2500")
    terminal.model.responder = lambda asked: (
        "Nothing." if is_digest(asked) else master(asked) or prose(random, 90)
    )
    thread = await terminal.play("/dnd start")
    terminal.model.will({"kind": "none"}, 'The innkeeper, Gormund, looks up and asks, "What will it be?"')
    for _ in range(10):
        await thread.say("Host", f"I walk on. {prose(random, 80)}")
    terminal.model.requests.clear()

    await thread.say("Host", "Bram and I go back to the innkeeper.")

    told = [request for request in terminal.model.requests if request.speaker == "Dungeon Master"]
    history, _, recall = told[-1].text.partition("Earlier, in case it matters")
    assert ("Gormund" in history, "Gormund" in recall) == (False, True)


async def test_a_councils_objection_is_recalled(terminal):
    random, objections = Random(1), iter(["The contractor Zebulon is bankrupt."])
    await terminal.restart(GREENROOM_CONTEXT_TOKENS="2500")

    def respond(request):
        if request.schema and "vote" in request.schema["properties"]:
            return {"vote": "reject", "objection": next(objections, "No.")}
        return (
            {"text": "Build the bridge."}
            if request.schema
            else "Nothing."
            if is_digest(request)
            else prose(random, 60)
        )

    terminal.model.responder = respond
    thread = await terminal.play("/council A bridge? rounds:40 paused:yes")
    for _ in range(40):
        await thread.command("Host", "/scene step")
    await thread.say("Ada", "Which contractor was bankrupt?")
    terminal.model.requests.clear()

    await thread.command("Host", "/scene step")

    assert any(
        "rejects the draft: The contractor Zebulon" in request.text for request in terminal.model.requests
    )


async def test_a_turn_never_waits_for_a_digest_and_a_failed_one_stops_nothing(terminal):
    await terminal.restart(GREENROOM_CONTEXT_TOKENS="8000")
    random, held = Random(3), Held(Fails(400))
    terminal.model.responder = lambda request: held if is_digest(request) else prose(random, 60)

    thread = await terminal.start("/debate Cars? rounds:50")
    await eventually(lambda: len(thread.story) == 100)
    assert held.request
    held.release()
    await terminal.rest()

    await thread.say("Ada", f"Who said {thread.story[0].text[:60]}?")
    assert (
        thread.story[0].text
        in next(r for r in terminal.model.requests if "Who said" in r.messages[-1][1]).text
    )


async def test_a_seat_remembers_its_secret_after_the_window_has_moved_on(terminal):
    random = Random(4)
    terminal.model.responder = lambda _: prose(random, 60)
    thread = await terminal.play("/debate Cars? rounds:60 paused:yes")
    await thread.command("Ada", "/whisper Peacemaker I own a zebra.")

    await thread.press("Host", "Continue")

    turns = [request for request in terminal.model.requests if request.speaker == "Peacemaker"]
    assert "Notes on what came before" in turns[-1].text
    assert all("zebra" in request.text for request in turns)
    assert "Remembered" in await thread.command("Ada", "/scene status")


async def test_every_request_fits_a_small_window_on_a_scene_of_5000_turns(terminal, tmp_path):
    random = Random(5)
    await terminal.restart(GREENROOM_MODELS="ollama:small", OLLAMA_BASE_URL=f"{terminal.model.url}/v1")
    thread = await imported(terminal, tmp_path, [prose(random, 8) for _ in range(5000)])

    await thread.say("Ada", "What did you say at first?")
    for observer in ("summary", "critique", "judge"):
        await thread.command("Ada", f"/{observer}")

    assert [notice.split("\n")[0] for notice in thread.notices[-3:]] == ["Summary", "Critique", "Verdict"]
    assert (
        max(tokens(request.text) + request.body["max_tokens"] for request in terminal.model.requests) <= 4096
    )


async def test_the_prefix_is_stable_and_carries_each_providers_marker(terminal):
    random = Random(6)
    terminal.model.responder = lambda _: prose(random, 60)
    url = terminal.model.url
    await terminal.restart(GREENROOM_MODELS="anthropic:claude-haiku-5-5", ANTHROPIC_BASE_URL=url)
    await terminal.play("/debate Cars? rounds:60")

    turns = [request for request in terminal.model.requests if request.speaker == "Contrarian"]
    cached = [
        request.text.removesuffix(request.body["messages"][-1]["content"][1]["text"]) for request in turns
    ]
    moves = sum(not later.text.startswith(prefix) for prefix, later in zip(cached, turns[1:], strict=False))
    assert 1 <= moves == sum(map(is_digest, terminal.model.requests)) <= 5
    assert turns[-1].body["messages"][-1]["content"][0]["cache_control"] == {"type": "ephemeral"}

    await terminal.restart(GREENROOM_MODELS="openai:gpt-6-luna", OPENAI_BASE_URL=f"{url}/v1")
    await terminal.play("/debate Cars? rounds:1")
    assert terminal.model.last.body["messages"][-1]["content"][0]["prompt_cache_breakpoint"] == {
        "mode": "explicit"
    }


@pytest.mark.parametrize("mode", MODES)
async def test_a_snapshot_is_the_scene_and_goes_on_as_the_scene_does(terminal, mode):
    thread = await terminal.play(MIDWAY[mode])
    await thread.command("Ada", "/whisper s2 Psst.")
    log = await (await terminal.core.scenes.open(thread.scene)).log()

    middle = len(log) // 2
    assert (
        replay(log[middle:], scene=thaw(freeze(replay(log[:middle]))))
        == replay(log)
        == thaw(freeze(replay(log)))
    )


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
async def test_no_secret_and_nothing_taken_back_turns_up_where_it_does_not_belong(terminal, seed):
    """The model repeats every marker that it is shown, except in a persona's public turn."""
    random, model = Random(seed), terminal.model
    await terminal.restart(GREENROOM_CONTEXT_TOKENS="1200")
    secrets, undone, numbers = {}, {}, iter(range(10_000))

    def markers(text):
        return set(re.findall(r"MARK\d+x", text))

    def respond(request):
        if request.speaker in CAST and "whispers to you" not in request.messages[-1][1]:
            return f"MARK{next(numbers)}x {prose(random, 25)}"
        return f"Noted {' '.join(sorted(markers(request.text)))} {prose(random, 5)}"

    model.responder = respond
    thread, outputs = await terminal.play("/debate Cars? rounds:3"), []
    for _ in range(60):
        marker = f"MARK{next(numbers)}x"
        command = random.choice(
            ["whisper", "say", "say", "ask", "undo", "retry", "resume", "summary", "look", "reboot"]
        )
        if command == "whisper":
            secrets[marker] = random.choice(CAST)
            await thread.command("Ada", f"/whisper {secrets[marker]} {marker} psst")
        elif command in ("say", "ask"):
            # Asking for a marker in other letters tempts recall to bring it back.
            wanted = random.choice([*secrets, *undone, marker]).lower()
            await thread.say("Bob", f"{marker} hello" if command == "say" else f"What of {wanted}?")
        elif command == "reboot":
            await terminal.restart()
        elif command == "look":
            looks = [await thread.command("Bob", "/scene status"), await thread.command("Bob", "/secrets")]
            outputs.append(
                (
                    len(model.requests),
                    "".join([*looks, await thread.export("Bob", "json")]).replace("\\n", " "),
                )
            )
        else:
            live = await terminal.core.scenes.open(thread.scene)
            before, since = markers(" ".join(line.text for line in await live.story())), len(model.requests)
            await thread.command("Host", "/summary" if command == "summary" else f"/scene {command}")
            gone = before - markers(" ".join(line.text for line in await live.story()))
            undone |= dict.fromkeys(gone, since)

    assert sum(map(is_digest, model.requests)) >= 2
    assert secrets
    assert undone
    for number, request in enumerate(model.requests):
        for marker in markers(request.text):
            assert secrets.get(marker, request.speaker) == request.speaker, (number, marker)
            assert number < undone.get(marker, number + 1), (number, marker)
    for number, text in outputs:
        assert not markers(text) & {*secrets, *(marker for marker, since in undone.items() if since < number)}
    assert not markers(" ".join(message.text for message in thread.messages)) & secrets.keys()
