"""When a model call that failed is made again: after how long, and with what changed."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from bot.backoff import backoff
from bot.models import adaptations
from bot.models.catalog import Model
from bot.models.protocol import BadRequest, ModelError, OutOfRoom, Overflow, Transient
from bot.models.request import Adaptations, Request, Task
from personas.llm.prompt import Prompt

MOST_RETRIES = 3


@dataclass
class Tries:
    """The tries of one call."""

    model: Model
    # Given the most tokens that the prompt may have.
    build: Callable[[int], Prompt]
    task: Task
    # On the event loop's clock.
    deadline: float
    # They are remembered for the model only once a try with them has worked.
    on_trial: Adaptations | None = None
    _waits: Iterator[float] = field(default_factory=lambda: islice(backoff(), MOST_RETRIES))
    _began: float = 0
    _has_stalled: bool = False
    _drops_pictures: bool = False

    def next_request(self) -> Request:
        model, self._began = self.model, asyncio.get_running_loop().time()
        found = model.adaptations | self.on_trial if self.on_trial else model.adaptations
        # After one stall the model gets all the time that is left, since it may only be slow.
        is_patient = self._has_stalled or self.task.thinking == "high"
        patience = None if is_patient else model.provider.seconds_per_turn / 3
        prompt = self.build(model.room).without_pictures() if self._drops_pictures else self.build(model.room)
        return Request.of(model.provider, model.id, prompt, self.task, found, patience)

    async def prepare_for_another(self, error: ModelError, request: Request) -> bool:
        """Adapt, shrink or wait, whichever the error calls for. False if another try would be no use."""
        match error:
            case BadRequest() if "pictures" in request.parts and not adaptations.for_refusal(
                request, error.detail
            ):
                # It may dislike only this picture, so that isn't remembered.
                self._drops_pictures = True
                return True
            case BadRequest():
                # The known providers say what they dislike.
                guess = None if self.model.provider.price_list else adaptations.without_schema(request)
                return self._adapt(adaptations.for_refusal(request, error.detail) or guess)
            case OutOfRoom():
                return self._adapt(adaptations.with_more_thinking(request))
            case Overflow():
                # Most servers count the cap against the window. Whichever is larger gives way first.
                is_the_cap = request.thinking_tokens and request.cap > request.prompt.size()
                return (not is_the_cap and self._shrink(request.prompt)) or self._adapt(
                    adaptations.with_lower_cap(request)
                )
            case Transient():
                silence = asyncio.get_running_loop().time() - self._began
                self._has_stalled |= request.patience is not None and silence >= request.patience
                return await self._wait(error.retry_after)
        return False

    def _adapt(self, change: Adaptations | None) -> bool:
        if change:
            self.on_trial = self.on_trial | change if self.on_trial else change
        return change is not None

    def _shrink(self, prompt: Prompt) -> bool:
        size = prompt.size()
        return self.model.shrink_below(size) and self.build(self.model.room).size() < size

    async def _wait(self, at_least: float) -> bool:
        if (wait := next(self._waits, None)) is None:
            return False
        wait = max(wait, at_least)
        if asyncio.get_running_loop().time() + wait >= self.deadline:
            return False
        await asyncio.sleep(wait)
        return True
