"""What models have cost, and the extensions that scenes have been given."""

import asyncio
from typing import NamedTuple

from sqlalchemy import bindparam, case, func, insert, select

from storage.database import Database
from storage.records import CallRecord
from storage.tables import calls, extensions


class Spending(NamedTuple):
    community: str
    scene: str
    calls: int
    input_tokens: int
    cache_read_tokens: int
    output_tokens: int
    dollars: float
    # Of the calls that `dollars` leaves out, for want of a price.
    unpriced_tokens: int


_SPENDING = (
    select(
        calls.c.community,
        calls.c.scene,
        func.count(),
        *(func.sum(calls.c[name]) for name in ("input_tokens", "cache_read_tokens", "output_tokens")),
        func.coalesce(func.sum(calls.c.dollars), 0),
        func.sum(case((calls.c.dollars.is_(None), calls.c.input_tokens + calls.c.output_tokens), else_=0)),
    )
    .where(calls.c.at >= bindparam("since"))
    .group_by(calls.c.community, calls.c.scene)
)
_EXTENSIONS = select(extensions.c.scene, extensions.c.dollars).where(extensions.c.at >= bindparam("since"))
_ADD_CALL, _ADD_EXTENSION = insert(calls), insert(extensions)
WRITES = (_ADD_CALL, _ADD_EXTENSION)


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add_call(self, call: CallRecord) -> asyncio.Future[None]:
        return self._database.write([(_ADD_CALL, call._asdict())])

    async def add_extension(self, scene: str, at: float, dollars: float) -> None:
        await self._database.write([(_ADD_EXTENSION, {"scene": scene, "at": at, "dollars": dollars})])

    async def spending(self, since: float, community: str | None = None) -> list[Spending]:
        """For each scene."""
        query = _SPENDING.where(calls.c.community == community) if community else _SPENDING
        return [Spending(*row) for row in await self._database.rows(query, since=since)]

    async def extensions(self, since: float) -> list[tuple[str, float]]:
        return [(row.scene, row.dollars) for row in await self._database.rows(_EXTENSIONS, since=since)]
