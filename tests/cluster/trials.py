"""Three processes on one PostgreSQL, and the things that happen to them."""

import asyncio
import signal
import time
from collections import Counter

import pytest

from tests.support.standins.serving import eventually

psycopg = pytest.importorskip("psycopg", reason="The `postgres` extra isn't installed")

ROLES = ("run", "run", "worker")


class Trials:
    def __init__(self, soak, greenroom, postgres, failover_seconds=12):
        self.soak, self.greenroom, self.postgres = soak, greenroom, postgres
        self._failover = failover_seconds
        self._variables = {**soak.variables, "GREENROOM_FAILOVER_SECONDS": str(failover_seconds)}
        self.processes, self.logs = {}, []

    async def begin(self, scenes_each):
        """All start at one moment, on an empty database."""
        await asyncio.gather(*map(self._start, range(len(ROLES))))
        await self.soak.open(scenes_each)
        await self.resumed()

    async def kill_one(self):
        self.processes[0].kill()
        await self.processes[0].wait()
        # Its scenes must go to the others, and not wait for it.
        seconds = await self.resumed()
        await self._start(0)
        return seconds

    async def restart_in_turn(self):
        slowest = 0
        for number, process in list(self.processes.items()):
            process.terminate()
            assert await process.wait() == 0
            slowest = max(slowest, await self.resumed())
            await self._start(number)
        return slowest

    async def restart_postgres(self):
        await asyncio.to_thread(self.postgres.stop)
        await asyncio.sleep(self._failover / 2)
        await asyncio.to_thread(self.postgres.start)
        return await self.resumed()

    async def stop_one_while_postgres_is_down(self):
        await asyncio.to_thread(self.postgres.stop)
        began = time.monotonic()
        self.processes[2].terminate()
        assert await asyncio.wait_for(self.processes[2].wait(), 60) == 0
        seconds = time.monotonic() - began
        await asyncio.to_thread(self.postgres.start)
        await self._start(2)
        await self.resumed()
        return seconds

    async def freeze_in_turn(self):
        """Each in turn, so that one with scenes is among them, until the others have taken its scenes."""
        slowest = 0
        for process in self.processes.values():
            process.send_signal(signal.SIGSTOP)
            try:
                slowest = max(slowest, await self.resumed())
            finally:
                process.send_signal(signal.SIGCONT)
            await asyncio.sleep(self._failover / 2)
        return slowest

    async def resumed(self):
        """The seconds until every scene has had two more turns. One may have been on its way."""
        began, before = time.monotonic(), await self._turns()
        async with asyncio.timeout(90):
            while any(turns < before[scene] + 2 for scene, turns in (await self._turns()).items()):  # noqa: ASYNC110
                await asyncio.sleep(0.25)
        return time.monotonic() - began

    async def end(self):
        await self.soak.bring_to_rest()
        # For late posts to be removed. One that never is stays for the last audit to count.
        for _ in range(10):
            if (await self.soak.audit())["doubled"]:
                await asyncio.sleep(1)
            else:
                break
        for process in self.processes.values():
            process.terminate()
        assert [await process.wait() for process in self.processes.values()] == [0] * len(ROLES)
        return await self.soak.audit()

    async def _turns(self):
        query = "SELECT scene, count(*) FILTER (WHERE kind = 'spoke') FROM events GROUP BY scene"
        async with await psycopg.AsyncConnection.connect(
            self._variables["GREENROOM_DATABASE_URL"]
        ) as database:
            return Counter(dict(await (await database.execute(query)).fetchall()))

    async def _start(self, number):
        process = self.processes[number] = await self.greenroom.start(ROLES[number], **self._variables)
        ready = []

        async def follow():
            async for line in process.stderr:
                self.logs.append(line.decode())
                ready.extend([line] * (b"Serving " in line or b"as a worker" in line))

        self.greenroom.readers.append(asyncio.create_task(follow()))
        await eventually(lambda: len(ready) >= 2, seconds=60)
