"""What models have cost."""

import asyncio
from typing import NamedTuple

from sqlalchemy import bindparam, func, insert, select

from storage.database import Database, Write
from storage.records import CallRecord
from storage.tables import calls


class Spending(NamedTuple):
    """The totals of one scene's calls."""

    community: str
    scene: str
    calls: int
    input_tokens: int
    cache_read_tokens: int
    output_tokens: int
    priced_calls: int


_SPENDING = (
    select(
        calls.c.community,
        calls.c.scene,
        func.count(),
        *(func.sum(calls.c[name]) for name in ("input_tokens", "cache_read_tokens", "output_tokens")),
        func.count(calls.c.dollars),
    )
    .where(calls.c.at >= bindparam("since"))
    .group_by(calls.c.community, calls.c.scene)
)
_ADD_CALL = insert(calls)


class Spendings:
    """The table of model calls."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def record(self, call: CallRecord | None, correction: Write) -> asyncio.Future[None]:
        """Record a call, if it was charged for, together with the change to what was set aside for it."""
        return self._database.write([*([(_ADD_CALL, call._asdict())] if call else []), *correction])

    async def spending(self, since: float, community: str | None = None) -> list[Spending]:
        """For each scene."""
        query = _SPENDING.where(calls.c.community == community) if community else _SPENDING
        return [Spending(*row) for row in await self._database.rows(query, since=since)]
