"""Running SQL off the event loop. Writes that wait together are committed together."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection, Delete, Executable, Insert, Row, TextClause, Update
from sqlalchemy.exc import DBAPIError, IntegrityError

from storage.dialects import Dialect, is_disk_full, open_dialect
from storage.errors import Conflict, DiskFull, StorageError
from storage.migrations import migrate

T = TypeVar("T")
# It is always given the same parameters, and holds no values of its own.
Statement = Insert | Update | Delete | TextClause
# Statements with their parameters: all happen or none. Writes that share a commit are regrouped by
# statement, so one write must not depend on another that is still waiting.
Write = Sequence[tuple[Statement, dict[str, Any]]]

# Writes wait while the file is scrubbed, so scrubs get at most this share of the time.
_SCRUBBING_SHARE = 0.1
_MOST_PARAMETERS = 500


class Database:
    def __init__(self, address: str, order: Sequence[Statement]) -> None:
        """`order` lists every statement that `write` is given, with rows before those that refer to them."""
        self.dialect = open_dialect(address)
        self._errors = partial(translating_errors, self.dialect)
        with self._errors():
            migrate(self.dialect)
        self._order = order
        self._compiled: dict[Statement, str] = {}
        self._readers = ThreadPoolExecutor(2, "database-read")
        self._writer = ThreadPoolExecutor(1, "database-write")
        self._locker = ThreadPoolExecutor(1, "database-lock")
        self._waiting: list[tuple[Write, asyncio.Future[None]]] = []
        self._committing: asyncio.Task[None] | None = None
        self.last_write_failed = False
        self._is_closed = False
        self._scrubbing = asyncio.Lock()
        self._scrub_began = self._next_scrub = 0.0

    async def read(self, query: Callable[[Connection], T]) -> T:
        def run() -> T:
            with self.dialect.engine.connect() as connection:
                return query(connection)

        return await self._on(self._readers, run)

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
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((write, done))
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_waiting())
        return done

    def lock(self, name: str) -> asyncio.Future[bool]:
        return self._on(self._locker, partial(self.dialect.lock, name))

    def unlock(self, name: str) -> asyncio.Future[None]:
        return self._on(self._locker, partial(self.dialect.unlock, name))

    async def scrub(self) -> None:
        """Return when nothing that was deleted before this call can be found in the database's files."""
        asked = time.monotonic()
        async with self._scrubbing:
            if self._scrub_began < asked:
                await asyncio.sleep(max(self._next_scrub - time.monotonic(), 0))
                began = time.monotonic()
                await self._on(self._writer, self.dialect.scrub)
                self._scrub_began = began
                self._next_scrub = began + (time.monotonic() - began) / _SCRUBBING_SHARE

    async def close(self) -> None:
        while self._committing:
            await self._committing
        self._is_closed = True
        self._readers.shutdown()
        self._writer.shutdown()
        self._locker.shutdown()
        self.dialect.close()

    def _require_open(self) -> None:
        if self._is_closed:
            raise StorageError("Greenroom is stopping.")

    def _on(self, threads: ThreadPoolExecutor, work: Callable[[], T]) -> asyncio.Future[T]:
        self._require_open()
        return asyncio.get_running_loop().run_in_executor(threads, self._errors()(work))

    async def _commit_waiting(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            batch, self._waiting = self._waiting, []
            errors = await loop.run_in_executor(self._writer, self._commit, [write for write, _ in batch])
            self.last_write_failed = isinstance(errors[-1], StorageError)
            for (_, done), error in zip(batch, errors, strict=True):
                if not done.cancelled():
                    done.set_exception(error) if error else done.set_result(None)
        self._committing = None

    def _commit(self, writes: list[Write]) -> list[Exception | None]:
        rows = defaultdict(list)
        for write in writes:
            for statement, parameters in write:
                rows[statement].append(parameters)
        try:
            with self._errors():
                ordered = sorted(rows, key=self._order.index)
                self.dialect.commit([(self._sql(each, rows[each][0]), rows[each]) for each in ordered])
        except Exception as error:
            if len(writes) == 1 or isinstance(error, StorageError):
                return [error] * len(writes)
            # One bad write must not fail those that happened to share its commit.
            return [self._commit([write])[0] for write in writes]
        return [None] * len(writes)

    def _sql(self, statement: Statement, row: dict[str, Any]) -> str:
        """Compiled once, since SQLAlchemy would spend longer on each row's parameters than the database does."""
        if statement not in self._compiled:
            self._compiled[statement] = str(statement.compile(self.dialect.engine, column_keys=list(row)))
        return self._compiled[statement]


@contextmanager
def translating_errors(dialect: Dialect) -> Iterator[None]:
    """The causes are dropped, since a statement or an error's detail can hold people's words."""
    try:
        yield
    except IntegrityError:
        raise Conflict from None
    except DBAPIError as error:
        kind = DiskFull if is_disk_full(error.orig) else StorageError
        cause = str(error.orig).partition("\n")[0].rstrip(".")
        raise kind(f"The database {dialect.name} failed: {cause}.") from None
