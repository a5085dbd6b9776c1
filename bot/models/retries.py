"""When a model call that failed is made again, and after how long."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from bot.backoff import backoff
from bot.models.catalog import Model
from bot.models.protocol import ModelError, Overflow, Transient
from personas.llm.prompt import Prompt

MOST_RETRIES = 3


@dataclass(frozen=True)
class Retries:
    """The tries that are left for one call."""

    model: Model
    # Given the most tokens that the prompt may have.
    build: Callable[[int], Prompt]
    # On the event loop's clock.
    deadline: float
    _waits: Iterator[float] = field(default_factory=lambda: islice(backoff(), MOST_RETRIES))

    async def prepare_for_another(self, error: ModelError, prompt: Prompt) -> bool:
        """Shrink the room or wait, whichever the error calls for. False if another try would be no use."""
        match error:
            case Overflow():
                size = prompt.size()
                return self.model.shrink_below(size) and self.build(self.model.room).size() < size
            case Transient():
                return await self._wait(error.retry_after)
        return False

    async def _wait(self, at_least: float) -> bool:
        if (wait := next(self._waits, None)) is None:
            return False
        wait = max(wait, at_least)
        if asyncio.get_running_loop().time() + wait >= self.deadline:
            return False
        await asyncio.sleep(wait)
        return True
