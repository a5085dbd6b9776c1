"""The one function through which every model call goes: it holds a budget, and records the cost."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from bot.models import prices
from bot.models.budgets import Account, Budgets
from bot.models.catalog import Model
from bot.models.protocol import Completion, ModelError, OutOfRoom, Usage
from bot.models.provider_errors import broken_off
from bot.models.request import THINKING_TOKENS, Adaptations, Request, Task
from bot.models.retries import Tries
from bot.models.trace import Trace
from personas.llm.prompt import Prompt
from personas.llm.wrappers import has_unopened_thought, reads_like_reasoning, unwrapped
from personas.text import tokens
from storage.records import CallRecord

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Meter:
    """The gateway for model calls, which budgets and records each try."""

    budgets: Budgets
    trace: Trace | None = None

    async def complete(
        self,
        account: Account,
        model: Model,
        build: Callable[[int], Prompt],
        task: Task,
        deadline: float,
        watcher: Callable[[str], None] | None = None,
    ) -> Completion:
        """Call the model with `build(room)`, a prompt of at most `room` tokens, by a time on the loop's clock."""
        tries = Tries(model, build, task, deadline)
        try:
            async with asyncio.timeout_at(deadline):
                while True:
                    request = tries.next_request()
                    try:
                        completion = await self._call(account, model, request, Completion(watcher))
                        break
                    except ModelError as error:
                        log.warning("%s failed: %s", model.name, error.detail or error)
                        if not await tries.prepare_for_another(error, request):
                            raise
        except TimeoutError:
            log.warning("%s missed its deadline", model.name)
            seconds = model.seconds_for(task)
            raise ModelError(f"The model {model.name} didn't answer within {seconds:g} seconds.") from None
        completion.saw_pictures = bool(request.prompt.pictures)
        if tries.on_trial:
            model.adaptations |= tries.on_trial
        return completion

    async def _call(self, account: Account, model: Model, request: Request, into: Completion) -> Completion:
        size, charged = request.prompt.size(), True
        async with self.budgets.reserving(account, _most(model, request, size)) as bill:
            began = time.monotonic()
            try:
                await model.backend.stream(request, into)
            except ModelError:
                charged = into.is_charged
                raise
            finally:
                bill.call = _record(account, model, request, size, into) if charged else None
                if self.trace and bill.call:
                    self.trace.add(bill.call, request.prompt, into, time.monotonic() - began)
        if into.finish is None:
            raise broken_off(model.provider, model.id)
        if model.profile.may_think:
            _make_room_for_thinking(model, request, into)
        return into


def _make_room_for_thinking(model: Model, request: Request, completion: Completion) -> None:
    """A model that was seen to think gets room for it from now on, and one that ran out gets another try."""
    text = completion.text
    hides_tag = has_unopened_thought(text)
    if (hides_tag or completion.has_reasoned) and not request.thinking_tokens:
        model.adaptations |= Adaptations(thinking_tokens=THINKING_TOKENS["off"])
    if completion.finish != "length":
        model.hides_opening_tag = hides_tag
        return
    reply = unwrapped(text)
    is_untagged = reply == text.strip() and not completion.has_reasoned
    if not reply or (is_untagged and (model.hides_opening_tag or reads_like_reasoning(reply))):
        told = f"The model {model.name} used up its reply's cap on thinking. Try `/scene set thinking:off`, or another."
        raise OutOfRoom(told, f"its thinking passed {request.cap} tokens")


def _most(model: Model, request: Request, size: int) -> float | None:
    if model.provider.is_free:
        return None
    # At worst the reply runs to its cap, and the whole prompt is written to the cache.
    dollars = prices.dollars(model.provider, model.id, Usage(size, request.cap, cache_write_tokens=size))
    return prices.against_budgets(dollars, size + request.cap)


def _record(
    account: Account, model: Model, request: Request, size: int, completion: Completion
) -> CallRecord:
    usage = completion.usage or Usage(size, 0)
    if estimated := not usage.output_tokens:
        # Thinking is billed although it may never be shown, so it counts as all that the model may think.
        usage = replace(usage, output_tokens=tokens(completion.text) + request.thinking_tokens)
    return CallRecord(
        at=time.time(),
        model=model.name,
        estimated=estimated,
        dollars=prices.dollars(model.provider, model.id, usage),
        community=account.community,
        scene=account.scene,
        purpose=account.purpose,
        **vars(usage),
    )
