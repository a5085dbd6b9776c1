"""Every command on every platform, in a new scene and in one of 5,000 turns, with a model that answers at once.

Each figure is the milliseconds until the scene is at rest again, and the longest that the event loop was held up.
The stand-ins run on that loop too, so both are upper bounds.
"""

import asyncio
import json
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import report
from benchmarks.paced_model import PacedModel, words
from bot.commands import COMMANDS
from bot.commands.text import parse
from bot.live import stamp
from bot.transcripts import FORMATS
from personas.events import Digested, Resumed, Spoke
from tests import cards
from tests.conftest import TABLES, set_table
from tests.standins.model import ScriptedModel
from tests.tables.table import Table, Thread
from tests.tables.terminal import TerminalTable

_TURNS = 5000
# How each scene starts, and what the host then does in it. A line with no slash is a message.
_PLAYS = {
    "/debate Cars? rounds:1": (
        *(
            "/scene status",
            "/usage",
            "/roll 2d6",
            "What was said about {word}?",
            "And what about {word}, again?",
        ),
        *(
            "/summary",
            "/critique",
            "/judge",
            "/scene retry",
            "/scene undo",
            "/scene note Be kind.",
            "/scene step",
        ),
        *(
            "/scene resume",
            "/scene extend",
            "/whisper Contrarian psst",
            "/secrets",
            "/join Peacemaker",
            "/scene step",
        ),
        *(
            "/scene skip",
            "/leave",
            "/scene halt",
            "/scene export json",
            "/scene export html",
            "/scene export markdown",
        ),
        *(
            "/scene export sillytavern",
            "/scene resume",
            "/scene pause",
            "/scene host @Mod",
            "/scene admit 1",
            "/forget",
        ),
        *("/scene restart", "/scene stop", "/scene fork", "/scene delete"),
    ),
    "/dnd start The bell role:dm": (
        *("/join Dungeon Master", "/sheet", "You reach a gate.", "/dnd check stealth", "/dnd damage all 1"),
        *("/dnd heal all 1", "/dnd give all rope", "/dnd rest", "/dnd suggest", "/dnd milestone"),
        *("/dnd fight 3 goblins", "The goblins snarl."),
    ),
    "/council Who pays? cast:Auditor,Dreamer paused:yes": (
        "/join Auditor",
        "/propose All shall pay.",
        "/vote accept",
    ),
}
_ANYWHERE = (
    *(
        "/help",
        "/chat Hello. rounds:1",
        "/worldbuild Ice rounds:1",
        "/island 3 steps:30",
        "/dnd start role:watch rounds:1",
    ),
    *(
        "/persona create a ferryman",
        "/persona import {card}",
        "/persona list",
        "/persona show Zoë",
        "/persona export Zoë",
    ),
    *(
        "/debate Lore? cast:Zoë,Kid rounds:1",
        "/persona delete Zoë",
        "/scenario",
        "/persona adopt",
        "/move up",
    ),
)


class Stopwatch:
    def __init__(self) -> None:
        self.rows: dict[str, dict[str, str]] = defaultdict(dict)

    @asynccontextmanager
    async def timing(self, row: str, column: str) -> AsyncIterator[None]:
        stalls = [0.0]

        async def tick() -> None:
            while True:
                slept = time.perf_counter()
                await asyncio.sleep(0.002)
                stalls.append(time.perf_counter() - slept)

        ticking, began = asyncio.create_task(tick()), time.perf_counter()
        await asyncio.sleep(0)
        yield
        took = time.perf_counter() - began
        await asyncio.sleep(0.005)
        ticking.cancel()
        self.rows[row].setdefault(column, f"{1000 * took:.0f} ({1000 * max(stalls):.0f})")


async def commands(_model: PacedModel) -> None:
    tried = {parse(line[1:])[0] for line in (*_PLAYS, *sum(_PLAYS.values(), _ANYWHERE)) if line[0] == "/"}
    assert {*tried, "scene import"} == set(COMMANDS), set(COMMANDS) - tried
    watch = Stopwatch()
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (card := folder / "card.json").write_text(json.dumps(_card_with_a_great_lorebook()))
        archives = {start: await _lengthened(start, folder / f"long{n}") for n, start in enumerate(_PLAYS)}
        for kind in TABLES:
            async with (
                ScriptedModel().serving() as model,
                set_table(kind, model, folder / kind.name) as table,
            ):
                model.responder = partial(_forgetfully, model)
                for line in _ANYWHERE:
                    async with watch.timing(line, f"{kind.name} new"):
                        await table.command("Mod", line.format(card=card))
                        await table.rest()
                for start, lines in _PLAYS.items():
                    await _play(watch, table, start, lines, archives[start])
    columns = [f"{kind.name} {size}" for size in ("new", "long") for kind in TABLES]
    report("", " | ".join(columns))
    for row, cells in watch.rows.items():
        report(row, " | ".join(cells.get(column, "") for column in columns))


async def _play(watch: Stopwatch, table: Table, start: str, lines: tuple[str, ...], archive: Path) -> None:
    async with watch.timing(start, f"{table.name} new"):
        thread = await table.play(start, by="Mod")
    await _act(watch, thread, lines, f"{table.name} new")
    async with watch.timing(f"/scene import, of {start.split()[0]}", f"{table.name} long"):
        if table.name == "slack":
            await table.command("Mod", f"/scene import {archive}")
            thread = await table.next_scene()
        else:
            thread = await table.start(f"/scene import {archive}", by="Mod")
        await table.rest()
    await _act(watch, thread, lines, f"{table.name} long")


async def _act(watch: Stopwatch, thread: Thread, lines: tuple[str, ...], column: str) -> None:
    for line in lines:
        async with watch.timing(line, column):
            if line.startswith("/whisper"):
                await thread.press("Mod", "Whisper", {"seat": "Contrarian", "text": "psst"})
            elif line.startswith("/"):
                await thread.command("Mod", line)
            else:
                await thread.say("Mod", line.format(word=" ".join(words(3))))


def _forgetfully(model: ScriptedModel, _request: object) -> None:
    model.requests.clear()


def _card_with_a_great_lorebook() -> dict[str, object]:
    entries = [{"keys": words(3), "content": " ".join(words())} for _ in range(2000)]
    return {**cards.CARD, "data": {**cards.DATA, "character_book": {"entries": entries}}}


async def _lengthened(start: str, folder: Path) -> Path:
    """The scene as a file to import, with 5,000 turns and their digests after its opening."""
    async with ScriptedModel().serving() as model, set_table(TerminalTable, model, folder) as table:
        thread = await table.play(f"{start} paused:yes" if "paused" not in start else start)
        live = await table.core.services.scenes.open(thread.scene)
        log, seats = await live.log(), list(live.scene.seats)
    for turn in range(_TURNS):
        speaker = seats[0] if "dnd" in start else seats[turn % len(seats)]
        log += stamp([Spoke(seat=speaker, text=" ".join(words()) + ".", heard=len(log))], len(log))
        if turn % 30 == 29:
            log += stamp([Digested(upto=len(log) - 10, text=" ".join(words(400)))], len(log))
    if "paused" not in start:
        log += stamp([Resumed(person=log[0].person)], len(log))
    (archive := folder / "long.json").write_text(FORMATS["json"].write(log))
    return archive
