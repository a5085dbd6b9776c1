"""What a hosted model costs and how much it can read, from the offline genai-prices tables."""

import time
from functools import lru_cache
from typing import NamedTuple

from bot.models.protocol import Usage
from bot.models.providers import Provider

# What a token of unknown price counts as, which makes every budget a cap on those too.
UNKNOWN_PRICE = 2 / 1_000_000

# Prices step up at prompt sizes that are multiples of this.
_TIER_TOKENS = 8000


class _Rates(NamedTuple):
    """A model's prices for each kind of token."""

    call: float
    input: float
    output: float
    cache_read: float
    cache_write: float


def dollars(provider: Provider, model: str, usage: Usage) -> float | None:
    """None if the price is unknown."""
    if provider.price_list is None:
        return 0.0 if provider.is_free else None
    tier = max(-(-usage.input_tokens // _TIER_TOKENS), 1) * _TIER_TOKENS
    if (rates := _rates(provider.price_list, model, tier, int(time.time()) // 60)) is None:
        return None
    uncached = max(usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens, 0)
    return (
        rates.call
        + uncached * rates.input
        + usage.output_tokens * rates.output
        + usage.cache_read_tokens * rates.cache_read
        + usage.cache_write_tokens * rates.cache_write
    )


def against_budgets(price: float | None, tokens: int) -> float:
    return tokens * UNKNOWN_PRICE if price is None else price


def window(provider: Provider, model: str) -> int | None:
    if provider.price_list is None:
        return provider.window
    import genai_prices

    try:
        known = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=provider.price_list)
    except LookupError:
        return None
    return known.model.context_window


@lru_cache(maxsize=256)
def _rates(price_list: str, model: str, tier: int, _minute: int) -> _Rates | None:
    """Asking the tables costs as much as the rest of a turn. Some prices change with the time of day."""
    import genai_prices

    def price(**counts: int) -> float:
        return float(
            genai_prices.calc_price(genai_prices.Usage(**counts), model, provider_id=price_list).total_price
        )

    try:
        call, sent = price(), price(input_tokens=tier)
        return _Rates(
            call,
            (sent - call) / tier,
            (price(input_tokens=tier, output_tokens=tier) - sent) / tier,
            (price(input_tokens=tier, cache_read_tokens=tier) - call) / tier,
            (price(input_tokens=tier, cache_write_tokens=tier) - call) / tier,
        )
    except (LookupError, ValueError):
        return None
