"""Seeing what has been spent, and allowing a scene more."""

from collections.abc import Sequence
from typing import Annotated, Any

from bot.commands.command import Access, Call, Command
from bot.models.budgets import today
from bot.models.prices import UNKNOWN_PRICE
from bot.platforms.protocol import Reply
from personas.options import Option, Options
from personas.text import counted
from storage.accounts import Spending
from storage.allowances import Standing


class ExtendOptions(Options):
    dollars: Annotated[int, Option("How much more it may spend today", most=1000)] = 1


async def _usage(call: Call, _options: Options) -> Reply:
    community, scene = call.invocation.place.community_key, call.found.id if call.found else ""
    spendings = await call.services.store.accounts.spending(today(), community)
    standings = await call.services.writers.meter.budgets.standings(community, scene)
    lines = ["**Since 00:00 UTC**"]
    if scene:
        lines.append(_line("scene", standings["scene"], [each for each in spendings if each.scene == scene]))
    lines.append(_line("community", standings["community"], spendings))
    if any(each.priced_calls < each.calls for each in spendings):
        lines.append(f"A model of unknown price counts as ${UNKNOWN_PRICE * 1e6:g} for a million tokens.")
    return Reply("\n".join(lines))


def _line(scope: str, standing: Standing, spendings: Sequence[Spending]) -> str:
    sent = sum(each.input_tokens for each in spendings)
    cached = sum(each.cache_read_tokens for each in spendings)
    return (
        f"This {scope}: ${standing.used:.4f} of ${standing.limit:g}"
        f" · {counted(sum(each.calls for each in spendings), 'call')}"
        f" · {sent:,} tokens in, {cached / max(sent, 1):.0%} cached"
        f" · {sum(each.output_tokens for each in spendings):,} out"
    )


async def _extend(call: Call, options: ExtendOptions) -> Reply:
    live = call.live
    limit = await call.services.writers.meter.budgets.extend(
        live.place.community_key, live.id, options.dollars
    )
    return Reply(
        f"This scene may spend ${limit:g} today.{' Retry continues it.' if live.scene.trouble else ''}"
    )


COMMANDS: list[Command[Any]] = [
    Command("usage", "Show today's tokens, cache hits and dollars", Options, Access.OPEN, _usage),
    Command("scene extend", "Raise this scene's budget for today", ExtendOptions, Access.KEEPER, _extend),
]
