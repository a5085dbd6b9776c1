import asyncio
import os
import shutil
import sysconfig
from asyncio.subprocess import PIPE
from dataclasses import dataclass

INSTALLED = shutil.which("greenroom", path=sysconfig.get_path("scripts"))


@dataclass
class Finished:
    code: int
    out: str
    err: str


class Greenroom:
    """The real program, in a folder of its own and with none of this machine's settings."""

    def __init__(self, folder, variables):
        self.folder, self.started, self.readers = folder, [], []
        inherited = {name: os.environ[name] for name in ("PATH", "SYSTEMROOT") if name in os.environ}
        # Windows doesn't look at HOME, and the program would use the real data folder.
        home = dict.fromkeys(("HOME", "USERPROFILE", "WIN_PD_OVERRIDE_LOCAL_APPDATA"), str(folder))
        self.variables = {**inherited, **home, "HF_HUB_OFFLINE": "1", **variables}

    async def start(self, *arguments, **variables):
        process = await asyncio.create_subprocess_exec(
            *(INSTALLED, *arguments),
            env={**self.variables, **variables},
            cwd=self.folder,
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
        )
        self.started.append(process)
        return process

    async def run(self, *arguments, typed="", **variables):
        process = await self.start(*arguments, **variables)
        async with asyncio.timeout(60):
            out, err = await process.communicate(typed.encode())
        return Finished(process.returncode, *(each.decode().replace(os.linesep, "\n") for each in (out, err)))

    async def kill(self):
        for reader in self.readers:
            reader.cancel()
        await asyncio.gather(*self.readers, return_exceptions=True)
        for process in self.started:
            if process.returncode is None:
                process.kill()
            await process.communicate()
        self.started.clear()
