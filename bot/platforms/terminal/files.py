"""Files that are named by their paths: in an option, or after `/attach`."""

import asyncio
import os
import re
from functools import partial
from pathlib import Path

from bot.chat.platform import Attachment
from personas.refusal import Refusal

USAGE = '/attach PATH… [text:"…"]'
_TEXT = re.compile(r"(?:^|\s)text[:=]\s*(.*)", re.DOTALL)
# A terminal that a file is dragged into quotes its path, or puts a backslash before each space.
_PATH = re.compile(r""""([^"]+)"|'([^']+)'|((?:\\ |\S)+)""")


def file_at(given: str) -> Attachment:
    if not (path := _path(given)):
        raise Refusal(f"There is no file {given}.")
    return Attachment(path.name, path.stat().st_size, partial(asyncio.to_thread, path.read_bytes))


def files_at(given: str) -> tuple[Attachment, ...]:
    """One path, or several with spaces or commas between."""
    if _path(given):
        return (file_at(given),)
    paths = (
        double or single or bare.replace("\\ ", " ").rstrip(",")
        for double, single, bare in _PATH.findall(given)
    )
    return tuple(map(file_at, filter(None, paths)))


def read_attach(typed: str) -> tuple[str, tuple[Attachment, ...]]:
    """The text and the files of what follows `/attach`."""
    paths, text = (
        (typed[: found.start()], found[1].strip()) if (found := _TEXT.search(typed)) else (typed, "")
    )
    if not (files := files_at(paths.strip())):
        raise Refusal(f"`{USAGE}` sends a message with files.")
    return (text[1:-1] if re.fullmatch(r'["“].*["”]', text, re.DOTALL) else text), files


def _path(given: str) -> Path | None:
    # Path's own methods raise for an unknown user, and for a name that is too long.
    path = os.path.expanduser(given)  # noqa: PTH111
    return Path(path) if os.path.isfile(path) else None  # noqa: PTH113
