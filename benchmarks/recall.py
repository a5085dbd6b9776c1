"""How often a question brings its evidence into the prompt's recall, and what that costs as a scene grows.

`python -m benchmarks.recall PATH` also plays the LoCoMo conversations in that file or folder.
"""

import asyncio
import json
import re
import sys
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import datetime
from pathlib import Path
from random import Random
from statistics import mean, median
from tempfile import TemporaryDirectory

from benchmarks.measuring import report
from benchmarks.village import LANGUAGES, Village
from personas.text import one_line, tokens
from tests.conftest import set_table
from tests.support.standins.model import ScriptedModel
from tests.support.tables.table import Thread
from tests.support.tables.terminal import TerminalTable

# It has no keywords, and pushes the whole conversation out of the prompt's history.
_PADDING = ["Mm, so it is. " * 120] * 10
_ADVERSARIAL = 5
_SIZES, _QUESTIONS_TIMED = (500, 50_000), 40


class Played:
    """An imported chat in the terminal. Its model's digests keep nothing, and have no notes."""

    def __init__(self, table: TerminalTable, thread: Thread) -> None:
        self.table, self.thread = table, thread

    async def ask(self, question: str) -> str:
        """The recall of the first prompt that answers it."""
        self.table.model.requests.clear()
        await self.thread.say("Ada", question)
        closing = next(each for each in self.table.model.requests if "It is your turn" in each.text).messages[
            -1
        ][1]
        found = re.search(
            r"^Earlier, in case it matters now:\n.*?(?=\n\n)", closing, re.MULTILINE | re.DOTALL
        )
        return found[0] if found else ""

    async def ask_and_undo(self, question: str) -> str:
        recall = await self.ask(question)
        await self.thread.command("Host", "/scene undo")
        return recall


@asynccontextmanager
async def imported(lines: Sequence[dict[str, str]]) -> AsyncIterator[Played]:
    padding = [{"name": lines[0]["name"], "text": text} for text in _PADDING]
    with TemporaryDirectory() as folder:
        async with ScriptedModel().serving() as model, set_table(TerminalTable, model, Path(folder)) as table:
            model.responder = lambda request: "Nothing." if "note-taker" in request.text else None
            (file := Path(folder) / "chat.json").write_text(json.dumps([*lines, *padding]), encoding="utf-8")
            played = Played(table, await table.play(f"/scene import file:{file}"))
            await played.ask("Ok.")
            while any("note-taker" in each.text for each in model.requests):
                await played.ask("Ok.")
            yield played


async def locomo(path: Path, *, with_dates: bool) -> None:
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    found, sizes = [], []
    for sample in (each for file in files for each in json.loads(file.read_bytes())):
        turns = _turns(sample["conversation"])
        lines = [{**line, "send_date": line["send_date"] * with_dates} for line in turns.values()]
        async with imported(lines) as played:
            for each in sample["qa"]:
                labels = [
                    label for label in re.findall(r"D\d+:\d+", " ".join(each["evidence"])) if label in turns
                ]
                if labels and each["category"] != _ADVERSARIAL:
                    recall = await played.ask_and_undo(each["question"])
                    found.append([one_line(turns[label]["text"]) in recall for label in labels])
                    sizes.append(tokens(recall))
    report(
        f"LoCoMo {'with' if with_dates else 'without'} its dates, {len(found)} questions",
        f"any evidence {mean(map(any, found)):.1%}, all {mean(map(all, found)):.1%}, in at most {max(sizes)} tokens",
    )


def _turns(conversation: dict) -> dict[str, dict[str, str]]:
    turns = {}
    for name, session in conversation.items():
        if re.fullmatch(r"session_\d+", name):
            at = datetime.strptime(
                f"{conversation[f'{name}_date_time']}Z", "%I:%M %p on %d %B, %Y%z"
            ).isoformat()
            turns |= {
                e["dia_id"]: {"name": e["speaker"], "text": e["text"], "send_date": at} for e in session
            }
    return turns


async def lone_facts() -> None:
    for language in LANGUAGES:
        lines, facts = Village(language, Random(1)).talk(3000)
        async with imported(lines) as played:
            found = [fact in await played.ask_and_undo(question) for question, fact in facts.items()]
        report(f"Lone facts among eight speakers, in {language}", f"{sum(found)} of {len(found)}")


async def cost() -> None:
    """In alternation, so that both see the same machine."""
    (short, facts), (long, _) = (Village("English", Random(1)).talk(size - len(_PADDING)) for size in _SIZES)
    async with imported(short) as small, imported(long) as large:
        costs: tuple[list[float], list[float]] = [], []
        for question in list(facts)[:_QUESTIONS_TIMED]:
            for played, spent in zip((small, large), costs, strict=True):
                await played.thread.command("Host", "/scene pause")
                began = time.process_time()
                await played.thread.say("Ada", question)
                await played.thread.command("Host", "/scene step")
                spent.append(1000 * (time.process_time() - began))
    first, last = map(median, costs)
    report(
        "CPU of a question at 50,000 lines against 500",
        f"{last:.1f} ms against {first:.1f} ({last / first:.2f}×)",
    )


async def main() -> None:
    for path in sys.argv[1:]:
        for with_dates in (True, False):
            await locomo(Path(path), with_dates=with_dates)
    await lone_facts()
    await cost()


if __name__ == "__main__":
    asyncio.run(main())
