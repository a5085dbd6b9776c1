"""How the cost of reading grows with the text: `python -m benchmarks.long_text [SHAPES [SEED]]`. It needs no model.

Each reader gets each repetitive text at the length of a long Discord message, and at ten times that. Linear work
grows 10 times, and quadratic work 100.
"""

import asyncio
import gc
import json
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.measuring import megabytes, report
from personas.llm.small_checks import cleaned
from personas.log import events as ev
from personas.modes import replay
from tests.processes.program import Greenroom
from tests.support.text_readers import OPENED, READERS, name_of, read, repetitive, shapes

_USUAL = 4000
_MOST_GROWTH = 20
# Below these, a ratio is the clock's or the allocator's noise.
_LEAST_SECONDS, _LEAST_BYTES = 0.0005, 100_000
_SLOWEST_TRACED = 3

Work = Callable[[], object]


def _seconds(work: Work, tries: int = 1) -> float:
    def once() -> float:
        began = time.thread_time()
        work()
        return time.thread_time() - began

    return min(once() for _ in range(tries))


def _bytes(work: Work) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def _growth(small: Work, large: Work) -> tuple[float, float]:
    """The large one's seconds, and how many times the small one's that is. A high ratio is measured again."""
    for tries in (1, 5):
        seconds = _seconds(large, tries)
        if (ratio := seconds / max(_seconds(small, tries), _LEAST_SECONDS)) < 12:
            break
    return seconds, ratio


def _swelling(small: Work, large: Work) -> float:
    return _bytes(large) / max(_bytes(small), _LEAST_BYTES)


def _readers(count: int, seed: int) -> float:
    rows = []
    for reader in READERS:
        gc.collect()
        pairs = [
            [partial(read, reader, repetitive(*shape, length)) for length in (_USUAL, 10 * _USUAL)]
            for shape in [("# a", " ", "b"), *islice(shapes(Random(seed)), count)]
        ]
        timed = sorted(((*_growth(*pair), pair) for pair in pairs), key=lambda row: -row[0])
        swelling = max(_swelling(*pair) for *_, pair in timed[:_SLOWEST_TRACED])
        rows.append((max(ratio for _, ratio, _ in timed), swelling, timed[0][0], name_of(reader)))
    for column, (what, form) in enumerate(
        (("time", "{:.1f} times"), ("memory", "{:.1f} times"), ("", "{:.2f} s"))
    ):
        worst = max(rows, key=lambda row: row[column])
        title = f"Worst growth in {what}" if what else "Slowest single text"
        report(f"{title}, of {len(READERS)} readers", f"{form.format(worst[column])}, in {worst[-1]}")
    return max(max(row[:2]) for row in rows)


def _crowd() -> float:
    def join(people: int) -> None:
        said = (
            ev.Said(seq=number + 2, person=ev.Person(id=str(number), name=f"Person {number}"), text="Hello.")
            for number in range(people)
        )
        cleaned("Welcome, all of you.", "stop", replay([OPENED, *said]).voices("s1"))

    pair = partial(join, 1000), partial(join, 10_000)
    (seconds, ratio), swelling = _growth(*pair), _swelling(*pair)
    report(
        "10,000 people against 1,000", f"time {ratio:.1f} times, memory {swelling:.1f} times, {seconds:.2f} s"
    )
    return max(ratio, swelling)


async def _files(folder: Path) -> None:
    objects = "[" + "{}," * 6_000_000 + "{}]"
    card = json.dumps({"name": "Vex", "description": "A voice.", "a": 0}).replace("0}", objects + "}")
    for command, content in (("scene import", objects), ("persona import", card)):
        (folder / "file.json").write_text(content)
        greenroom = Greenroom(
            folder, {"GREENROOM_MODELS": "mock:small", "MOCK_BASE_URL": "http://127.0.0.1:9"}
        )
        process = await greenroom.start("play")
        process.stdin.write(f"/{command} file.json\n".encode())
        assert b"can't import" in await process.stdout.readline()
        report(
            f"`/{command}` of 18 MB of `{{}},`",
            f"refused, at a peak of {megabytes('VmHWM', process.pid):.0f} MB",
        )
        await greenroom.kill()


def main(count: int = 200, seed: int = 1) -> None:
    # Its pauses depend on all that came before, and not on the text.
    gc.disable()
    worst = max(_readers(count, seed), _crowd())
    with TemporaryDirectory() as folder:
        asyncio.run(_files(Path(folder)))
    sys.exit(worst > _MOST_GROWTH)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
