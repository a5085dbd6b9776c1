"""Every command on every platform, in a new scene and in one of 5,000 turns, with a model that answers at once.

Each figure is the milliseconds until the scene is at rest again, and the longest that the event loop was held up.
The stand-ins run on that loop too, so both are upper bounds.
"""

import asyncio
import json
import re
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from benchmarks.measuring import report
from benchmarks.paced_model import PacedModel, words
from bot.chat.platform import Reply
from bot.commands import COMMANDS
from bot.commands.dispatch import refused
from bot.commands.parsing import parse
from bot.scenes.live import stamp
from bot.transcripts.formats import FORMATS
from personas.log.events import Digested, Resumed, Spoke
from tests.conftest import TABLES, set_table
from tests.support import cards, documents
from tests.support.standins.model import ScriptedModel
from tests.support.tables.table import Table, Thread
from tests.support.tables.terminal import TerminalTable

_TURNS = 5000
# How each scene starts, and what is then done in it: by the host, unless the line begins with "Ada: ".
_PLAYS = {
    "/debate Cars? rounds:1": """
        /scene status | /usage | /roll 2d6 | What was said about {word}? | And what about {word}, again? | /summary
        /critique | /judge | /scene retry | /scene undo | /scene redo | /scene undo
        /scene note Be kind. | /scene set length:long | /scene step | /scene resume
        /scene extend | /whisper | /secrets | Ada: /join Contrarian | /scene admit 1 | /join Peacemaker
        /scene step | /scene skip | /leave | Ada: /leave | /scene halt | /scene export json | /scene export html
        /scene export markdown | /scene export sillytavern | /scene resume | /scene pause | /scene host @Ada | /forget
        /scene restart | /scene stop | /scene fork | /scene delete
    """,
    "/dnd start The bell role:dm": """
        /sheet | You reach a gate. | /dnd check stealth | /dnd damage all 1 | /dnd heal all 1 | /dnd give all rope
        /dnd rest | /dnd suggest | /dnd milestone | /dnd fight 3 goblins | The goblins snarl.
    """,
    "/council Who pays? cast:Auditor,Dreamer paused:yes": "/join Auditor | /propose All shall pay. | /vote accept",
}
# These end by themselves, and so are never long.
_SHORT_PLAYS = {"/worldbuild Ice rounds:1": "/persona adopt", "/island 3 seat:castaway": "/move up"}
_ANYWHERE = """
    /help | /settings | /chat Hello. rounds:1 | /island 3 steps:30 | /dnd start role:watch rounds:1
    /persona create a ferryman
    /persona import {card} | /persona list | /persona show Zoë | /persona export Zoë
    /debate Lore? cast:Zoë,Kid rounds:1 | /persona delete Zoë | /scenario
    /memory edit Farmer I keep bees. | /memory show | /memory forget
"""


class Stopwatch:
    def __init__(self) -> None:
        self.rows: dict[str, dict[str, str]] = defaultdict(dict)
        self._refusals: list[object] = []

    def refused(self, reason: object) -> Reply:
        self._refusals.append(reason)
        return refused(reason)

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
        assert not self._refusals, f"{row} was refused, so its time says nothing: {self._refusals}"
        self.rows[row].setdefault(column, f"{1000 * took:.0f} ({1000 * max(stalls):.0f})")


