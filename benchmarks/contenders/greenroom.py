"""The whole product but the chat platform: prompts, guards, digests, budgets, metering, the log and the outbox."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.contenders import CAST, MODEL, TOPIC
from bot.app.wiring import assemble
from bot.chat.platform import Envelope, Invocation, Message, Place, Platform
from bot.inbox.core import Core
from bot.settings import Settings
from personas.log.events import Person

HOST = Person(id="1", name="Host")
CHANNEL = Place("bench", "community", "channel")


def variables(url: str, folder: Path, pace: float = 0) -> dict[str, str]:
    """A billed model, with limits too high to reach."""
    limits = ("SCENE_BUDGET", "COMMUNITY_BUDGET", "DAILY_BUDGET", "SCENES_PER_PERSON", "SCENES_PER_COMMUNITY")
    return {
        "GREENROOM_MODELS": f"openai:{MODEL}",
        "OPENAI_API_KEY": "key",
        "OPENAI_BASE_URL": url,
        "GREENROOM_DATABASE_URL": f"sqlite:///{folder}/greenroom.db",
        "GREENROOM_PACE": str(pace),
        **{f"GREENROOM_{name}": "100000" for name in (*limits, "COMMANDS_PER_MINUTE")},
    }


class Nowhere(Platform):
    """Confirms every post at once, and notes the time and the CPU used at each persona's."""

    name, capacity, listening_since = "bench", 2000, 0

    def __init__(self, *, noting: bool) -> None:
        self.turns, self.noting, self.noted = 0, noting, []

    async def open_thread(
        self, place: Place, title: str, envelope: Envelope, sent_after: float | None
    ) -> str:
        return envelope.scene

    async def send(self, place: Place, envelope: Envelope) -> str:
        if envelope.post.kind == "speech":
            self.turns += 1
            if self.noting:
                self.noted.append((time.time(), time.process_time()))
        # As long as a Discord id.
        return str(time.time_ns())

    async def edit(self, place: Place, message: str, envelope: Envelope) -> None: ...

    async def remove(self, place: Place, message: str) -> None: ...

    async def find(self, place: Place, envelope: Envelope, after: str | None) -> None: ...

    async def read(self, place: Place, since: float) -> list[Message]:
        return []


@dataclass
class Stage:
    core: Core
    platform: Nowhere

    async def command(self, name: str, scene: str | None = None, **given: object) -> str | None:
        reply = await self.core.command(Invocation(CHANNEL, HOST, name, given, scene=scene))
        assert not (reply and reply.refused), reply
        return reply and reply.started

    async def debate(self, rounds: int, cast: str = ",".join(CAST)) -> str:
        return await self.command("debate", topic=TOPIC, cast=cast, rounds=rounds)

    async def at_rest(self, scene: str) -> None:
        await self.core.scheduler.at_rest(scene)


@asynccontextmanager
async def stage(url: str, folder: Path, pace: float = 0, *, noting: bool = True) -> AsyncIterator[Stage]:
    platform = Nowhere(noting=noting)
    async with assemble(Settings.of(variables(url, folder, pace)), [platform]) as core:
        yield Stage(core, platform)


async def converse(url: str, folder: Path, scenes: int, turns: int) -> None:
    async with stage(url, folder, noting=False) as bench:
        for scene in await asyncio.gather(*(bench.debate(turns // len(CAST)) for _ in range(scenes))):
            await bench.at_rest(scene)
        assert bench.platform.turns == scenes * turns
