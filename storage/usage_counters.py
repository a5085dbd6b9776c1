"""What may be used only so much in a period, such as dollars or commands. Every process draws on the same rows."""

import asyncio
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import bindparam, delete, select, text, tuple_, update

from storage.database import Database, Write
from storage.tables import allowances


class Allowance(NamedTuple):
    """A limit on what one owner may use in one period."""

    # When the period began.
    period: float
    scope: str
    owner: str
    limit: float


class Balance(NamedTuple):
    """How much of an allowance is used."""

    used: float
    # With its extension.
    limit: float


_KEY = (allowances.c.period, allowances.c.scope, allowances.c.owner)
_OPEN = text(
    "INSERT INTO allowances (period, scope, owner, used, extension) VALUES (:since, :kind, :of, 0, 0)"
    " ON CONFLICT DO NOTHING"
)
_CHANGE = (
    update(allowances)
    .where(*(column == bindparam(name) for column, name in zip(_KEY, ("since", "kind", "of"), strict=True)))
    .values(
        used=allowances.c.used + bindparam("using"),
        extension=allowances.c.extension + bindparam("extending"),
        cap=bindparam("within"),
    )
)
_EXPIRE = delete(allowances).where(allowances.c.period < bindparam("before"))


class Allowances:
    """The table of allowances."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def take(self, amount: float, *sources: Allowance) -> asyncio.Future[None]:
        """From each, or from none: it fails with Conflict if any would pass its limit."""
        changes = [(_CHANGE, _change(source, using=amount, within=source.limit)) for source in sources]
        return self._database.write([*((_OPEN, _key(source)) for source in sources), *changes])

    async def extend(self, allowance: Allowance, amount: float) -> None:
        await self._database.write(
            [(_OPEN, _key(allowance)), (_CHANGE, _change(allowance, extending=amount))]
        )

    async def balances(self, wanted: Sequence[Allowance]) -> list[Balance]:
        query = select(allowances).where(tuple_(*_KEY).in_([each[:3] for each in wanted]))
        found = {row[:3]: (row.used, row.extension) for row in await self._database.rows(query)}
        rows = (found.get(each[:3], (0, 0)) for each in wanted)
        return [Balance(used, each.limit + more) for each, (used, more) in zip(wanted, rows, strict=True)]

    async def probe(self) -> None:
        """A write that matters to nobody, to learn whether writes work."""
        await self.take(1, Allowance(0, "probe", "", limit=2**53))

    async def expire(self, before: float) -> None:
        await self._database.write([(_EXPIRE, {"before": before})])


def correction(amount: float, sources: Sequence[Allowance]) -> Write:
    """Changes what was taken to what was really used. No limit refuses that."""
    return [(_CHANGE, _change(source, using=amount)) for source in sources]


def _key(allowance: Allowance) -> dict[str, object]:
    return {"since": allowance.period, "kind": allowance.scope, "of": allowance.owner}


def _change(
    allowance: Allowance, using: float = 0, extending: float = 0, within: float | None = None
) -> dict[str, object]:
    return {**_key(allowance), "using": using, "extending": extending, "within": within}
