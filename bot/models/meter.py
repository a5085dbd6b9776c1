"""The one function through which every model call goes: a budget, a deadline, retries, and a record of the cost."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any

from bot.backoff import backoff
from bot.models import prices
from bot.models.budgets import UNKNOWN_PRICE, Bill, Budgets, Limits
from bot.models.catalog import Model
from bot.models.protocol import Completion, ModelError, Overflow, Transient, Usage
from bot.models.providers import quirks_of
from personas.prompt import Prompt
from personas.text import tokens
from storage.accounts import Accounts
from storage.records import CallRecord

log = logging.getLogger(__name__)

_RETRIES = 3


@dataclass(frozen=True)
class Account:
    """Whom a call is charged to, and what it was for."""

    community: str
    scene: str
    purpose: str


class Meter:
    def __init__(self, accounts: Accounts, limits: Limits) -> None:
        self._accounts = accounts
        self.budgets = Budgets(accounts, limits)

    async def complete(
        self,
        account: Account,
        model: Model,
        build: Callable[[int], Prompt],
        schema: dict[str, Any] | None = None,
        watcher: Callable[[str], None] | None = None,
    ) -> Completion:
        """Call the model with `build(room)`, a prompt of at most `room` tokens."""
        seconds = model.provider.seconds_per_call
        deadline = asyncio.get_running_loop().time() + seconds
        waits = islice(backoff(), _RETRIES)
        try:
            async with asyncio.timeout_at(deadline):
                while True:
                    prompt = build(model.room)
                    try:
                        return await self._call(account, model, prompt, schema, Completion(watcher))
                    except ModelError as error:
                        if not (
                            _shrank(error, model, prompt, build) or await _waited(error, waits, deadline)
                        ):
                            log.warning("%s failed: %s", model.name, error.detail or error)
                            raise
        except TimeoutError:
            raise ModelError(f"The model {model.name} didn't answer within {seconds:.0f} seconds.") from None

    async def _call(
        self, account: Account, model: Model, prompt: Prompt, schema: dict[str, Any] | None, into: Completion
    ) -> Completion:
        charged = True
        async with self._reserving(account, model, prompt) as bill:
            try:
                await model.backend.stream(model.id, prompt, schema, into)
            except ModelError:
                charged = bool(into.pieces or into.usage)
                raise
            finally:
                if charged:
                    bill.dollars = self._record(account, model, prompt, into)
        return into

    def _reserving(self, account: Account, model: Model, prompt: Prompt) -> AbstractAsyncContextManager[Bill]:
        if model.provider.is_free:
            return nullcontext(Bill())
        # At worst the reply runs to its cap, and the whole prompt is written to the cache.
        size, output = prompt.size(), quirks_of(model.provider, model.id).most_output(prompt.reply_tokens)
        worst = Usage(size, output, cache_write_tokens=size)
        most = _counted(prices.dollars(model.provider, model.id, worst), worst)
        return self.budgets.reserving(account.community, account.scene, most)

    def _record(self, account: Account, model: Model, prompt: Prompt, completion: Completion) -> float:
        """Returns what it counts as against a budget."""
        usage = completion.usage or Usage(prompt.size(), 0)
        if estimated := not usage.output_tokens:
            usage = replace(usage, output_tokens=tokens(completion.text))
        call = CallRecord(
            at=time.time(),
            model=model.name,
            estimated=estimated,
            dollars=prices.dollars(model.provider, model.id, usage),
            **asdict(account),
            **asdict(usage),
        )
        # Not awaited, so that it can share a commit with the turn that it paid for.
        self._accounts.add_call(call).add_done_callback(_log_failure)
        return _counted(call.dollars, usage)


def _counted(dollars: float | None, usage: Usage) -> float:
    return (usage.input_tokens + usage.output_tokens) * UNKNOWN_PRICE if dollars is None else dollars


def _shrank(error: ModelError, model: Model, prompt: Prompt, build: Callable[[int], Prompt]) -> bool:
    size = prompt.size()
    return isinstance(error, Overflow) and model.shrink_below(size) and build(model.room).size() < size


async def _waited(error: ModelError, waits: Iterator[float], deadline: float) -> bool:
    if not isinstance(error, Transient) or (wait := next(waits, None)) is None:
        return False
    wait = max(wait, error.retry_after)
    if asyncio.get_running_loop().time() + wait >= deadline:
        return False
    await asyncio.sleep(wait)
    return True


def _log_failure(written: asyncio.Future[None]) -> None:
    if not written.cancelled() and (error := written.exception()):
        log.error("A model call went unrecorded: %s", error)
