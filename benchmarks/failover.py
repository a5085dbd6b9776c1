"""Three processes and 100 live scenes on PostgreSQL, through each kind of trouble: `python -m benchmarks.failover`."""

import asyncio
import sys
import tempfile
from pathlib import Path

from tests.cluster.trials import Trials
from tests.processes.program import Greenroom
from tests.processes.soak import Soak
from tests.support.standins.model import ScriptedModel
from tests.support.standins.postgres import Postgres, running_postgres


async def main(folder: Path, postgres: Postgres, seed: int = 1) -> None:
    variables = {"GREENROOM_DATABASE_URL": postgres.new_database(), "GREENROOM_PACE": "2"}
    async with ScriptedModel().serving() as model, Soak.standing_in(model, folder, seed, **variables) as soak:
        trials = Trials(soak, greenroom := Greenroom(folder, model.variables), postgres)
        try:
            await trials.begin(scenes_each=50)
            async with soak.stirred(with_faults=False):
                for trial in (
                    trials.kill_one,
                    trials.restart_in_turn,
                    trials.restart_postgres,
                    trials.freeze_in_turn,
                ):
                    print(
                        f"{trial.__name__:<18}every scene had played two more turns after {await trial():.1f} s"
                    )
            found = await trials.end()
        finally:
            await greenroom.kill()
    found["late_removed"] = sum("Removed a post" in line for line in trials.logs)
    for name, number in found.items():
        print(f"{name:<18}{number:>8,}")
    print(*(line for line in trials.logs if "traceback" in line), sep="", end="")
    sys.exit(bool(found["lost"] or found["doubled"] or found["out_of_order"]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, running_postgres(durable=True) as server:
        asyncio.run(main(Path(temporary), server, *map(int, sys.argv[1:])))
