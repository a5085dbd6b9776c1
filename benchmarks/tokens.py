"""What a debate's input costs, by each provider's own rule for its cache: `python -m benchmarks.tokens`.

It needs no model. Four characters count as a token.
"""

import asyncio
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import report
from tests.bot.test_prompt_cache import MODELS, debate, share_of_uncached
from tests.conftest import set_table
from tests.support.standins.model import ScriptedModel
from tests.support.tables.terminal import TerminalTable


async def _played(name: str, turns: int, tokens: int) -> list:
    with TemporaryDirectory() as folder:
        async with ScriptedModel().serving() as model, set_table(TerminalTable, model, Path(folder)) as table:
            return await debate(table, name, turns, tokens)


async def main() -> None:
    for turns, tokens in ((30, 60), (30, 100), (30, 150), (30, 250), (1000, 100)):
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


if __name__ == "__main__":
    asyncio.run(main())
