"""What a debate's input costs, by each provider's own rule for its cache: `python -m benchmarks.tokens`.

It needs no model. Four characters count as a token.
"""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import report
from tests.bot.test_prompt_cache import DIGEST_TOKENS, MODELS, debate, share_of_uncached
from tests.conftest import set_table
from tests.support.standins.model import ScriptedModel
from tests.support.tables.terminal import TerminalTable

# Of the price of input, on both providers' default models.
_OUTPUT_PRICE = 5


async def _played(name: str, turns: int, tokens: int, **variables: str) -> list:
    with TemporaryDirectory() as folder:
        async with ScriptedModel().serving() as model, set_table(TerminalTable, model, Path(folder)) as table:
            return await debate(table, name, turns, tokens, **variables)


async def main() -> None:
    for turns, tokens in ((30, 60), (30, 100), (30, 250), (30, 350), (1000, 250)):
        played = {name: await _played(name, turns, tokens) for name in MODELS}
        shares = (f"{name} {share_of_uncached(requests):.2f}" for name, requests in played.items())
        report(f"{turns:,} turns of {tokens} tokens, against no caching", " | ".join(shares))
    requests = played[MODELS[0]]
    sent = sum(request.counts.sent for request in requests)
    whole = sum(requests[0].counts.sent + turn * tokens for turn in range(turns))
    report(
        "Tokens in that last debate, digests included",
        f"{sent:,}, against {whole:,} for the whole history each turn",
    )
    for context in (8000, 12_000, 16_000, 24_000, 32_000):
        costs = []
        for turns in (30, 300):
            requests = await _played(MODELS[0], turns, 250, GREENROOM_CONTEXT_TOKENS=str(context))
            written = sum(DIGEST_TOKENS if "note-taker" in each.text else 250 for each in requests)
            cost = (sum(each.counts.cost for each in requests) + _OUTPUT_PRICE * written) / turns
            costs.append(f"{turns} turns: {cost:,.0f} a turn, input at {share_of_uncached(requests):.2f}")
        report(f"A context of {context:,}, in the price of input tokens", " | ".join(costs))


if __name__ == "__main__":
    asyncio.run(main())
