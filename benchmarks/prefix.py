"""How much of each turn's prompt a real server finds in its cache.

python -m benchmarks.prefix PORT needs `llama-server --parallel 2` on this machine. It is sent the prompts of a
scripted debate, whose window is small enough to move within 40 turns.
"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import aiohttp

from tests.support.standins.model import ScriptedModel
from tests.support.tables.terminal import TerminalTable


async def main(port: int) -> None:
    with TemporaryDirectory() as folder:
        async with (
            ScriptedModel().serving() as model,
            TerminalTable(model, Path(folder)).standing_in() as table,
        ):
            await table.boot(GREENROOM_CONTEXT_TOKENS="1500")
            thread = await table.play("/debate Should cities ban cars? rounds:20")
            await table.shut_down()

    slots = list(dict.fromkeys(thread.speakers))
    sent = cached = 0
    async with aiohttp.ClientSession(raise_for_status=True) as session:
        for request in (request for request in model.requests if request.speaker in slots):
            messages = [{"role": role, "content": text} for role, text in request.messages]
            body = {"messages": messages, "max_tokens": 1, "id_slot": slots.index(request.speaker)}
            async with session.post(f"http://127.0.0.1:{port}/v1/chat/completions", json=body) as response:
                usage = (await response.json())["usage"]
            whole, found = usage["prompt_tokens"], usage["prompt_tokens_details"]["cached_tokens"]
            sent, cached = sent + whole, cached + found
            print(f"{request.speaker}: {found} of {whole}", flush=True)
    print(f"{cached:,} of {sent:,} tokens were cached ({cached / sent:.0%})")


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))
