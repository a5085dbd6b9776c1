"""Daily budgets. The most that a call can cost is charged before it is made, and corrected after.

So no crowd of calls or processes overshoots, and a call that a crash cuts short stays paid for.
"""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from bot.models.prices import against_budgets
from bot.settings import PERSONS_SHARE, Settings
from personas.refusal import Refusal
from storage.errors import Conflict
from storage.records import CallRecord
from storage.store import Store
from storage.usage_counters import Allowance, Balance, correction

log = logging.getLogger(__name__)

DAY = 24 * 3600

# The purpose of the calls that digest a backlog, and the share of a scene's budget that they may have.
CATCHING_UP, _CATCHING_UP_SHARE = "catch-up", 0.2

_SPENT = {
    CATCHING_UP: "This scene has used its ${:g} for digesting its older story today.",
    "scene": "This scene has used its ${:g} for today. The host can raise that with `/scene extend`.",
    "person": "One member may cause ${:g} of spending a day, and whoever asked for this has too little of that left. "
    "A moderator, or another member as host, can go on.",
    "community": "This community has used its ${:g} for today.",
    "bot": "Greenroom has used the ${:g} that its operator allows it for today.",
}
_EXEMPTION_SECONDS = 60
# Other calls, such as a long summary, can be too dear for somebody who can still pay for many of these.
_TURNS = ("turn", "answer")


async def _nobody(_person: str) -> bool:
    return False


@dataclass(frozen=True)
class Account:
    """Whom a call is charged to, and what it was for."""

    community: str
    scene: str
    purpose: str
    # The ids of the people who caused it. The first with enough in their budget pays.
    payers: Sequence[str] = ()
    is_moderator: Callable[[str], Awaitable[bool]] = _nobody
    # By scope: the budgets that the community has set, which count if they are lower than the operator's.
    lowered: Mapping[str, float] = field(default_factory=dict)


class OverBudget(Refusal):
    """A refusal of a call that would pass a budget."""

    def __init__(self, scope: str, limit: float, shortfall: float) -> None:
        super().__init__(f"{_SPENT[scope].format(limit)} Budgets start again at 00:00 UTC.")
        self.scope = scope
        # What the refused call could have cost.
        self.shortfall = shortfall