async def commands(_model: PacedModel) -> None:
    plays = _PLAYS | _SHORT_PLAYS
    everything = _lines("|".join([*plays, *plays.values(), _ANYWHERE]))
    tried = {parse(line[1:])[0] for line in everything if line[0] == "/"}
    assert {*tried, "scene import"} == set(COMMANDS), set(COMMANDS) - tried
    watch = Stopwatch()
    with TemporaryDirectory() as temporary, patch("bot.commands.dispatch.refused", watch.refused):
        folder = Path(temporary)
        (card := folder / "card.json").write_text(json.dumps(_card_with_a_great_lorebook()))
        archives = {start: await _lengthened(start, folder / f"long{n}") for n, start in enumerate(_PLAYS)}
        for kind in TABLES:
            async with (
                ScriptedModel().serving() as model,
                set_table(kind, model, folder / kind.name) as table,
            ):
                model.responder = partial(_forgetfully, model)
                for line in _lines(_ANYWHERE):
                    async with watch.timing(line, f"{kind.name} new"):
                        await table.command("Mod", line.format(card=card))
                        await table.rest()
                await _files(watch, table)
                for start, script in plays.items():
                    await _play(watch, table, start, _lines(script), archives.get(start))
    columns = [f"{kind.name} {size}" for size in ("new", "long") for kind in TABLES]
    report("", " | ".join(columns))
    for row, cells in watch.rows.items():
        report(row, " | ".join(cells.get(column, "") for column in columns))


async def _play(watch: Stopwatch, table: Table, start: str, lines: list[str], archive: Path | None) -> None:
    async with watch.timing(start, f"{table.name} new"):
        thread = await table.play(start, by="Mod")
    await _act(watch, thread, lines, f"{table.name} new")
    if archive is None:
        return
    async with watch.timing(f"/scene import, of {start.split()[0]}", f"{table.name} long"):
        if table.name == "slack":
            await table.command("Mod", f"/scene import {archive}")
            thread = await table.next_scene()
        else:
            thread = await table.start(f"/scene import {archive}", by="Mod")
        await table.rest()
    if "role:dm" in start:
        # An import frees every seat.
        await thread.command("Mod", "/join Dungeon Master")
    await _act(watch, thread, lines, f"{table.name} long")


async def _files(watch: Stopwatch, table: Table) -> None:
    pages, facts = documents.report_with_facts(200)
    files = {
        "a note": ("note.txt", pages[0].encode()),
        "a photo of 12 million pixels": ("photo.jpg", documents.picture((4000, 3000), "JPEG")),
        "a Word file": ("plan.docx", documents.word(*pages[:5])),
        "a PDF of 200 pages": ("report.pdf", documents.pdf(*pages)),
    }
    thread, column = await table.play("/chat Hello. cast:Farmer", by="Mod"), f"{table.name} new"
    for what, (name, content) in files.items():
        async with watch.timing(f"Attaching {what}", column):
            await thread.attach("Mod", {name: content})
    async with watch.timing("A question on that PDF", column):
        await thread.say("Mod", facts[100][1])


async def _act(watch: Stopwatch, thread: Thread, lines: list[str], column: str) -> None:
    for line in lines:
        who, text = ("Ada", line.removeprefix("Ada: ")) if line.startswith("Ada: ") else ("Mod", line)
        async with watch.timing(text, column):
            if text == "/whisper":
                await thread.press(who, "Whisper", {"seat": "Contrarian", "text": "psst"})
            elif text.startswith("/scene admit"):
                await thread.press(who, "Approve")
            elif text.startswith("/"):
                await thread.command(who, text)
            else:
                await thread.say(who, text.format(word=" ".join(words(3))))


def _lines(script: str) -> list[str]:
    return [line.strip() for line in re.split(r"[|\n]", script) if line.strip()]


def _forgetfully(model: ScriptedModel, _request: object) -> None:
    model.requests.clear()


def _card_with_a_great_lorebook() -> dict[str, object]:
    entries = [{"keys": words(3), "content": " ".join(words())} for _ in range(2000)]
    return {**cards.CARD, "data": {**cards.DATA, "character_book": {"entries": entries}}}


async def _lengthened(start: str, folder: Path) -> Path:
    """The scene as a file to import, with 5,000 turns and their digests after its opening."""
    async with ScriptedModel().serving() as model, set_table(TerminalTable, model, folder) as table:
        thread = await table.play(f"{start} paused:yes" if "paused" not in start else start)
        live = await table.core.scenes.open(thread.scene)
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
