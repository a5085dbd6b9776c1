"""The openai SDK on its aiohttp transport, with the whole history each turn. It stores nothing."""

import asyncio
from pathlib import Path

from openai import AsyncOpenAI, DefaultAioHttpClient

from benchmarks.contenders import CAST, MODEL, TOPIC, brief


def client(url: str) -> AsyncOpenAI:
    return AsyncOpenAI(base_url=url, api_key="key", http_client=DefaultAioHttpClient())


async def ask(openai: AsyncOpenAI, system: str, history: list[str]) -> str:
    messages = [
        {"role": "system", "content": system},
        *({"role": "user", "content": line} for line in history),
    ]
    chunks = await openai.chat.completions.create(model=MODEL, messages=messages, stream=True)
    return "".join([choice.delta.content or "" async for chunk in chunks for choice in chunk.choices])


async def converse(url: str, folder: Path, scenes: int, turns: int) -> None:
    async def debate() -> None:
        history = [TOPIC]
        for turn in range(turns):
            history.append(await ask(openai, brief(CAST[turn % len(CAST)]), history))

    async with client(url) as openai:
        await asyncio.gather(*(debate() for _ in range(scenes)))
