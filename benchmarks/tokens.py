"""Input tokens over a long debate, against resending the whole history.

python -m benchmarks.tokens [TURNS] needs no model. Each word of its scripted turns counts as one token.
"""

import asyncio
import sys
from collections import defaultdict
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from tests.standins.model import Request, ScriptedModel
from tests.tables.terminal import TerminalTable

_TURN_TOKENS, _DIGEST_TOKENS = 100, 500
_READ, _WRITE = 0.1, 1.25


def _prose(random: Random, words: int) -> str:
    # Four characters to the token, as in English.
    return " ".join("".join(random.choices("aeioubdklmnprst", k=3)) for _ in range(words)) + "."


def _bill(prompts: list[tuple[str | None, list[str]]]) -> tuple[int, float]:
    """All tokens, and their price if each speaker's last prompt is cached and all that is new is written."""
    cached: dict[str | None, list[str]] = defaultdict(list)
    sent, price = 0, 0.0
    for speaker, words in prompts:
        pairs = enumerate(zip(cached[speaker], words, strict=False))
        shared = next(
            (index for index, (old, new) in pairs if old != new), min(len(cached[speaker]), len(words))
        )
        sent += len(words)
        price += shared * _READ + (len(words) - shared) * _WRITE
        cached[speaker] = words
    return sent, price


async def main(turns: int = 1000) -> None:
    random = Random(1)

    def respond(request: Request) -> str:
        return _prose(random, _DIGEST_TOKENS if "note-taker" in request.messages[0][1] else _TURN_TOKENS)

    with TemporaryDirectory() as folder:
        async with (
            ScriptedModel().serving() as model,
            TerminalTable(model, Path(folder)).standing_in() as table,
        ):
            model.responder = respond
            await table.boot()
            thread = await table.play("/debate Should cities ban cars? rounds:50")
            while len(thread.story) < turns:
                await thread.press("Host", "Continue")
            await table.shut_down()

    history, whole = model.requests[0].messages[0][1].split(), []
    for message in thread.story:
        whole.append((message.speaker, list(history)))
        history += message.text.split()
    ours, theirs = (
        _bill([(request.speaker, request.text.split()) for request in model.requests]),
        _bill(whole),
    )
    print(f"{len(thread.story)} turns, {len(model.requests) - len(thread.story)} digests")
    print(f"input tokens: {ours[0]:,} against {theirs[0]:,}, {theirs[0] / ours[0]:.1f} times fewer")
    print(f"at cached prices: {ours[1]:,.0f} against {theirs[1]:,.0f}, {theirs[1] / ours[1]:.1f} times less")


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
