"""Bringing a database up to this version's schema."""

from pathlib import Path

from sqlalchemy import Engine, inspect, text

from storage.dialects import lock_for_migration
from storage.errors import StorageError

# The newest file in versions/. Knowing it spares most starts the import of Alembic.
HEAD = "0002"


def migrate(engine: Engine) -> None:
    with engine.connect() as connection:
        versioned = inspect(connection).has_table("alembic_version")
        version = connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else None
    if version == HEAD:
        return
    if version is not None and version > HEAD:
        raise StorageError("The database was written by a newer Greenroom. Upgrade this one to open it.")

    from alembic import command
    from alembic.config import Config

    with engine.begin() as connection:
        lock_for_migration(connection)
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
        command.upgrade(config, "head")
