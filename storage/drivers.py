"""Running statements without blocking the event loop: SQLite through aiosqlite, and PostgreSQL on threads."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Protocol, TypeVar

import aiosqlite
from sqlalchemy import Connection, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.ext.asyncio import create_async_engine
from tenacity import retry, retry_if_exception

from storage.dialects import SQLITE_PRAGMAS, SQLITE_TIMEOUT, Dialect, SQLite, configure_sqlite
from storage.errors import StorageError

T = TypeVar("T")
# Each statement's SQL, with the parameters of its rows.
Batches = Sequence[tuple[str, list[dict[str, Any]]]]

_READERS = 2
_DEADLOCK = "40P01"


class Driver(Protocol):
    """The connections through which a running bot reads and writes."""

    async def read(self, query: Callable[[Connection], T]) -> T: ...

    async def commit(self, batches: Batches) -> None:
        """In one durable transaction. The caller runs one commit or scrub at a time."""

    async def scrub(self) -> None:
        """Remove what the database still has of deleted text, as far as it can."""

    async def close(self) -> None: ...


def driver_for(dialect: Dialect) -> Driver:
    return SQLiteDriver(dialect) if isinstance(dialect, SQLite) else PostgresDriver(dialect)


class SQLiteDriver:
    """The driver for SQLite. Writes go straight to aiosqlite: through SQLAlchemy each takes several trips."""

    def __init__(self, dialect: SQLite) -> None:
        self._path = dialect.name
        self._readers = create_async_engine(
            dialect.engine.url.set(drivername="sqlite+aiosqlite"),
            connect_args={"timeout": SQLITE_TIMEOUT},
            isolation_level="AUTOCOMMIT",
            skip_autocommit_rollback=True,
            pool_size=_READERS,
            max_overflow=0,
            pool_timeout=None,
            hide_parameters=True,
        )
        event.listen(self._readers.sync_engine, "connect", configure_sqlite)
        self._writer: aiosqlite.Connection | None = None

    async def read(self, query: Callable[[Connection], T]) -> T:
        async with self._readers.connect() as connection:
            return await connection.run_sync(query)

    async def commit(self, batches: Batches) -> None:
        writer = await self.writer()
        try:
            for sql, rows in batches:
                await writer.executemany(sql, rows)
            await writer.commit()
        except Exception:
            with suppress(aiosqlite.Error):
                await writer.rollback()
            raise

    async def scrub(self) -> None:
        writer = await self.writer()
        # secure_delete misses the copies that rows leave behind when they move between pages.
        await writer.execute_fetchall("VACUUM")
        [(is_blocked, *_)] = await writer.execute_fetchall("PRAGMA wal_checkpoint(TRUNCATE)")
        if is_blocked:
            raise StorageError(
                "Another program is reading the database, so its write-ahead log can't be emptied."
            )

    async def close(self) -> None:
        await self._readers.dispose()
        if self._writer:
            await self._writer.close()

    async def writer(self) -> aiosqlite.Connection:
        if self._writer is None:
            writer = await aiosqlite.connect(self._path, timeout=SQLITE_TIMEOUT)
            try:
                await writer.executescript(";".join(SQLITE_PRAGMAS))
            except BaseException:
                await writer.close()
                raise
            self._writer = writer
        return self._writer


def _is_deadlock(error: BaseException) -> bool:
    return isinstance(error, DBAPIError) and getattr(error.orig, "sqlstate", "") == _DEADLOCK


class PostgresDriver:
    """The driver for PostgreSQL, which runs psycopg on threads."""

    def __init__(self, dialect: Dialect) -> None:
        self._engine = dialect.engine
        self._readers = ThreadPoolExecutor(_READERS, "database-read")
        self._writer = ThreadPoolExecutor(1, "database-write")

    async def read(self, query: Callable[[Connection], T]) -> T:
        return await asyncio.wrap_future(self._readers.submit(self._run, query))

    async def commit(self, batches: Batches) -> None:
        await asyncio.wrap_future(self._writer.submit(self._commit, batches))

    async def scrub(self) -> None:
        sql = "VACUUM events, snapshots, segments, own_memories, shelves"
        await asyncio.wrap_future(self._writer.submit(self._run, lambda each: each.exec_driver_sql(sql)))

    async def close(self) -> None:
        self._readers.shutdown()
        self._writer.shutdown()

    def _run(self, work: Callable[[Connection], T]) -> T:
        with self._engine.connect() as connection:
            return work(connection)

    @retry(retry=retry_if_exception(_is_deadlock))
    def _commit(self, batches: Batches) -> None:
        """As one message, so that it takes one round trip, and a process that freezes can't be holding a row."""
        from psycopg import ClientCursor

        with self._engine.connect().execution_options(no_parameters=True) as connection:
            driver: Any = connection.connection.driver_connection
            bind = ClientCursor(driver).mogrify
            if script := ";".join(bind(sql, row) for sql, rows in batches for row in rows):
                connection.exec_driver_sql(script)
