"""Opening a SQLite or PostgreSQL database, and what each needs for migrations and locks. These calls block."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from hashlib import blake2s
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.engine.interfaces import DBAPIConnection
from sqlalchemy.exc import ArgumentError, DBAPIError

from storage.errors import StorageError

# So that a server that has vanished is noticed in seconds, and not in the system's hours.
POSTGRES_TIMEOUTS: dict[str, Any] = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 15_000}
SQLITE_TIMEOUT = 30
SQLITE_PRAGMAS = [
    f"PRAGMA {each}"
    for each in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")
]


class Dialect(ABC):
    """One database, as SQLAlchemy's blocking engine reaches it."""

    engine: Engine
    # With no password in it.
    name: str
    # As other libraries take it.
    address: str
    # Set if the database is a file, which one process at a time serves each platform from.
    file: Path | None = None

    @abstractmethod
    def exclusively(self) -> AbstractContextManager[Connection]:
        """A transaction that may change the schema, and waits for any other such."""

    @abstractmethod
    def lock(self, name: str) -> bool:
        """False if another process holds it. It is held until it is unlocked, or the process dies."""

    @abstractmethod
    def unlock(self, name: str) -> None: ...

    def close(self) -> None:
        self.engine.dispose()


def open_dialect(address: str) -> Dialect:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = URL.create("none")
    if url.get_backend_name() in ("postgresql", "postgres"):
        if "@" in (url.host or ""):
            raise StorageError("In the database's address, write each @ of the password as %40.")
        return PostgreSQL(url)
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return SQLite(Path(str(url.database)))
    raise StorageError("The database's address must look like sqlite:///PATH or postgresql://USER@HOST/NAME.")


def is_disk_full(error: BaseException | None) -> bool:
    return (
        getattr(error, "sqlite_errorname", "") == "SQLITE_FULL" or getattr(error, "sqlstate", "") == "53100"
    )


def configure_sqlite(connection: DBAPIConnection, _record: object) -> None:
    with closing(connection.cursor()) as cursor:
        for pragma in SQLITE_PRAGMAS:
            cursor.execute(pragma)


class SQLite(Dialect):
    """A SQLite file, with locks that are files beside it."""

    def __init__(self, path: Path) -> None:
        try:
            path = path.expanduser()
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # SQLite gives its side files the permissions of this one.
            if not path.exists():
                path.touch(mode=0o600)
        except OSError as error:
            raise StorageError(f"I can't create the database {path}: {error.strerror}.") from None
        except RuntimeError:
            raise StorageError("For your home folder, the database's path should start with ~/.") from None
        self.file = path.resolve()
        self.name, self.address = str(self.file), f"sqlite:///{self.file}"
        self.engine = create_engine(
            URL.create("sqlite", database=self.name),
            connect_args={"timeout": SQLITE_TIMEOUT},
            hide_parameters=True,
            paramstyle="named",
        )
        event.listen(self.engine, "connect", configure_sqlite)
        self._locks: dict[str, Any] = {}

    @contextmanager
    def exclusively(self) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def lock(self, name: str) -> bool:
        from filelock import FileLock, Timeout

        folder = Path(f"{self.file}-locks")
        try:
            (
                lock := FileLock(
                    folder / f"{_number(name):x}", blocking=False, mode=0o600, thread_local=False
                )
            ).acquire()
        except Timeout:
            return False
        except OSError as error:
            raise StorageError(f"I can't write in {folder}: {error.strerror}.") from None
        self._locks[name] = lock
        return True

    def unlock(self, name: str) -> None:
        if lock := self._locks.pop(name, None):
            lock.release()


class PostgreSQL(Dialect):
    """A PostgreSQL database, with advisory locks."""

    def __init__(self, url: URL) -> None:
        self.name = f"{url.database} on {url.host or 'this machine'}"
        self.address = url.set(drivername="postgresql").render_as_string(hide_password=False)
        try:
            self.engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                connect_args=POSTGRES_TIMEOUTS,
                isolation_level="AUTOCOMMIT",
                hide_parameters=True,
            )
        except ImportError:
            raise StorageError(
                "PostgreSQL needs an extra: pip install -c constraints.txt -e '.[postgres]'."
            ) from None
        # Its session holds the locks.
        self._locker: Connection | None = None

    @contextmanager
    def exclusively(self) -> Iterator[Connection]:
        with self.engine.execution_options(isolation_level="READ COMMITTED").begin() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(_number("schema"))))
            yield connection

    def lock(self, name: str) -> bool:
        try:
            return self._ask(func.pg_try_advisory_lock(_number(name)))
        except DBAPIError:
            # The session sits idle for long, and may have been closed meanwhile.
            return self._ask(func.pg_try_advisory_lock(_number(name)))

    def unlock(self, name: str) -> None:
        # A session that is lost has lost its locks too.
        with suppress(DBAPIError):
            self._ask(func.pg_advisory_unlock(_number(name)))

    def close(self) -> None:
        if self._locker:
            self._locker.close()
        super().close()

    def _ask(self, question: Any) -> bool:
        self._locker = self._locker or self.engine.connect()
        with self._locker.begin():
            return bool(self._locker.scalar(select(question)))


def _number(name: str) -> int:
    return int.from_bytes(blake2s(name.encode(), digest_size=7).digest())
