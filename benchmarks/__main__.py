"""`make bench` runs every benchmark against one mock model. `make bench ONLY="paced start"` runs some."""

import os
import platform
import sys

import uvloop

from benchmarks import commands, costs, crowd, growth, waits
from benchmarks.paced_model import paced_model
from bot.app.garbage_collector import calm_garbage_collector

BENCHMARKS = {
    each.__name__: each
    for each in (
        *(waits.opening, waits.gap, waits.hearing),
        *(costs.paced, costs.unpaced, costs.start),
        *(growth.length, growth.stored),
        *(crowd.crowd, commands.commands),
    )
}


async def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {unknown.pop()}. Choose among: {' '.join(BENCHMARKS)}")
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}")
    calm_garbage_collector()
    async with paced_model() as model:
        for name in names or BENCHMARKS:
            await BENCHMARKS[name](model)


uvloop.run(main(sys.argv[1:]))
