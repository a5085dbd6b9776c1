"""Each community's settings, a row for each."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import bindparam, delete, insert, select

from storage.database import Database, Statement
from storage.erasures import owing_a_scrub
from storage.tables import community_settings as table

_HERE = table.c.community == bindparam("of")
_ALL = select(table.c.name, table.c.value, table.c.person).where(_HERE).order_by(table.c.name)
_REMOVE, _ADD = delete(table).where(_HERE, table.c.name == bindparam("named")), insert(table)


class CommunitySettingRows:
    """The table of communities' settings."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def of(self, community: str) -> dict[str, str]:
        return {row.name: row.value for row in await self._database.rows(_ALL, of=community)}

    async def set_by(self, community: str, person: str) -> list[str]:
        return [row.name for row in await self._database.rows(_ALL, of=community) if row.person == person]

    async def put(self, community: str, person: str, values: Mapping[str, str]) -> None:
        """An empty value removes the row."""
        write: list[tuple[Statement, dict[str, Any]]] = [owing_a_scrub()]
        for name, value in values.items():
            write.append((_REMOVE, {"of": community, "named": name}))
            if value:
                write.append((_ADD, {"community": community, "name": name, "value": value, "person": person}))
        await self._database.write(write)