@dataclass(eq=False)
class Bill:
    """The money held for one call, and then what it cost."""

    allowances: Sequence[Allowance]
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
    """The day's budgets of the bot, each community, each member and each scene."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self._store, self._settings = store, settings
        self._under_way: set[Bill] = set()
        self._waiting_for_funds = asyncio.Lock()
        self._released = asyncio.Event()
        # By a person's key: whether they are exempt, and until when that answer holds.
        self._exempt: dict[str, tuple[bool, float]] = {}

    @asynccontextmanager
    async def reserving(self, account: Account, most: float | None) -> AsyncIterator[Bill]:
        """Hold `most` dollars, and then charge for the bill's call. None is a call that costs nothing."""
        bill = Bill([], 0) if most is None else await self._reserve(account, most)
        try:
            yield bill
        finally:
            self._charge(bill)

    def limits(self, lowered: Mapping[str, float]) -> dict[str, float]:
        """The dollars a day of a community, a person and a scene."""
        settings = self._settings
        community = min(settings.community_budget, lowered.get("community", math.inf))
        person = community * PERSONS_SHARE if settings.person_budget is None else settings.person_budget
        return {
            "community": community,
            "person": min(lowered.get("person", person), settings.dollars_a_person),
            "scene": min(lowered.get("scene", math.inf), settings.scene_budget),
        }

    async def refusal_of(self, account: Account) -> OverBudget | None:
        """If its first payer's own budget has been too small for a turn today."""
        person = account.payers[0]
        [refusals] = await self._store.allowances.balances([self._refusals(account, person)])
        if not refusals.used or await self._is_exempt(account, person):
            return None
        return OverBudget("person", self.limits(account.lowered)["person"], 0)

    async def balances(self, account: Account) -> dict[str, Balance]:
        """By scope, the widest first. A moderator has no budget of their own."""
        person = account.payers[0]
        return await self._balances(
            self._allowances(account, None if await self._is_exempt(account, person) else person)
        )

    async def extend(self, account: Account, dollars: float, shortfall: float) -> dict[str, Balance]:
        """Raise a scene's budget for today, unless another budget would still refuse a call of `shortfall`."""
        balances = await self.balances(account)
        own, shared = balances["scene"], balances["community"]
        if (dollars := min(dollars, shared.limit - own.limit)) <= 0:
            raise Refusal(f"This scene may use all of the community's ${shared.limit:g} a day already.")
        for scope, (used, limit) in balances.items():
            if scope != "scene" and (used + shortfall > limit or used >= limit):
                raise Refusal(f"More for this scene wouldn't help. {OverBudget(scope, limit, shortfall)}")
        await self._store.allowances.extend(self._allowances(account, None)[-1], dollars)
        return {**balances, "scene": Balance(own.used, own.limit + dollars)}

    async def _reserve(self, account: Account, most: float) -> Bill:
        payers: list[str | None] = [*account.payers] or [None]
        while True:
            key = _key(account, payer := payers.pop(0))
            is_exempt, until = self._exempt.get(key, (False, 0))
            try:
                return await self._reserve_for(
                    account, None if is_exempt and time.monotonic() < until else payer, most
                )
            except OverBudget as refusal:
                if refusal.scope != "person" or payer is None:
                    raise
                # Asked only now, since it can take a request to the platform.
                if await self._is_exempt(account, payer):
                    return await self._reserve_for(account, None, most)
                if account.purpose in _TURNS:
                    await self._store.allowances.take(1, self._refusals(account, payer))
                if not payers:
                    raise

    async def _reserve_for(self, account: Account, payer: str | None, most: float) -> Bill:
        if not await self._hold(bill := Bill(self._allowances(account, payer), most)):
            async with self._waiting_for_funds:
                await self._hold_when_affordable(bill, account, payer)
        return bill

    def _refusals(self, account: Account, person: str) -> Allowance:
        """Counts the turns that their budget has refused, so that every process knows. A new budget starts anew."""
        return Allowance(
            today(), "refusals", f"{_key(account, person)}:{self.limits(account.lowered)['person']}", 2**53
        )

    async def _is_exempt(self, account: Account, person: str) -> bool:
        is_exempt, until = self._exempt.get(key := _key(account, person), (False, 0))
        if time.monotonic() >= until:
            is_exempt = await account.is_moderator(person)
            self._exempt[key] = is_exempt, time.monotonic() + _EXEMPTION_SECONDS
        return is_exempt

    async def _balances(self, allowances: Sequence[Allowance]) -> dict[str, Balance]:
        """What is only held for calls under way doesn't count as used."""
        earlier = set(self._under_way)
        balances = await self._store.allowances.balances(allowances)
        bills = earlier | self._under_way
        return {
            allowance.scope: Balance(
                max(used - sum(bill.held for bill in bills if allowance in bill.allowances), 0), limit
            )
            for allowance, (used, limit) in zip(allowances, balances, strict=True)
        }

    def _allowances(self, account: Account, payer: str | None) -> list[Allowance]:
        """The widest first: so processes lock them in one order, and a refusal names the one that matters."""
        day, limits = today(), self.limits(account.lowered)
        backlog = Allowance(day, CATCHING_UP, account.scene, limits["scene"] * _CATCHING_UP_SHARE)
        return [
            Allowance(day, "bot", "", self._settings.daily_budget),
            Allowance(day, "community", account.community, limits["community"]),
            *([Allowance(day, "person", _key(account, payer), limits["person"])] if payer else []),
            *([Allowance(day, "scene", account.scene, limits["scene"])] if account.scene else []),
            *([backlog] if account.purpose == CATCHING_UP else []),
        ]

    async def _hold(self, bill: Bill) -> bool:
        taking = self._store.allowances.take(bill.held, *bill.allowances)
        try:
            await asyncio.shield(taking)
        except Conflict:
            return False
        except asyncio.CancelledError:
            taking.add_done_callback(lambda _: None if taking.exception() else self._charge(bill))
            raise
        self._under_way.add(bill)
        return True

    async def _hold_when_affordable(self, bill: Bill, account: Account, payer: str | None) -> None:
        while True:
            released, bill.allowances = self._released, self._allowances(account, payer)
            if await self._hold(bill):
                return
            for scope, (used, limit) in (await self._balances(bill.allowances)).items():
                if used + bill.held > limit:
                    raise OverBudget(scope, limit, bill.held)
            if self._under_way:
                # Calls cost far less than is held for them, so there may be enough once one ends.
                await released.wait()

    def _charge(self, bill: Bill) -> None:
        def release(written: asyncio.Future[None]) -> None:
            if error := written.exception():
                log.warning("A model call went unrecorded, and counts as the most it could cost: %s", error)
            self._under_way.discard(bill)
            self._released.set()
            self._released = asyncio.Event()

        if bill.call or bill.allowances:
            # Not awaited, so that it can share a commit with the turn that it paid for.
            change = correction(bill.dollars - bill.held, bill.allowances)
            self._store.spending.record(bill.call, change).add_done_callback(release)


def _key(account: Account, person: str | None) -> str:
    return f"{account.community}:{person}"
