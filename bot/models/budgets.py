"""Daily budgets. The most that a call can cost is set aside before it is made, so no crowd of calls overshoots."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from personas.refusal import Refusal
from storage.accounts import Accounts, Spending

_DAY = 24 * 3600
# What a token of unknown price counts as, which makes every budget a cap on those too.
UNKNOWN_PRICE = 2 / 1_000_000

Scope = Literal["scene", "community", "bot"]

_SPENT: dict[Scope, str] = {
    "scene": "This scene has used its ${:g} for today. The host can raise that with `/scene extend`.",
    "community": "This community has used its ${:g} for today.",
    "bot": "Greenroom has used the ${:g} that its operator allows it for today.",
}


class Limits(NamedTuple):
    """US dollars a day."""

    scene: float
    community: float
    bot: float


@dataclass
class Purse:
    scope: Scope
    limit: float
    spent: float = 0
    # What each call under way may yet cost.
    held: list[float] = field(default_factory=list)


@dataclass
class Bill:
    dollars: float = 0


def today() -> float:
    """When this day began, in UTC."""
    return time.time() // _DAY * _DAY


def counted_dollars(spending: Spending) -> float:
    return spending.dollars + spending.unpriced_tokens * UNKNOWN_PRICE


class Budgets:
    def __init__(self, accounts: Accounts, limits: Limits) -> None:
        self._accounts, self._limits = accounts, limits
        self._day: float | None = None
        self._purses: dict[Scope, dict[str, Purse]] = defaultdict(dict)
        self._loading = asyncio.Lock()
        self._released = asyncio.Event()

    @asynccontextmanager
    async def reserving(self, community: str, scene: str, most: float) -> AsyncIterator[Bill]:
        """Hold `most` dollars, and then charge what the bill has been set to."""
        while True:
            purses = await self.purses(community, scene)
            # The widest first, since raising a narrower one wouldn't help.
            for purse in reversed(purses):
                if purse.spent + most > purse.limit:
                    raise Refusal(
                        f"{_SPENT[purse.scope].format(purse.limit)} Budgets start again at 00:00 UTC."
                    )
            if all(purse.spent + sum(purse.held) + most <= purse.limit for purse in purses):
                break
            # Calls cost far less than is held for them, so there may be room once one ends.
            await self._released.wait()
        for purse in purses:
            purse.held.append(most)
        bill = Bill()
        try:
            yield bill
        finally:
            for purse in purses:
                purse.held.remove(most)
                purse.spent += bill.dollars
            self._released.set()
            self._released = asyncio.Event()

    async def extend(self, community: str, scene: str, dollars: float) -> float:
        """Raise a scene's budget for today, and return it."""
        own, shared, _ = await self.purses(community, scene)
        if (dollars := min(dollars, shared.limit - own.limit)) <= 0:
            raise Refusal(f"This scene may use all of the community's ${shared.limit:g} a day already.")
        own.limit += dollars
        await self._accounts.add_extension(scene, time.time(), dollars)
        return own.limit

    async def purses(self, community: str, scene: str) -> list[Purse]:
        """Those that a call is charged to, the narrowest first. Not every call has a scene."""
        if self._day != today():
            async with self._loading:
                if self._day != (day := today()):
                    await self._begin(day)
        return self._charged(community, scene)

    async def _begin(self, day: float) -> None:
        spendings, extensions = await self._accounts.spending(day), await self._accounts.extensions(day)
        self._day, self._purses = day, defaultdict(dict)
        for spending in spendings:
            for purse in self._charged(spending.community, spending.scene):
                purse.spent += counted_dollars(spending)
        for scene, dollars in extensions:
            self._purse("scene", scene).limit += dollars

    def _charged(self, community: str, scene: str) -> list[Purse]:
        shared = [self._purse("community", community), self._purse("bot", "")]
        return [self._purse("scene", scene), *shared] if scene else shared

    def _purse(self, scope: Scope, owner: str) -> Purse:
        return self._purses[scope].setdefault(owner, Purse(scope, getattr(self._limits, scope)))
