"""Seeing what has been spent, and allowing a scene more."""

from collections.abc import Sequence
from typing import Annotated, Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from bot.models.budgets import Account, today
from bot.models.prices import UNKNOWN_PRICE
from personas.refusal import Refusal
from personas.scene.options import Option, Options
from personas.text import counted
from storage.spending import Spending
from storage.usage_counters import Balance


class ExtendOptions(Options):
    dollars: Annotated[int, Option("How much more it may spend today", most=1000)] = 1


async def _usage(call: Call, _options: Options) -> Reply:
    community, scene = call.invocation.place.community_key, call.found.id if call.found else ""
    spendings = await call.services.store.spending.spending(today(), community)
    balances = await call.services.writers.meter.budgets.balances(await _account(call, scene))
    lines = ["**Since 00:00 UTC**"]
    if scene:
        lines.append(_line("scene", balances["scene"], [each for each in spendings if each.scene == scene]))
    lines.append(_line("community", balances["community"], spendings))
    if own := balances.get("person"):
        lines.append(f"You: ${own.used:.4f} of ${own.limit:g}")
    if any(each.priced_calls < each.calls for each in spendings):
        lines.append(f"A model of unknown price counts as ${UNKNOWN_PRICE * 1e6:g} for a million tokens.")
    return Reply("\n".join(lines))


async def _account(call: Call, scene: str) -> Account:
    return await call.services.writers.account(call.invocation.place, scene, call.person.id)


def _line(scope: str, balance: Balance, spendings: Sequence[Spending]) -> str:
    sent = sum(each.input_tokens for each in spendings)
    cached = sum(each.cache_read_tokens for each in spendings)
    return (
        f"This {scope}: ${balance.used:.4f} of ${balance.limit:g}"
        f" · {counted(sum(each.calls for each in spendings), 'call')}"
        f" · {sent:,} tokens in, {cached / max(sent, 1):.0%} cached"
        f" · {sum(each.output_tokens for each in spendings):,} out"
    )


async def _extend(call: Call, options: ExtendOptions) -> Reply:
    live = call.live
    scene, budgets = live.scene, call.services.writers.meter.budgets
    shortfall = scene.status.shortfall if scene.status.trouble and not scene.status.over else 0
    balances = await budgets.extend(await _account(call, live.id), options.dollars, shortfall)
    own = balances["scene"]
    told = f"This scene may spend ${own.limit:g} today."
    if (left := min(limit - used for used, limit in balances.values())) < own.limit - own.used:
        told += f" Other budgets leave you ${left:.4g} of that."
    if shortfall > left:
        return Reply(f"{told} That is still too little for its next turn.")
    try:
        await call.require_free_slot(live)
    except Refusal:
        return Reply(told)
    return Reply(f"{told} Retry continues it." if shortfall else told)


COMMANDS: list[Command[Any]] = [
    Command("usage", "Show today's tokens, cache hits and dollars", Options, Access.OPEN, _usage),
    Command("scene extend", "Raise this scene's budget for today", ExtendOptions, Access.KEEPER, _extend),
]
