"""How long people wait, with a model that takes one second."""

import asyncio
import time
from itertools import pairwise
from pathlib import Path
from random import Random
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.contenders import TOPIC, brief, plain
from benchmarks.contenders.greenroom import HOST, stage
from benchmarks.measuring import p99, report
from benchmarks.paced_model import CHUNKS, PacedModel
from bot.chat.platform import Message

_PARTY = ("a nervous wizard", "a cheerful rogue", "a grim cleric", "a vain fighter")


def _one_second(model: PacedModel) -> str:
    return model.url(1000 - 10 * (CHUNKS - 1), 10)


async def opening(model: PacedModel) -> None:
    ours, theirs = [], []
    with TemporaryDirectory() as folder:
        async with (
            stage(_one_second(model), Path(folder)) as bench,
            plain.client(_one_second(model)) as openai,
        ):
            for _ in range(3):
                began, turns = time.time(), bench.platform.turns
                scene = await bench.command("dnd start", role="watch", party=",".join(_PARTY), paused=True)
                await bench.at_rest(scene)
                ours.append(bench.platform.noted[turns][0] - began)
                began = time.time()
                for wish in (*_PARTY, "a quest and its opening scene"):
                    await plain.ask(openai, "You invent things for a game.", [f"Invent {wish}."])
                theirs.append(time.time() - began)
    quick, slow = median(ours), median(theirs)
    report(
        "/dnd start to the opening scene",
        f"{quick:.2f} s; plain {slow:.2f} ({slow / quick:.1f}×)",
    )


async def gap(model: PacedModel) -> None:
    with TemporaryDirectory() as folder:
        async with (
            stage(_one_second(model), Path(folder), pace=1) as bench,
            plain.client(_one_second(model)) as openai,
        ):
            await bench.at_rest(await bench.debate(rounds=5))
            posted = []
            for _ in range(6):
                await plain.ask(openai, brief("Contrarian"), [TOPIC])
                posted.append(time.time())
                await asyncio.sleep(1)
    ours, theirs = (
        median(later - earlier for earlier, later in pairwise(times))
        for times in ([at for at, _ in bench.platform.noted], posted)
    )
    report("Gap between posts, at a pace of 1 s", f"{ours:.3f} s; plain {theirs:.3f} ({theirs / ours:.2f}×)")


async def hearing(model: PacedModel) -> None:
    random, sent = Random(1), {}
    with TemporaryDirectory() as folder:
        async with stage(_one_second(model), Path(folder), pace=1) as bench:
            scenes = []
            for _ in range(100):
                scenes.append(await bench.core.scenes.open(await bench.debate(rounds=100)))
                await asyncio.sleep(0.01)
            await model.arrivals()
            # Each scene is written to every five seconds, for long enough to pass its first digest.
            for number, live in enumerate(scenes * 12, 1):
                await asyncio.sleep(random.uniform(0, 0.1))
                now = sent[f"mark{number}"] = time.time()
                text = f"What about the mark{number} on the bridge?"
                bench.core.background.start(
                    bench.core.message(Message(str(number), live.place, HOST, text, now))
                )
            await asyncio.sleep(3)
    arrivals = await model.arrivals()
    waits = [1000 * (arrivals[mark] - at) for mark, at in sent.items()]
    report(
        "A message to its request, 100 live scenes", f"p99 {p99(waits):.1f} ms, median {median(waits):.1f}"
    )
