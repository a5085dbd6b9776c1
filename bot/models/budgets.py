"""Daily budgets. The most that a call can cost is charged before it is made, and corrected after.

So no crowd of calls or processes overshoots, and a call that a crash cuts short stays paid for.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from bot.models.prices import against_budgets
from bot.settings import Settings
from personas.refusal import Refusal
from storage.allowances import Allowance, Standing, correction
from storage.errors import Conflict
from storage.records import CallRecord
from storage.store import Store

log = logging.getLogger(__name__)

DAY = 24 * 3600

_SPENT = {
    "scene": "This scene has used its ${:g} for today. The host can raise that with `/scene extend`.",
    "community": "This community has used its ${:g} for today.",
    "bot": "Greenroom has used the ${:g} that its operator allows it for today.",
}


@dataclass(eq=False)
class Bill:
    purses: Sequence[Allowance]
    held: float
    # None if nothing was charged for.
    call: CallRecord | None = None

    @property
    def dollars(self) -> float:
        call = self.call
        return against_budgets(call.dollars, call.input_tokens + call.output_tokens) if call else 0


def today() -> float:
    """When this day began, in UTC."""
    return time.time() // DAY * DAY


class Budgets:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._under_way: set[Bill] = set()
        self._waiting_for_room = asyncio.Lock()
        self._released = asyncio.Event()

    @asynccontextmanager
    async def reserving(self, community: str, scene: str, most: float | None) -> AsyncIterator[Bill]:
        """Hold `most` dollars, and then charge for the bill's call. None is a call that costs nothing."""
        bill = Bill([] if most is None else self._purses(community, scene), most or 0)
        if bill.purses and not await self._hold(bill):
            async with self._waiting_for_room:
                await self._hold_when_there_is_room(bill, community, scene)
        try:
            yield bill
        finally:
            self._settle(bill)

    async def standings(self, community: str, scene: str) -> dict[str, Standing]:
        """By scope, the widest first. What is only held for calls under way doesn't count as used."""
        purses, earlier = self._purses(community, scene), set(self._under_way)
        standings = await self._store.allowances.standings(purses)
        bills = earlier | self._under_way
        return {
            purse.scope: Standing(
                max(used - sum(bill.held for bill in bills if purse in bill.purses), 0), limit
            )
            for purse, (used, limit) in zip(purses, standings, strict=True)
        }

    async def extend(self, community: str, scene: str, dollars: float) -> float:
        """Raise a scene's budget for today, and return it."""
        _, shared, own = (await self.standings(community, scene)).values()
        if (dollars := min(dollars, shared.limit - own.limit)) <= 0:
            raise Refusal(f"This scene may use all of the community's ${shared.limit:g} a day already.")
        await self._store.allowances.extend(self._purses(community, scene)[-1], dollars)
        return own.limit + dollars

    def _purses(self, community: str, scene: str) -> list[Allowance]:
        """The widest first: so processes lock them in one order, and a refusal names the one that matters."""
        day, settings = today(), self._settings
        shared = [
            Allowance(day, "bot", "", settings.daily_budget),
            Allowance(day, "community", community, settings.community_budget),
        ]
        return [*shared, Allowance(day, "scene", scene, settings.scene_budget)] if scene else shared

    async def _hold(self, bill: Bill) -> bool:
        taking = self._store.allowances.take(bill.held, *bill.purses)
        try:
            await asyncio.shield(taking)
        except Conflict:
            return False
        except asyncio.CancelledError:
            taking.add_done_callback(lambda _: None if taking.exception() else self._settle(bill))
            raise
        self._under_way.add(bill)
        return True

    async def _hold_when_there_is_room(self, bill: Bill, community: str, scene: str) -> None:
        while True:
            released, bill.purses = self._released, self._purses(community, scene)
            if await self._hold(bill):
                return
            for scope, (used, limit) in (await self.standings(community, scene)).items():
                if used + bill.held > limit:
                    raise Refusal(f"{_SPENT[scope].format(limit)} Budgets start again at 00:00 UTC.")
            if self._under_way:
                # Calls cost far less than is held for them, so there may be room once one ends.
                await released.wait()

    def _settle(self, bill: Bill) -> None:
        def release(written: asyncio.Future[None]) -> None:
            if error := written.exception():
                log.warning("A model call went unrecorded, and counts as the most it could cost: %s", error)
            self._under_way.discard(bill)
            self._released.set()
            self._released = asyncio.Event()

        if bill.call or bill.purses:
            # Not awaited, so that it can share a commit with the turn that it paid for.
            change = correction(bill.dollars - bill.held, bill.purses)
            self._store.accounts.settle(bill.call, change).add_done_callback(release)
