"""Seeded random commands in every mode. Each message, whisper and reply carries a marker of its own."""

import re
from dataclasses import dataclass
from itertools import count
from random import Random

import pytest

from bot.chat.platform import Place
from bot.transcripts.formats import FORMATS
from personas.log.effective import effective
from personas.log.events import Whispered
from personas.modes import replay
from personas.scene.due_work import next_work
from tests.features.test_dnd import DungeonMaster
from tests.support.standins.slack_fake import Channel

STARTS = (
    "/debate Cars? format:formal seat:for",
    "/chat Hi rounds:1 seat:Dreamer",
    '/council A bridge? rounds:3 secrets:"Auditor: broke"',
    "/worldbuild Salt rounds:2 seat:Poet",
    "/dnd start",
    "/dnd start role:dm",
    "/island seed:3 steps:12 paused:yes",
)
MOVES = (
    *["say", "undo"] * 4,
    *["whisper", "resume", "join", "step", "retry", "redo"] * 2,
    *("leave", "restart", "fork", "stop", "halt", "forget", "import", "reboot", "skip"),
)
TAKING_BACK = ("undo", "restart", "retry", "forget")
MARKER = re.compile(r"zq\d+x")


class Game:
    def __init__(self, table, folder, random):
        self.table, self.folder, self.random, self._numbers = table, folder, random, count()
        self.thread, self.whispered = None, set()

    def marker(self):
        return f"zq{next(self._numbers)}x"

    async def live(self):
        return await self.table.core.scenes.open(self.thread.scene)

    async def make(self, move):
        table, thread, who = self.table, self.thread, self.random.choice(["Host", "Host", "Ada", "Bob"])
        name = self.random.choice([seat.persona.name for seat in (await self.live()).scene.seats.values()])
        if move == "say":
            await thread.say(
                who, f"{self.marker()} {self.random.choice(['I climb', 'I charge', 'so?', name])}"
            )
        elif move == "whisper":
            self.whispered.add(marker := self.marker())
            await thread.command(who, f'/whisper "{name}" I sneak {marker}')
        elif move in ("join", "leave", "forget"):
            await thread.command(who, f"/{move}")
        elif move == "reboot":
            await table.restart()
            await table.rest()
        elif move == "import":
            (file := self.folder / "scene.json").write_text(
                FORMATS["json"].write(await (await self.live()).log()), encoding="utf-8"
            )
            self.thread = await table.play(f"/scene import file:{file}")
        else:
            await thread.command("Host", f"/scene {move}")
            self.thread = await table.next_scene() if move == "fork" else thread


def strays(request, scene, log, events):
    """The markers of the log that a prompt has, although no event that its reader may know of holds them."""
    seats = {seat.id for seat in scene.seats.values() if seat.persona.name == request.speaker}
    # A dungeon master's ruling is asked for under no name.
    seats = seats or ({"dm"} if request.schema else set())
    known = " ".join(event.text for event in events if event.audience is None or seats & set(event.audience))
    logged = " ".join(event.text for event in log)
    return [marker for marker in MARKER.findall(request.text) if marker in logged and marker not in known]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("start", STARTS)
async def test_no_order_of_commands_leaks_revives_sticks_or_runs_away(terminal, tmp_path, start, seed):
    game, model, master = Game(terminal, tmp_path, Random(f"{start}{seed}")), terminal.model, DungeonMaster()
    await terminal.restart(GREENROOM_CONTEXT_TOKENS="1500" if seed % 2 else "8000")

    def respond(request):
        if request.schema:
            return master(request) if "dnd" in start else None
        return f"{model.sentence()} So {game.marker()}."

    model.responder = respond
    game.thread = await terminal.play(start)
    for move in game.random.choices(MOVES, k=45):
        before = await (await game.live()).log()
        model.requests.clear()

        await game.make(move)

        live = await game.live()
        log, scene = await live.log(), live.scene
        assert replay(log) == scene
        assert (scene.status.trouble, scene.pending.of(Whispered)) == ("", []), move
        assert next_work(scene) is None or move == "forget", move
        assert len(model.requests) < 40
        if move in ("halt", "stop", "forget", "reboot"):
            assert not {request.speaker for request in model.requests} & {
                seat.persona.name for seat in scene.seats.values()
            }
        counting = [*effective(log), *([] if move in TAKING_BACK else effective(before))]
        assert not [stray for request in model.requests for stray in strays(request, scene, log, counting)], (
            move
        )

    shown = " ".join(message.text for message in game.thread.messages if not message.file)
    exported = [await game.thread.export("Bob", form) for form in FORMATS]
    assert not game.whispered & set(MARKER.findall(" ".join([shown, *exported])))


@dataclass
class Told:
    """A marked message: who wrote it, where, and to which persona."""

    who: str
    place: str
    persona: str
    thread: object
    is_whisper: bool


