"""The operator's log."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler


def log_to_stderr(*, timestamps: bool = False) -> None:
    layout = "%(asctime)s %(levelname)s %(name)s: %(message)s" if timestamps else "%(message)s"
    # Libraries stay at warnings: below that, discord.py logs webhook tokens.
    logging.basicConfig(level=logging.WARNING, format=layout, force=True)
    logging.getLogger("bot").setLevel(logging.INFO)


@contextmanager
def held_logs() -> Iterator[None]:
    """Keep the log off a full-screen interface, and print it afterwards."""
    root, held = logging.getLogger(), BufferingHandler(capacity=1000)
    handlers, root.handlers = root.handlers, [held]
    try:
        yield
    finally:
        root.handlers = handlers
        for record in held.buffer:
            root.handle(record)
