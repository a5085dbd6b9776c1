"""LangGraph, tuned and durable: a delta channel, SQLite checkpoints before each next step, the aiohttp transport."""

import asyncio
from pathlib import Path
from typing import Annotated, TypedDict

from langchain_core.messages import AnyMessage, HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import END, START, StateGraph
from openai import DefaultAioHttpClient

from benchmarks.contenders import CAST, MODEL, TOPIC, brief


def _appended(messages: list[AnyMessage], writes: list[list[AnyMessage]]) -> list[AnyMessage]:
    return [*messages, *(message for write in writes for message in write)]


class Debate(TypedDict):
    messages: Annotated[list[AnyMessage], DeltaChannel(_appended)]


async def converse(url: str, folder: Path, scenes: int, turns: int) -> None:
    async with (
        DefaultAioHttpClient() as http,
        AsyncSqliteSaver.from_conn_string(f"{folder}/graph.db") as saver,
    ):
        model = ChatOpenAI(
            model=MODEL,
            base_url=url,
            api_key="key",
            streaming=True,
            http_async_client=http,
            use_responses_api=False,
        )

        async def speak(state: Debate) -> Debate:
            speaker = CAST[len(state["messages"]) % len(CAST)]
            return {"messages": [await model.ainvoke([SystemMessage(brief(speaker)), *state["messages"]])]}

        builder = StateGraph(Debate).add_node(speak).add_edge(START, "speak")
        builder.add_conditional_edges(
            "speak", lambda state: END if len(state["messages"]) > turns else "speak"
        )
        graph = builder.compile(checkpointer=saver)
        ends = await asyncio.gather(
            *(
                graph.ainvoke(
                    {"messages": [HumanMessage(TOPIC)]},
                    {"configurable": {"thread_id": str(scene)}, "recursion_limit": turns + 5},
                    durability="sync",
                )
                for scene in range(scenes)
            )
        )
        assert all(len(end["messages"]) == turns + 1 for end in ends)
