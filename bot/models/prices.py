"""What a hosted model costs and how much it can read, from the offline genai-prices tables."""

from dataclasses import asdict

from bot.models.protocol import Usage
from bot.models.providers import Provider

# What a token of unknown price counts as, which makes every budget a cap on those too.
UNKNOWN_PRICE = 2 / 1_000_000


def dollars(provider: Provider, model: str, usage: Usage) -> float | None:
    """None if the price is unknown."""
    if provider.price_list is None:
        return 0.0 if provider.is_free else None
    import genai_prices

    try:
        counted = genai_prices.Usage(**asdict(usage))
        return float(genai_prices.calc_price(counted, model, provider_id=provider.price_list).total_price)
    except (LookupError, ValueError):
        return None


def window(provider: Provider, model: str) -> int | None:
    if provider.price_list is None:
        return provider.window
    import genai_prices

    try:
        known = genai_prices.calc_price(genai_prices.Usage(), model, provider_id=provider.price_list)
    except LookupError:
        return None
    return known.model.context_window
