"""Fetching the files that people post, and having each read in a process of its own."""

import asyncio
import mimetypes
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple
from weakref import WeakValueDictionary

from pydantic_core import from_json

from bot.backoff import retrying
from bot.chat.platform import Attachment, Rejected, Unreachable, Unsure
from bot.documents.limits import LARGEST_FILE, MOST_FILES, MOST_SECONDS
from bot.documents.worker import DAMAGED, UNKNOWN_KIND, Result
from personas.actions.attachments import Outcome, within_limits
from personas.documents.document import Document
from personas.log.events import DocumentAttached, Person, PictureAttached
from personas.refusal import Refusal

_AT_ONCE, _AT_ONCE_FOR_ONE = 6, 3
_TRIES = 4
# TypeScript has the suffix of a kind of video.
_TYPESCRIPT = (".ts", ".mts")


class PostedFile(NamedTuple):
    """A file, and who gave it."""

    attachment: Attachment
    person: Person
    # The id of the message that it came with, if it came with one.
    message: str | None = None


async def fetched(attachment: Attachment) -> bytes:
    """A refusal starts with "it"."""
    if attachment.size > LARGEST_FILE:
        raise Refusal(f"it is larger than {LARGEST_FILE // 1_000_000} MB")
    try:
        return await retrying(attachment.fetch, Unsure, doing="Downloading a file", tries=_TRIES)
    except OSError as error:
        raise Refusal(f"it can't be opened ({error.strerror})") from None
    except (Unreachable, Rejected, Unsure) as reason:
        raise Refusal(f"it can't be downloaded. {str(reason).rstrip('.')}") from None


@dataclass(frozen=True)
class FileReader:
    """The service that reads files: a few at once, and never so many for one person that others wait."""

    _slots: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(_AT_ONCE))
    # Its own, so that waiting for a slow file holds no thread that a scene needs.
    _threads: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(_AT_ONCE))
    _own_slots: WeakValueDictionary[str, asyncio.Semaphore] = field(default_factory=WeakValueDictionary)

    async def read(
        self, files: Sequence[PostedFile], asker: Person, held: Sequence[Document] = ()
    ) -> list[Outcome]:
        """One for each file. `held` are the documents that the scene has already."""
        if not files:
            return []
        past_limit = f"I read only the last {MOST_FILES} files"
        outcomes = [Outcome(file.attachment.name, problem=past_limit) for file in files[:-MOST_FILES]]
        async with self._own_slots.setdefault(asker.id, asyncio.Semaphore(_AT_ONCE_FOR_ONE)):
            deadline = asyncio.get_running_loop().time() + MOST_SECONDS
            outcomes += [await self._outcome(file, deadline) for file in files[-MOST_FILES:]]
        return within_limits(outcomes, held)

    async def _outcome(self, file: PostedFile, deadline: float) -> Outcome:
        name = file.attachment.name
        try:
            async with asyncio.timeout_at(deadline):
                result = await self._result(file.attachment)
        except TimeoutError:
            result = Result(problem=f"I ran out of time, after {MOST_SECONDS} seconds")
        except Refusal as refusal:
            result = Result(problem=str(refusal))
        if result.problem:
            return Outcome(name, problem=result.problem)
        kind = PictureAttached if result.is_picture else DocumentAttached
        return Outcome(
            name, kind.of(file.person, name, result.text, file.attachment.size), result.pages, result.left_out
        )

    async def _result(self, attachment: Attachment) -> Result:
        suffix = PurePath(attachment.name).suffix.lower()
        if mimetypes.types_map.get(suffix, "").startswith(("audio/", "video/")) and suffix not in _TYPESCRIPT:
            raise Refusal(UNKNOWN_KIND)
        content = await fetched(attachment)
        async with self._slots:
            worker = _start_worker(suffix)
            try:
                loop = asyncio.get_running_loop()
                output, _ = await loop.run_in_executor(self._threads, worker.communicate, content)
            finally:
                worker.kill()
        return Result(problem=DAMAGED) if worker.returncode else Result(*from_json(output))


def _start_worker(suffix: str) -> subprocess.Popen[bytes]:
    """asyncio's own subprocesses don't run on the event loop that PostgreSQL needs on Windows."""
    # A reader's error can quote the file, and the operator's log holds nobody's words.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "bot.documents.worker", suffix],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])},
    )
