"""Copying a database into another or into a backup, whole or not at all."""

from contextlib import closing
from pathlib import Path

from sqlalchemy import func, insert, inspect, select, update

from storage.database import translating_errors
from storage.dialects import Dialect, open_dialect
from storage.errors import StorageError
from storage.migrations import migrate
from storage.tables import allowances, awake, library_items, metadata, scenes

_ROWS_AT_A_TIME = 1000


def copy(source_address: str, target_address: str, platforms: list[str]) -> dict[str, int]:
    """The rows copied, by table. No process may be serving any of the platforms from the source."""
    with closing(open_dialect(source_address)) as source, closing(open_dialect(target_address)) as target:
        if source.name == target.name:
            raise StorageError(
                "That is the database in GREENROOM_DATABASE_URL. Set that to the new one first."
            )
        if not all(map(source.lock, platforms)):
            raise StorageError(f"Greenroom is still running on {source.name}. Stop it first.")
        for database in (source, target):
            with translating_errors(database):
                migrate(database)
        with translating_errors(target):
            return _copy_tables(source, target)


def back_up(address: str, file: Path) -> None:
    """A SQLite database as it is: in use or not, and of whichever version."""
    with closing(open_dialect(address)) as source, translating_errors(source):
        if source.file is None:
            raise StorageError("Back up PostgreSQL with pg_dump.")
        with source.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            if not inspect(connection).has_table(scenes.name):
                raise StorageError(f"The database {source.name} is empty. Check GREENROOM_DATABASE_URL.")
            try:
                file.touch(mode=0o600, exist_ok=False)
            except OSError as error:
                raise StorageError(f"I can't create {file}: {error.strerror}.") from None
            try:
                connection.exec_driver_sql("VACUUM INTO :file", {"file": str(file)})
            except BaseException:
                # Half a backup would pass for a whole one.
                file.unlink()
                raise


def _copy_tables(source: Dialect, target: Dialect) -> dict[str, int]:
    copied = {}
    with source.exclusively() as reading, target.exclusively() as writing:
        if any(writing.scalar(select(func.count()).select_from(table)) for table in (scenes, library_items)):
            raise StorageError(
                f"The database {target.name} has scenes or personas already, so I copied nothing."
            )
        # What a check of the empty database has used would clash with the source's own rows.
        writing.execute(allowances.delete())
        for table in metadata.sorted_tables:
            copied[table.name] = 0
            # One card can be 20 MB.
            for rows in (
                reading.execute(select(table))
                .mappings()
                .partitions(5 if table is library_items else _ROWS_AT_A_TIME)
            ):
                writing.execute(insert(table), [dict(row) for row in rows])
                copied[table.name] += len(rows)
        # Their last posts may have landed unconfirmed, and this is how their next runners will know.
        writing.execute(update(scenes).where(awake).values(activity="playing"))
    return copied
