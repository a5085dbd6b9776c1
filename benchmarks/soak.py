"""Kill the real program at random while it serves both platforms: `python -m benchmarks.soak [KILLS [SEED]]`."""

import asyncio
import sys
import tempfile
from pathlib import Path

from tests.processes.program import Greenroom
from tests.processes.soak import Soak, kill_again_and_again
from tests.support.standins.model import ScriptedModel


async def main(folder: Path, kills: int = 200, seed: int = 1) -> None:
    async with ScriptedModel().serving() as model, Soak.standing_in(model, folder, seed) as soak:
        greenroom = Greenroom(folder, model.variables)
        try:
            found = await kill_again_and_again(soak, greenroom, kills, scenes_each=20)
        finally:
            await greenroom.kill()
    for name, number in {"kills": kills, "faults": soak.faults, **found}.items():
        print(f"{name:<14}{number:>8,}")
    sys.exit(bool(found["lost"] or found["doubled"] or found["out_of_order"]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        asyncio.run(main(Path(temporary), *map(int, sys.argv[1:])))
