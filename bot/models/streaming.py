"""A hosted model's call: one JSON request, answered by a stream of server-sent events.

The providers' SDKs are slow to import, and their work on each chunk was most of a turn's CPU.
So they are only a reference: a test compares our requests with theirs.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, ClassVar

import aiohttp
from pydantic_core import from_json, to_json
from yarl import URL

from bot.models.failures import failure, unreachable
from bot.models.protocol import Completion
from bot.models.providers import Provider
from bot.network import Connector
from personas.prompt import Prompt

# Far more than any reply's events. Past it, reading stops and the turn's deadline ends the call.
_BUFFER_BYTES = 8_000_000


class StreamingBackend(ABC):
    path: ClassVar[str]
    headers: ClassVar[Mapping[str, str]] = {}

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self._url = URL(provider.base_url.rstrip("/") + self.path)
        key = {"Authorization": f"Bearer {provider.key}"} if provider.key else {}
        # Not the session's defaults, which aiohttp would also send to a proxy.
        self._headers = {**self.headers, **key, "Content-Type": "application/json", "User-Agent": "greenroom"}
        self._session = aiohttp.ClientSession(
            connector=Connector(keepalive_timeout=60),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(sock_connect=10),
            read_bufsize=_BUFFER_BYTES,
        )

    @abstractmethod
    def body(self, model: str, prompt: Prompt, schema: dict[str, Any] | None) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, model: str, event: dict[str, Any], into: Completion) -> None: ...

    async def close(self) -> None:
        await self._session.close()

    async def stream(
        self, model: str, prompt: Prompt, schema: dict[str, Any] | None, into: Completion
    ) -> None:
        body = to_json(self.body(model, prompt, schema))
        try:
            async with self._session.post(self._url, data=body, headers=self._headers) as response:
                if response.status != 200:
                    told = await response.text(errors="replace")
                    raise failure(self.provider, model, response.status, told, response.headers)
                into.is_charged = True
                await self._take(model, response.content, into)
        except (aiohttp.ClientError, TimeoutError) as error:
            if not into.is_charged:
                raise unreachable(self.provider, error) from None

    async def _take(self, model: str, content: aiohttp.StreamReader, into: Completion) -> None:
        unread, is_whole = b"", True
        try:
            if into.watcher is None:
                # Nobody sees the draft grow, so its chunks need not wake us one by one.
                await content.wait_eof()
            while is_whole and (data := await content.readany()):
                lines, _, unread = (unread + data).rpartition(b"\n")
                is_whole = self._read_lines(model, lines, into)
        except BaseException:
            # A draft that is cancelled is metered by what had arrived.
            with suppress(Exception):
                self._read_lines(model, unread + content.read_nowait(), into)
            raise
        if is_whole:
            self._read_lines(model, unread, into)

    def _read_lines(self, model: str, lines: bytes, into: Completion) -> bool:
        """False at an event that is damaged, after which the reply would have a hole."""
        for line in lines.split(b"\n"):
            if line.startswith(b"data:") and (data := line[5:].strip()) not in (b"", b"[DONE]"):
                try:
                    event = from_json(data, cache_strings="keys")
                except ValueError:
                    return False
                if error := event.get("error"):
                    # OpenRouter gives the status that the answer would have had.
                    code = str(error.get("code")) if isinstance(error, dict) else ""
                    raise failure(self.provider, model, int(code) if code.isdecimal() else None, error)
                self.read(model, event, into)
        return True
