"""The one function through which every model call goes: it holds a budget, and records the cost."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from bot.models import prices
from bot.models.budgets import Account, Budgets
from bot.models.catalog import Model
from bot.models.protocol import Completion, ModelError, Transient, Usage
from bot.models.providers import quirks_of
from bot.models.retries import Retries
from bot.models.trace import Trace
from personas.llm.prompt import Prompt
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
        deadline: float,
        schema: dict[str, Any] | None = None,
        watcher: Callable[[str], None] | None = None,
    ) -> Completion:
        """Call the model with `build(room)`, a prompt of at most `room` tokens, by a time on the loop's clock."""
        retries = Retries(model, build, deadline)
        try:
            async with asyncio.timeout_at(deadline):
                while True:
                    prompt = build(model.room)
                    try:
                        return await self._call(account, model, prompt, schema, Completion(watcher))
                    except ModelError as error:
                        log.warning("%s failed: %s", model.name, error.detail or error)
                        if not await retries.prepare_for_another(error, prompt):
                            raise
        except TimeoutError:
            log.warning("%s missed its deadline", model.name)
            seconds = model.provider.seconds_per_turn
            raise ModelError(f"The model {model.name} didn't answer within {seconds:g} seconds.") from None

    async def _call(
        self, account: Account, model: Model, prompt: Prompt, schema: dict[str, Any] | None, into: Completion
    ) -> Completion:
        size, charged = prompt.size(), True
        async with self.budgets.reserving(account, _most(model, prompt, size)) as bill:
            began = time.monotonic()
            try:
                await model.backend.stream(model.id, prompt, schema, into)
            except ModelError:
                charged = into.is_charged
                raise
            finally:
                bill.call = _record(account, model, size, into) if charged else None
                if self.trace and bill.call:
                    self.trace.add(bill.call, prompt, into, time.monotonic() - began)
        if into.finish is None:
            raise Transient(f"The replies of {model.name} keep breaking off.", "its stream ended early")
        return into


def _most(model: Model, prompt: Prompt, size: int) -> float | None:
    if model.provider.is_free:
        return None
    # At worst the reply runs to its cap, and the whole prompt is written to the cache.
    output = quirks_of(model.provider, model.id).most_output(prompt.reply_tokens)
    dollars = prices.dollars(model.provider, model.id, Usage(size, output, cache_write_tokens=size))
    return prices.against_budgets(dollars, size + output)


def _record(account: Account, model: Model, size: int, completion: Completion) -> CallRecord:
    usage = completion.usage or Usage(size, 0)
    if estimated := not usage.output_tokens:
        # Thinking is billed although it may never be shown, so it counts as all that the model may think.
        output = quirks_of(model.provider, model.id).most_output(tokens(completion.text))
        usage = replace(usage, output_tokens=output)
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
