"""AutoGen's round-robin chat, on the aiohttp transport. It stores nothing."""

import asyncio
from pathlib import Path

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient
from openai import DefaultAioHttpClient

from benchmarks.contenders import CAST, MODEL, TOPIC, brief

_ABILITIES = dict.fromkeys(("vision", "function_calling", "json_output", "structured_output"), False)


async def converse(url: str, folder: Path, scenes: int, turns: int) -> None:
    async with DefaultAioHttpClient() as http:
        client = OpenAIChatCompletionClient(
            model=MODEL,
            base_url=url,
            api_key="key",
            http_client=http,
            model_info={**_ABILITIES, "family": "unknown"},
        )

        async def debate() -> None:
            cast = [
                AssistantAgent(name, client, system_message=brief(name), model_client_stream=True)
                for name in CAST
            ]
            result = await RoundRobinGroupChat(cast, max_turns=turns).run(task=TOPIC)
            assert len(result.messages) == turns + 1

        await asyncio.gather(*(debate() for _ in range(scenes)))
