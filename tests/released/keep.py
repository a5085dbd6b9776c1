"""Keep a small database of the current format: `python -m tests.released.keep`. Run it once for each new format."""

import asyncio
import json
import sqlite3
import tempfile
from contextlib import aclosing, closing
from pathlib import Path

from bot.scenes.codec import from_record
from personas.modes import replay, whole_story
from storage.migrations import HEAD
from storage.store import Store
from tests.conftest import set_table
from tests.support.standins.model import ScriptedModel
from tests.support.tables.terminal import TerminalTable

HERE = Path(__file__).parent

PLAYS = {
    "/debate Tea or coffee? rounds:12": [
        ("Ada", "My grandmother swore by oolong."),
        ("Ada", "/whisper Contrarian I own a tea shop."),
        ("Bob", "/join Contrarian"),
        ("Host", "/scene note Nobody mentions cocoa."),
        ("Host", "/scene retry be kinder"),
        ("Bob", "What did Ada's grandmother swear by?"),
        ("Bob", "/roll 2d6 luck"),
        ("Host", "/scene undo"),
        ("Ada", "/summary"),
        ("Host", "/scene extend"),
        ("Host", "/persona create Ferryman description:Dry and slow to trust"),
    ],
    '/council Who pays for the bridge? rounds:1 secrets:"Auditor: the money is gone" cast:Auditor,Dreamer': [],
    "/worldbuild A drowned city rounds:1": [],
    "/dnd start The lost bell role:dm": [("Host", "You reach a gate."), ("Host", "/dnd fight 2 goblins")],
    "/island 3 steps:4": [],
    "/chat Hello. cast:Farmer": [
        *[("Ada", "I keep bees.")] * 11,
        ("Ada", "/memory edit Farmer I am left-handed."),
    ],
    "/chat Good morning. rounds:1": [("Ada", "/join Contrarian"), ("Ada", "/leave"), ("Host", "/scene stop")],
}


async def contents(address):
    """What a database holds, in terms that no later version should change."""
    async with aclosing(Store(address)) as store:
        scenes = {}
        for record, _ in await store.directory.listing():
            log = await store.events(record.id, decode=from_record)
            scene = replay(log)
            scenes[record.id] = {
                "events": [event.kind for event in log],
                "state": [scene.opened.mode, scene.premise, scene.status.activity, scene.rounds.played],
                "seats": [scene.name_at(seat) for seat in scene.seats.values()],
                "said": [[line.speaker, line.text] for line in whole_story(log) if line.speaker],
                "notes": scene.story.notes,
                "secrets": len(scene.story.secrets),
            }
        shelved = [label.name for label in await store.library.labels("terminal:local")]
        calls = sum(spending.calls for spending in await store.spending.spending(since=0))
    return {"scenes": scenes, "shelved": shelved, "calls": calls}


async def keep(folder):
    async with ScriptedModel().serving() as model, set_table(TerminalTable, model, folder) as table:
        await table.restart(GREENROOM_CONTEXT_TOKENS="1000", MOCK_API_KEY="k")
        for command, lines in PLAYS.items():
            thread = await table.play(command)
            for who, line in lines:
                await thread.command(who, line)
    kept = HERE / f"{HEAD}.db"
    with closing(sqlite3.connect(table.database)) as database:
        database.execute("VACUUM INTO ?", [str(kept)])
    kept.with_suffix(".json").write_text(json.dumps(await contents(f"sqlite:///{table.database}")) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(keep(Path(temporary)))
