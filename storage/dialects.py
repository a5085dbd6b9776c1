"""Opening a database. All that is particular to one kind of database is here."""

import sqlite3
from hashlib import blake2s
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from storage.errors import StorageError

_PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")


def open_engine(address: str) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() != "sqlite" or url.database in (None, "", ":memory:"):
        raise StorageError("The database's address must look like sqlite:///PATH.")
    path = Path(str(url.database)).expanduser()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite gives its side files the permissions of this one.
        if not path.exists():
            path.touch(mode=0o600)
    except OSError as error:
        raise StorageError(f"I can't create the database {path}: {error.strerror}.") from None
    engine = create_engine(
        url.set(drivername="sqlite", database=str(path)),
        connect_args={"timeout": 30},
        hide_parameters=True,
        paramstyle="named",
    )
    event.listen(engine, "connect", _configure_sqlite)
    return engine


def lock_for_migration(connection: Connection) -> None:
    """Make this transaction the only one that changes the schema, and its changes all or nothing."""
    connection.exec_driver_sql("BEGIN IMMEDIATE")


def file_of(engine: Engine) -> Path | None:
    return Path(str(engine.url.database)).resolve()


def is_disk_full(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorname", "") == "SQLITE_FULL"


def scrub(engine: Engine) -> None:
    """Leave no trace of deleted text in the database's files."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        # secure_delete misses the copies that rows leave behind when they move between pages.
        connection.exec_driver_sql("VACUUM")
        if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            raise StorageError(
                "Another program is reading the database, so its write-ahead log can't be emptied."
            )


class Locks:
    """The operating system's locks, on files beside the database."""

    def __init__(self, engine: Engine) -> None:
        self._folder = Path(f"{file_of(engine)}-locks")
        self._held: dict[str, FileLock] = {}

    async def acquire(self, name: str) -> bool:
        lock = FileLock(self._folder / blake2s(name.encode()).hexdigest(), blocking=False, mode=0o600)
        try:
            lock.acquire()
        except Timeout:
            return False
        except OSError as error:
            raise StorageError(f"I can't write in {self._folder}: {error.strerror}.") from None
        self._held[name] = lock
        return True

    async def release(self, name: str) -> None:
        if lock := self._held.pop(name, None):
            lock.release()


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
