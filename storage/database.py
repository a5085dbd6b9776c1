"""Running SQL off the event loop. Writes that wait together are committed together."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from sqlalchemy import Connection, Executable, Row
from sqlalchemy.exc import DBAPIError, IntegrityError

from storage.dialects import open_engine
from storage.errors import Conflict, StorageError
from storage.migrations import migrate

T = TypeVar("T")
# Statements with their parameters: all happen or none. Writes that share a commit are regrouped by
# statement, so one write must not depend on another that is still waiting.
Write = Sequence[tuple[Executable, dict[str, Any]]]


class Database:
    def __init__(self, address: str, order: Sequence[Executable]) -> None:
        """`order` lists every statement that `write` is given, with rows before those that refer to them."""
        self._engine = open_engine(address)
        with self._errors():
            migrate(self._engine)
        self._order = order
        self._readers = ThreadPoolExecutor(2, "database-read")
        self._writer = ThreadPoolExecutor(1, "database-write")
        self._waiting: list[tuple[Write, asyncio.Future[None]]] = []
        self._committing: asyncio.Task[None] | None = None

    async def read(self, query: Callable[[Connection], T]) -> T:
        def run() -> T:
            with self._errors(), self._engine.connect() as connection:
                return query(connection)

        return await asyncio.get_running_loop().run_in_executor(self._readers, run)

    async def rows(self, query: Executable, **parameters: Any) -> Sequence[Row[*tuple[Any, ...]]]:
        return await self.read(lambda connection: connection.execute(query, parameters).all())

    def write(self, write: Write) -> asyncio.Future[None]:
        """Queue a write. The future is done when it is durable; cancelling it doesn't withdraw it."""
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((write, done))
        if self._committing is None:
            self._committing = asyncio.create_task(self._commit_waiting())
        return done

    async def close(self) -> None:
        if self._committing:
            await self._committing
        self._readers.shutdown()
        self._writer.shutdown()
        self._engine.dispose()

    async def _commit_waiting(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            batch, self._waiting = self._waiting, []
            errors = await loop.run_in_executor(self._writer, self._commit, [write for write, _ in batch])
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
            with self._errors(), self._engine.begin() as connection:
                for statement in sorted(rows, key=self._order.index):
                    connection.execute(statement, rows[statement])
        except Exception as error:
            if len(writes) == 1 or isinstance(error, StorageError):
                return [error] * len(writes)
            # One bad write must not fail those that happened to share its commit.
            return [self._commit([write])[0] for write in writes]
        return [None] * len(writes)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except IntegrityError as error:
            raise Conflict from error
        except DBAPIError as error:
            raise StorageError(f"The database {self._engine.url.database} failed: {error.orig}.") from error