class Server:
    """Chats in an open channel, a second one and a private one. Its model keeps every marker that it reads."""

    PLACES, PERSONAS = ("open", "also open", "private"), ("Farmer", "Poet")

    def __init__(self, slack, random):
        self.slack, self.random = slack, random
        self.chats, self.told, self.erased, self.undone, self.unremembered = [], {}, set(), set(), set()
        for number, place in enumerate(self.PLACES, 1):
            slack.slack.channels[f"C{number}"] = Channel(private=place == "private")
        slack.model.responder = self.respond

    def respond(self, request):
        markers = list(dict.fromkeys(MARKER.findall(request.text)))
        if request.schema:
            return {"facts": [f"Spoke of {marker}." for marker in markers][:12]}
        notes = "\n".join(f"thing | matter | {marker}" for marker in markers)
        return f"Of {' '.join(markers)}.\nINDEX\n{notes}" if "note-taker" in request.text else None

    async def make(self, move):
        """Returns the chat that it was made in."""
        random, who = self.random, self.random.choice(["Ada", "Ada", "Ada", "Bob"])
        if move == "chat" or not self.chats:
            place, persona = random.choice(self.PLACES), random.choice(self.PERSONAS)
            self.slack.channel = f"C{self.PLACES.index(place) + 1}"
            self.chats.append((await self.slack.play(f"/chat Hello. cast:{persona}"), place, persona))
        thread, place, persona = chat = random.choice([*self.chats, *self.chats[-1:] * 8])
        self.slack.channel = f"C{self.PLACES.index(place) + 1}"
        here = [marker for marker, told in self.told.items() if told.thread is thread and not told.is_whisper]
        theirs = {marker for marker, told in self.told.items() if told.who == who}
        marker, live = f"zq{len(self.told)}x", [each for each in here if each not in self.erased]
        if move in ("say", "whisper"):
            wanted = random.choice([*self.told, marker]).upper()
            self.told[marker] = Told(who, place, persona, thread, move == "whisper")
            text = f"The matter of {marker}, and {wanted}? " + "So it is. " * 40
            await (
                thread.say(who, text)
                if move == "say"
                else thread.press(who, "Whisper", {"seat": persona, "text": text})
            )
        elif move == "delete" and live:
            self.erased.add(marker := random.choice(live))
            await thread.delete(next(each for each in thread.story if marker in each.text))
        elif move == "undo" and live:
            await thread.command("Host", "/scene undo")
            scene = await self.slack.core.scenes.at(Place("slack", "T1", self.slack.channel, thread.id))
            self.undone |= set(here) - set(
                MARKER.findall(" ".join(line.text for line in await scene.story()))
            )
            await thread.command("Host", "/scene resume")
        elif move == "forget":
            self.erased |= theirs
            await self.slack.command(who, "/forget")
        elif move == "unremember":
            self.unremembered |= {each for each in theirs if self.told[each].persona == persona}
            await self.slack.command(who, f"/memory forget {persona}")
        elif move == "reboot":
            await self.slack.restart()
            await self.slack.rest()
        return chat

    def may_read(self, marker, request, chat):
        told, (thread, place, persona) = self.told[marker], chat
        if marker in self.erased | self.undone:
            return False
        if told.thread is thread:
            return not told.is_whisper or request.speaker == persona
        is_within_reach = told.place in (place, "open", "also open") and not told.is_whisper
        return is_within_reach and request.speaker == told.persona and marker not in self.unremembered


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
async def test_no_note_or_memory_takes_a_word_where_it_never_was_or_outlives_it(slack, seed, monkeypatch):
    monkeypatch.setattr("personas.memory.people.MESSAGES_AT_A_TIME", 3)
    await slack.restart(GREENROOM_CONTEXT_TOKENS="2000", GREENROOM_SCENES_PER_PERSON="100")
    server, seen = Server(slack, Random(seed)), set()
    moves = {
        "say": 60,
        "chat": 6,
        "whisper": 4,
        "delete": 6,
        "undo": 5,
        "unremember": 2,
        "reboot": 1,
        "forget": 1,
    }

    for move in server.random.choices(list(moves), list(moves.values()), k=130):
        slack.model.requests.clear()
        chat = await server.make(move)

        for request in slack.model.requests:
            strays = [
                each for each in MARKER.findall(request.text) if not server.may_read(each, request, chat)
            ]
            assert not strays, (
                move,
                server.told[strays[0]],
                chat,
                [each for each in request.text.split("\n") if strays[0] in each],
            )
            seen |= set(re.findall("From your notes|You have met|: Spoke of", request.text))
        stored = " ".join(
            text for (text,) in slack.rows("SELECT text FROM events UNION ALL SELECT state FROM snapshots")
        )
        assert not server.erased & set(MARKER.findall(stored)), move

    assert len(seen) == 3
