"""Trying again after a passing fault, with waits that grow."""

import logging
import random
from collections.abc import Awaitable, Callable, Iterator
from itertools import count
from typing import Any, TypeVar

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt, stop_never

log = logging.getLogger(__name__)

T = TypeVar("T")

FIRST_SECONDS = 0.5
_LONGEST_SECONDS = 60


async def retrying(
    work: Callable[[], Awaitable[T]],
    *faults: type[Exception],
    doing: str,
    unless: tuple[type[Exception], ...] = (),
    tries: int | None = None,
    longest: float = _LONGEST_SECONDS,
    describe: Callable[[Any], object] = str,
) -> T:
    """Do the work again after each of these faults. After the last try, the fault is raised."""

    def warn(state: RetryCallState) -> None:
        log.warning(
            "%s failed, and will be tried again: %s",
            doing,
            describe(state.outcome and state.outcome.exception()),
        )

    # tenacity awaits only a function that is declared async, which a lambda is not.
    async def attempt() -> T:
        return await work()

    return await AsyncRetrying(
        retry=retry_if_exception(lambda error: isinstance(error, faults) and not isinstance(error, unless)),
        stop=stop_after_attempt(tries) if tries else stop_never,
        wait=lambda state: _seconds(state.attempt_number, longest),
        before_sleep=warn,
        reraise=True,
    )(attempt)


def backoff() -> Iterator[float]:
    """The same waits, for a loop that does more than repeat one call."""
    return (_seconds(failures, _LONGEST_SECONDS) for failures in count(1))


def _seconds(failures: int, longest: float) -> float:
    # Spread out, so that scenes that failed together don't all try again together.
    return min(FIRST_SECONDS * 2.0 ** min(failures - 1, 20), longest) * random.uniform(1, 1.5)
