"""The event loop that the program runs on, and so the tests too."""

import asyncio
import sys
from collections.abc import Coroutine
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")


def new_event_loop(*, for_postgres: bool = False) -> asyncio.AbstractEventLoop:
    if sys.platform == "win32":
        # Async psycopg needs the selector loop, which has no subprocesses and takes only 512 sockets.
        return asyncio.SelectorEventLoop() if for_postgres else asyncio.new_event_loop()
    import uvloop

    return uvloop.new_event_loop()


def run(work: Coroutine[Any, Any, T], *, for_postgres: bool = False) -> T:
    with asyncio.Runner(loop_factory=partial(new_event_loop, for_postgres=for_postgres)) as runner:
        return runner.run(work)
