"""Bringing a database up to this version's schema."""

from pathlib import Path

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from storage.dialects import Dialect
from storage.errors import StorageError
from storage.tables import metadata

# The newest file in versions/. Knowing it spares every start but an upgrade the import of Alembic.
HEAD = "0005"


# As Alembic makes it.
_VERSION = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def migrate(dialect: Dialect) -> None:
    with dialect.engine.connect() as connection:
        if _version(connection) == HEAD:
            return
    with dialect.exclusively() as connection:
        # Asked again, since another process may have been first.
        if (version := _version(connection)) is None:
            metadata.create_all(connection, checkfirst=False)
            _VERSION.create(connection, checkfirst=True)
            connection.execute(insert(_VERSION).values(version_num=HEAD))
        elif version > HEAD:
            raise StorageError("The database was written by a newer Greenroom. Upgrade this one to open it.")
        elif version < HEAD:
            _upgrade(connection)


def _version(connection: Connection) -> str | None:
    return connection.scalar(select(_VERSION)) if inspect(connection).has_table(_VERSION.name) else None


def _upgrade(connection: Connection) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")
