"""python -m benchmarks.contenders NAME URL SCENES TURNS prints one contender's costs as JSON."""

import gc
import json
import os
import re
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import uvloop

from benchmarks.measuring import megabytes
from bot.app.garbage_collector import calm_garbage_collector

os.environ.update(LANGSMITH_TRACING="false", AUTOGEN_DISABLE_RUNTIME_TRACING="true")


async def main(name: str, url: str, scenes: int, turns: int) -> None:
    converse = import_module(f"benchmarks.contenders.{name}").converse
    with TemporaryDirectory() as warm_up, TemporaryDirectory() as folder:
        # Unpaced, and long enough to load all the code that a long conversation needs.
        await converse(re.sub(r"/\d+/\d+/v1", "/0/0/v1", url), Path(warm_up), 1, min(turns, 120))
        gc.collect()
        calm_garbage_collector()
        memory, cpu = megabytes("VmRSS"), time.process_time()
        await converse(url, Path(folder), scenes, turns)
        costs = {
            "cpu_ms": 1000 * (time.process_time() - cpu) / (scenes * turns),
            "scene_mb": (megabytes("VmHWM") - memory) / scenes,
            "disk_kb": sum(path.stat().st_size for path in Path(folder).glob("*.db*"))
            / 1000
            / (scenes * turns),
        }
    print(json.dumps(costs))


uvloop.run(main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:])))
