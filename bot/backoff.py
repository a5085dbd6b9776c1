"""Trying again after a passing fault, with waits that grow."""

import logging
import random
from collections.abc import Iterator
from itertools import count

from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, stop_after_attempt, stop_never

log = logging.getLogger(__name__)

FIRST_SECONDS = 0.5
_LONGEST_SECONDS = 60


def retrying(
    *faults: type[Exception], doing: str, tries: int | None = None, longest: float = _LONGEST_SECONDS
) -> AsyncRetrying:
    """Call it with a coroutine function and its arguments. After the last try, the fault is raised."""

    def warn(state: RetryCallState) -> None:
        log.warning(
            "%s failed, and will be tried again: %s", doing, state.outcome and state.outcome.exception()
        )

    return AsyncRetrying(
        retry=retry_if_exception_type(faults),
        stop=stop_after_attempt(tries) if tries else stop_never,
        wait=lambda state: _seconds(state.attempt_number, longest),
        before_sleep=warn,
        reraise=True,
    )


def backoff() -> Iterator[float]:
    """The same waits, for a loop that does more than repeat one call."""
    return (_seconds(failures, _LONGEST_SECONDS) for failures in count(1))


def _seconds(failures: int, longest: float) -> float:
    # Spread out, so that scenes that failed together don't all try again together.
    return min(FIRST_SECONDS * 2.0 ** min(failures - 1, 20), longest) * random.uniform(1, 1.5)
