"""The operator's log. It holds nobody's words, and no key, token or address that works as one."""

import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from logging.handlers import BufferingHandler

# Tasks inherit it, so whatever is logged on a scene's behalf names the scene.
current_scene: ContextVar[str | None] = ContextVar("scene", default=None)

# Secrets that platforms hand us while we run.
_GRANTED = (
    r"(?:webhooks|interactions)/\d+/[\w.-]+",
    r"hooks\.slack\.com/[^\s'\"]+",
    r"\bticket=[\w-]+",
    r"\bx(?:ox[a-z]|app)-[\w-]+",
)
# A shorter one would blank out ordinary words, and protects nothing.
_SHORTEST_SECRET = 6


class Redacting(logging.Formatter):
    """A log formatter that hides secrets."""

    def __init__(self, secrets: Iterable[str], *, structured: bool) -> None:
        super().__init__()
        known = sorted(
            (secret for secret in secrets if len(secret) >= _SHORTEST_SECRET), key=len, reverse=True
        )
        self._secret = re.compile("|".join([*map(re.escape, known), *_GRANTED]))
        self._structured = structured

    def format(self, record: logging.LogRecord) -> str:
        if not self._structured:
            return self._hide(super().format(record))
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "source": record.name,
            "scene": current_scene.get(),
            "message": self._hide(record.getMessage()),
            "traceback": record.exc_info and self._hide(self.formatException(record.exc_info)),
        }
        return json.dumps({name: value for name, value in fields.items() if value}, ensure_ascii=False)

    def _hide(self, text: str) -> str:
        return self._secret.sub("[hidden]", text)


def log_to_stderr(secrets: Iterable[str] = (), *, structured: bool = False) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Redacting(secrets, structured=structured))
    # Libraries stay at warnings: below that, they log whole messages.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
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


@contextmanager
def noticing_bugs() -> Iterator[list[logging.LogRecord]]:
    """The bot survives its own bugs, and logs each with its traceback. This collects those records."""
    noticed = BufferingHandler(capacity=sys.maxsize)
    noticed.addFilter(lambda record: record.levelno >= logging.ERROR and bool(record.exc_info))
    logging.getLogger().addHandler(noticed)
    try:
        yield noticed.buffer
    finally:
        logging.getLogger().removeHandler(noticed)
