"""CPU, memory, disk and start-up, beside the alternatives. Each contender runs in a process of its own."""

import asyncio
import json
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.contenders import TOPIC
from benchmarks.contenders.greenroom import variables
from benchmarks.measuring import report
from benchmarks.paced_model import PacedModel
from tests.processes.program import Greenroom

_PEERS = ("langgraph", "autogen", "plain")


async def _costs(name: str, url: str, scenes: int, turns: int) -> dict[str, float]:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "benchmarks.contenders", name, url, str(scenes), str(turns)),
        stdout=asyncio.subprocess.PIPE,
    )
    return json.loads((await process.communicate())[0])


def _compare(what: str, unit: str, figures: dict[str, float]) -> None:
    ours = figures.pop("greenroom")
    peers = (f"{name} {figure:.3g} ({figure / ours:.1f}×)" for name, figure in figures.items() if figure)
    report(what, f"{ours:.3g} {unit}; {', '.join(peers)}")


async def paced(model: PacedModel) -> None:
    costs = {name: await _costs(name, model.url(200, 20), 100, 48) for name in ("greenroom", *_PEERS)}
    _compare("CPU a turn, 100 paced scenes", "ms", {name: each["cpu_ms"] for name, each in costs.items()})


async def unpaced(model: PacedModel) -> None:
    # AutoGen would need several gigabytes for as many.
    costs = {
        name: await _costs(name, model.url(), 10 if name == "autogen" else 50, 201)
        for name in ("greenroom", *_PEERS)
    }
    for what, key, unit in (
        ("CPU a turn, no model delay", "cpu_ms", "ms"),
        ("Memory a live scene, at 200 turns", "scene_mb", "MB"),
        ("Disk a turn, at 200 turns", "disk_kb", "kB"),
    ):
        _compare(what, unit, {name: each[key] for name, each in costs.items()})


async def start(model: PacedModel) -> None:
    async def seconds(name: str) -> float:
        await model.arrivals()
        with TemporaryDirectory() as folder:
            began = time.time()
            if name == "greenroom":
                await Greenroom(Path(folder), variables(model.url(), Path(folder))).run(
                    "play", f"/debate {TOPIC} rounds:1"
                )
            else:
                await _costs(name, model.url(), 1, 3)
        return (await model.arrivals())["mark0"] - began

    rounds = [{name: await seconds(name) for name in ("greenroom", *_PEERS)} for _ in range(5)]
    _compare(
        "Start to first request", "s", {name: median(each[name] for each in rounds) for name in rounds[0]}
    )
