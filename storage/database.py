"""Reading and writing, whichever the database. Writes that wait together are committed together."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import groupby
from operator import itemgetter
from typing import Any, TypeVar

from sqlalchemy import Connection, Delete, Executable, Insert, Row, TextClause, Update
from sqlalchemy.exc import DBAPIError, IntegrityError

from storage.dialects import Dialect, is_disk_full, open_dialect
from storage.drivers import driver_for
from storage.errors import Closed, Conflict, DiskFull, StorageError
from storage.migrations import migrate

T = TypeVar("T")
Statement = Insert | Update | Delete | TextClause
# Statements with their parameters. They run in this order, and all happen or none.
Write = Sequence[tuple[Statement, dict[str, Any]]]
# The same, compiled.
_Rows = list[tuple[str, dict[str, Any]]]

# Writes wait while the file is scrubbed, so scrubs get at most this share of the time.
_SCRUBBING_SHARE = 0.1
_MOST_PARAMETERS = 500


class Database:
    """One process's connections to the database, and its queue of writes."""

    def __init__(self, address: str) -> None:
        self.dialect = open_dialect(address)
        self._errors = partial(translating_errors, self.dialect)
        with self._errors():
            migrate(self.dialect)
        self.dialect.engine.dispose()
        self.driver = driver_for(self.dialect)
        # SQLAlchemy would spend longer on each row than the database does.
        self._compiled = lru_cache(maxsize=256)(self._compile)
        self._locker = ThreadPoolExecutor(1, "database-lock")
        self._reading: set[asyncio.Task[Any]] = set()
        self._waiting: list[tuple[_Rows, asyncio.Future[None]]] = []
        self._committing: asyncio.Task[None] | None = None
        self._writing = asyncio.Lock()
        self.last_write_failed = False
        self._is_closed = False
        self._scrubbing = asyncio.Lock()
        self._scrub_began = self._next_scrub = 0.0

    async def read(self, query: Callable[[Connection], T]) -> T:
        self._require_open()
        # SQLAlchemy throws away a connection whose query is cancelled.
        self._reading.add(reading := asyncio.create_task(self.driver.read(query)))
        reading.add_done_callback(self._forget_read)
        with self._errors():
            return await asyncio.shield(reading)

    async def rows(self, query: Executable, **parameters: Any) -> Sequence[Row[*tuple[Any, ...]]]:
        return await self.read(lambda connection: connection.execute(query, parameters).all())

    async def among(self, query: Executable, values: Sequence[object], **parameters: object) -> list[Any]:
        """The rows of a query whose parameter `some` is a list, which may be longer than SQL allows."""
        parts = (
            values[start : start + _MOST_PARAMETERS] for start in range(0, len(values), _MOST_PARAMETERS)
        )
        return [row for some in parts for row in await self.rows(query, some=some, **parameters)]

    def write(self, write: Write) -> asyncio.Future[None]:
        """Queue a write. The future is done when it is durable; cancelling it doesn't withdraw it."""
        self._require_open()
        rows = []
        for statement, parameters in write:
            sql, own_values = self._compiled(statement, tuple(parameters))
            rows.append((sql, own_values | parameters if own_values else parameters))
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((rows, done))
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_waiting())
        return done

    def lock(self, name: str) -> asyncio.Future[bool]:
        return self._in_locker(partial(self.dialect.lock, name))

    def unlock(self, name: str) -> asyncio.Future[None]:
        return self._in_locker(partial(self.dialect.unlock, name))

    async def scrub(self) -> None:
        """Return when nothing that was deleted before this call can be found in the database's files."""
        asked = time.monotonic()
        async with self._scrubbing:
            if self._scrub_began < asked:
                await asyncio.sleep(max(self._next_scrub - time.monotonic(), 0))
                async with self._writing:
                    self._require_open()
                    began = time.monotonic()
                    with self._errors():
                        await self.driver.scrub()
                self._scrub_began = began
                self._next_scrub = began + (time.monotonic() - began) / _SCRUBBING_SHARE

    async def close(self) -> None:
        """Even if it is cancelled, since writes are waiting, and aiosqlite's threads would keep the process alive."""
        closing = asyncio.create_task(self._close())
        try:
            await asyncio.shield(closing)
        finally:
            await asyncio.wait([closing])

    async def _close(self) -> None:
        try:
            while self._committing:
                await self._committing
            self._is_closed = True
            await asyncio.gather(*self._reading, return_exceptions=True)
        finally:
            await self.driver.close()
            self._locker.shutdown()
            self.dialect.close()

    def _require_open(self) -> None:
        if self._is_closed:
            raise Closed("Greenroom is stopping.")

    def _forget_read(self, reading: asyncio.Task[Any]) -> None:
        self._reading.discard(reading)
        if not reading.cancelled():
            reading.exception()  # Its caller may have gone, and asyncio would log it.

    def _in_locker(self, work: Callable[[], T]) -> asyncio.Future[T]:
        self._require_open()
        return asyncio.get_running_loop().run_in_executor(self._locker, self._errors()(work))

    async def _commit_waiting(self) -> None:
        while self._waiting:
            async with self._writing:
                batch, self._waiting = self._waiting, []
                errors = await self._commit([rows for rows, _ in batch])
            self.last_write_failed = isinstance(errors[-1], StorageError)
            for (_, done), error in zip(batch, errors, strict=True):
                if not done.cancelled():
                    done.set_exception(error) if error else done.set_result(None)
        self._committing = None

    async def _commit(self, writes: list[_Rows]) -> list[Exception | None]:
        runs = groupby((row for write in writes for row in write), itemgetter(0))
        try:
            with self._errors():
                await self.driver.commit([(sql, [values for _, values in run]) for sql, run in runs])
        except Exception as error:
            if len(writes) == 1 or isinstance(error, StorageError):
                return [error] * len(writes)
            # One bad write must not fail those that happened to share its commit.
            return [(await self._commit([write]))[0] for write in writes]
        return [None] * len(writes)

    def _compile(self, statement: Statement, names: tuple[str, ...]) -> tuple[str, dict[str, Any]]:
        """Its SQL for parameters of these names, and the values that it holds itself."""
        compiled = statement.compile(self.dialect.engine, column_keys=list(names))
        if unused := set(names) - compiled.params.keys():
            raise ValueError(f"This statement has no column or parameter {unused.pop()}: {compiled}")
        values = compiled.construct_params(dict.fromkeys(names)) or {}
        return str(compiled), {name: value for name, value in values.items() if name not in names}


@contextmanager
def translating_errors(dialect: Dialect) -> Iterator[None]:
    """The causes are dropped, since a statement or an error's detail can hold people's words."""
    try:
        yield
    except (IntegrityError, sqlite3.IntegrityError):
        raise Conflict from None
    except (DBAPIError, sqlite3.Error) as error:
        original = error.orig if isinstance(error, DBAPIError) else error
        kind = DiskFull if is_disk_full(original) else StorageError
        cause = str(original).partition("\n")[0].rstrip(".")
        raise kind(f"The database {dialect.name} failed: {cause}.") from None
