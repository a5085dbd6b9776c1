"""How long to wait between tries at something that must succeed in the end."""

import random
from collections.abc import Iterator

FIRST_SECONDS = 0.5
_LONGEST_SECONDS = 60


def backoff() -> Iterator[float]:
    seconds = FIRST_SECONDS
    while True:
        # Spread out, so that scenes that failed together don't all try again together.
        yield seconds * random.uniform(1, 1.5)
        seconds = min(seconds * 2, _LONGEST_SECONDS)
