"""A real PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tests.support.standins.serving import free_port

# Debian keeps the server's programs off the PATH.
_DEBIAN = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
INITDB = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *_DEBIAN]))
# It refuses to run as root.
_USER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


class Postgres:
    def __init__(self, folder, durable):
        self._folder, self._port, self._numbers = folder, free_port(), count()
        self._options = f"-p {self._port} -h 127.0.0.1 -k '' -c fsync={'on' if durable else 'off'}"

    def new_database(self):
        name = f"test{next(self._numbers)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self._port), "-U", "greenroom", name)
        return f"postgresql://greenroom@127.0.0.1:{self._port}/{name}"

    def start(self):
        self._run("pg_ctl", "start", "-w", "-D", "data", "-l", "log", "-o", self._options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-D", "data", "-m", "fast")

    def _run(self, program, *arguments):
        command = [Path(INITDB).resolve().parent / program, *arguments]
        subprocess.run(command, cwd=self._folder, user=_USER, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def running_postgres(*, durable=False):
    with tempfile.TemporaryDirectory() as folder:
        if _USER:
            shutil.chown(folder, _USER)
        server = Postgres(folder, durable)
        server._run(
            "initdb", "-D", "data", "-U", "greenroom", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"
        )
        server.start()
        try:
            yield server
        finally:
            server.stop()
