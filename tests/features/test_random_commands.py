"""Seeded random commands in every mode. Each message, whisper and reply carries a marker of its own."""

import re
from itertools import count
from random import Random

import pytest

from bot.transcripts.formats import FORMATS
from personas.log.effective import effective
from personas.log.events import Whispered
from personas.modes import replay
from personas.scene.due_work import next_work
from tests.features.test_dnd import DungeonMaster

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
