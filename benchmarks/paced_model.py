"""A mock model in a process of its own. Its address holds its pace: /FIRST_MS/CHUNK_MS/v1."""

import asyncio
import json
import re
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import accumulate
from random import Random

import aiohttp
import uvloop
from aiohttp import web

from tests.support.standins.model import Request, ScriptedModel
from tests.support.standins.serving import served

CHUNKS = 60
_MARK = re.compile(rb"mark\d+")
_random = Random(1)
_VOCABULARY = ["".join(_random.choices("aeioubdklmnprst", k=_random.randint(2, 7))) for _ in range(5000)]
_ZIPF = list(accumulate(1 / rank for rank in range(10, 5010)))
_CHUNK = (
    'data: {"id":"chatcmpl-0123456789","object":"chat.completion.chunk","created":1800000000,"model":"gpt-6-luna",'
    '"choices":[%s]%s}\n\n'
)


def words(count: int = CHUNKS) -> list[str]:
    return _random.choices(_VOCABULARY, cum_weights=_ZIPF, k=count)


@dataclass
class PacedModel:
    address: str

    def url(self, first_ms: int = 0, chunk_ms: int = 0) -> str:
        return f"http://{self.address}/{first_ms}/{chunk_ms}/v1"

    async def arrivals(self) -> dict[str, float]:
        """When each word like "mark7" was first in a request, since this was last asked."""
        async with aiohttp.ClientSession() as session:
            return await (await session.get(f"http://{self.address}/arrivals")).json()


@asynccontextmanager
async def paced_model() -> AsyncIterator[PacedModel]:
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", __name__, stdout=asyncio.subprocess.PIPE
    )
    try:
        yield PacedModel((await process.stdout.readline()).decode().strip())
    finally:
        process.kill()
        await process.wait()


def _chunk(delta: dict[str, str], finish: str | None = None) -> bytes:
    return (_CHUNK % (json.dumps({"index": 0, "delta": delta, "finish_reason": finish}), "")).encode()


async def _serve() -> None:
    arrived: dict[str, float] = {}
    improviser = ScriptedModel()

    async def arrivals(_request: web.Request) -> web.Response:
        response = web.json_response(arrived)
        arrived.clear()
        return response

    async def complete(request: web.Request) -> web.StreamResponse:
        body, began = await request.read(), time.time()
        for mark in _MARK.findall(body):
            arrived.setdefault(mark.decode(), began)
        first, gap = (int(request.match_info[name]) / 1000 for name in ("first", "gap"))
        pieces = [f" {word}" for word in words()]
        pieces[-1] += "."
        if b'"json_schema"' in body:
            text = json.dumps(improviser.improvise(Request(json.loads(body), {})))
            pieces = [text[len(text) * n // CHUNKS : len(text) * (n + 1) // CHUNKS] for n in range(CHUNKS)]
        usage = {
            "prompt_tokens": len(body) // 4,
            "completion_tokens": CHUNKS,
            "total_tokens": len(body) // 4 + CHUNKS,
        }
        chunks = [
            _chunk({"role": "assistant", "content": pieces[0]}),
            *(_chunk({"content": p}) for p in pieces[1:]),
        ]
        chunks[-1] += (
            _chunk({}, "stop")
            + (_CHUNK % ("", f',"usage":{json.dumps(usage)}') + "data: [DONE]\n\n").encode()
        )
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        # The client may have discarded this draft.
        with suppress(ConnectionError):
            await response.prepare(request)
            for number, chunk in enumerate(chunks if gap else [b"".join(chunks)]):
                if (wait := began + first + number * gap - time.time()) > 0:
                    await asyncio.sleep(wait)
                await response.write(chunk)
        return response

    async with served(
        web.post("/{first}/{gap}/v1/chat/completions", complete), web.get("/arrivals", arrivals)
    ) as address:
        print(address, flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(_serve())
