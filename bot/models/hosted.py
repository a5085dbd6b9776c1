"""What calls through the `openai` and `anthropic` SDKs have in common.

An SDK takes seconds to import, so each is imported on first use, off the event loop. Requests go as JSON and events
come back as dicts, because the SDKs' typed models would cost more CPU than all the rest of a turn.
"""

import asyncio
from abc import ABC, abstractmethod
from contextlib import aclosing, suppress
from contextvars import ContextVar
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

import aiohttp
from pydantic_core import from_json, to_json
from yarl import URL

from bot.models.protocol import Completion
from bot.models.provider_errors import failure, unreachable, wrong_address
from bot.models.providers import Provider
from bot.models.request import Request
from bot.network import Connector, tls_context

if TYPE_CHECKING:
    import httpx2

# Far more than any reply's events. Past it, reading stops and the turn's deadline ends the call.
_BUFFER_BYTES = 8_000_000
_CONNECT_SECONDS = 10

# The body of this task's latest response, as it arrives below the SDK.
_arriving: ContextVar[aiohttp.StreamReader] = ContextVar("arriving")


class HostedBackend(ABC):
    """One provider's models, behind an SDK."""

    package: ClassVar[str]
    path: ClassVar[str]

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        # The two SDKs have one shape, and no common base class.
        self._sdk: Any = None
        self._client: Any = None
        self._headers: dict[str, Any] = {}
        self._loading = asyncio.Lock()

    @abstractmethod
    def new_client(self, **options: Any) -> Any: ...

    @abstractmethod
    def body(self, request: Request) -> dict[str, Any]: ...

    @abstractmethod
    def read(self, model: str, event: dict[str, Any], into: Completion) -> None: ...

    async def load(self) -> None:
        async with self._loading:
            if self._client is None:
                self._sdk = await asyncio.to_thread(import_module, self.package)
                self._connect()

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def stream(self, request: Request, into: Completion) -> None:
        await self.load()
        import httpx2

        sdk, model = self._sdk, request.model
        timeout = sdk.Timeout(None, connect=_CONNECT_SECONDS, read=request.patience)
        try:
            stream = await self._client.post(
                self.path,
                content=to_json(self.body(request)),
                options={"headers": self._headers, "timeout": timeout},
                cast_to=object,
                stream=True,
                stream_cls=sdk.AsyncStream[object],
            )
        except sdk.APIStatusError as error:
            raise failure(
                self.provider, model, error.status_code, error.body, error.response.headers
            ) from None
        except (sdk.APIConnectionError, httpx2.RequestError) as error:
            raise unreachable(self.provider, error.__cause__ or error) from None
        async with stream:
            if await self._took_whole_body(model, stream.response, into):
                return
            into.is_charged = True
            if into.watcher is None:
                await self._wait_for_all(request, stream, into)
            await self._take(request, stream, into)

    async def ask(self, address: str, body: dict[str, Any] | None = None) -> Any:
        """The JSON that another of this provider's addresses answers, or None if it gives an error."""
        await self.load()
        options = {"headers": self._headers, "timeout": self.provider.seconds_per_turn / 2}
        try:
            if body is None:
                return await self._client.get(address, options=options, cast_to=object)
            return await self._client.post(address, content=to_json(body), options=options, cast_to=object)
        except self._sdk.APIConnectionError as error:
            raise unreachable(self.provider, error.__cause__ or error) from None
        except (self._sdk.APIError, ValueError):
            return None

    async def _took_whole_body(self, model: str, response: "httpx2.Response", into: Completion) -> bool:
        """Some servers answer 200 with an error, a web page or an unstreamed reply."""
        import httpx2

        kind = response.headers.get("content-type", "")
        if "html" in kind:
            raise wrong_address(self.provider, "200: a web page")
        if "json" not in kind:
            return False
        try:
            body = from_json(await response.aread())
        except httpx2.RequestError:
            return True
        except ValueError:
            return False  # It is a stream after all.
        into.is_charged = isinstance(body, dict) and not body.get("error")
        self._read_or_raise(model, body, into)
        return True

    async def _wait_for_all(self, request: Request, stream: Any, into: Completion) -> None:
        """Nobody sees the draft grow, so its chunks need not wake the SDK one by one."""
        try:
            with suppress(aiohttp.ClientError):
                await _arriving.get().wait_eof()
        except asyncio.CancelledError:
            # A draft that is cancelled is metered by what had arrived.
            with suppress(Exception):
                async with asyncio.timeout(0):
                    await self._take(request, stream, into)
            raise

    async def _take(self, request: Request, stream: Any, into: Completion) -> None:
        """After a broken connection or a damaged event, the reply is left without its finish."""
        import httpx2

        # `_iter_events` is undocumented. The public iterator hides `[DONE]`, without which a reply that has no
        # finish reason looks broken, and it fails on an empty event. tests/bot/test_servers.py checks both.
        with suppress(self._sdk.APIConnectionError, httpx2.RequestError, ValueError):
            async with aclosing(stream._iter_events()) as events:
                async for event in events:
                    if (data := event.data).startswith("[DONE]"):
                        is_capped = into.usage is not None and into.usage.output_tokens >= request.cap
                        into.finish = into.finish or ("length" if is_capped else "stop")
                        # Reading to the end lets the connection be used again, unless the server holds it open.
                        if not _arriving.get().is_eof():
                            return
                    elif data:
                        self._read_or_raise(request.model, from_json(data), into)

    def _read_or_raise(self, model: str, body: object, into: Completion) -> None:
        if not isinstance(body, dict) or body.get("error"):
            raise failure(self.provider, model, None, body)
        self.read(model, body, into)

    def _connect(self) -> None:
        provider, omit, address = self.provider, self._sdk.omit, URL(self.provider.base_url)
        self._client = self.new_client(
            # Given no key, an SDK would look for one in the environment.
            api_key=provider.key or "none",
            base_url=str(address.with_user(None).with_query(None)),
            default_query=dict(address.query),
            max_retries=0,
            timeout=self._sdk.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=_http_client(address, [name for name, _ in provider.headers]),
        )
        if provider.name != self.package:
            # What OPENAI_ORG_ID and its like add to a request is for that provider alone.
            self._headers = dict.fromkeys(self._client.default_headers, omit)
            self._headers |= {"Authorization": f"Bearer {provider.key}", "User-Agent": "greenroom"}
        if not provider.key:
            login = address.user and aiohttp.encode_basic_auth(address.user, address.password or "")
            self._headers["Authorization"] = login or omit
        own = {name.lower() for name, _ in provider.headers}
        self._headers = {name: value for name, value in self._headers.items() if name.lower() not in own}
        self._headers |= {**dict(provider.headers), "Content-Type": "application/json"}


def _http_client(home: URL, secret_headers: list[str]) -> "httpx2.AsyncClient":
    """The SDKs' HTTP client on aiohttp, with the proxy and the certificates that all our clients use."""
    import httpx2
    from httpx_aiohttp.httpx2 import AiohttpTransport

    async def keep_keys_at_home(request: httpx2.Request) -> None:
        """After a redirect to another origin, httpx drops only Authorization."""
        url = request.url
        if (url.host, url.port or home.port) != (home.host, home.port) or (url.scheme, home.scheme) == (
            "http",
            "https",
        ):
            for name in ("x-api-key", *secret_headers):
                request.headers.pop(name, None)

    session = aiohttp.ClientSession(
        connector=Connector(keepalive_timeout=60),
        cookie_jar=aiohttp.DummyCookieJar(),
        read_bufsize=_BUFFER_BYTES,
        middlewares=[_noting_arrival],
    )
    transport = AiohttpTransport(verify=tls_context(), client=session)
    return httpx2.AsyncClient(
        transport=transport,
        trust_env=False,
        follow_redirects=True,
        event_hooks={"request": [keep_keys_at_home]},
    )


async def _noting_arrival(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    _arriving.set((response := await send(request)).content)
    return response
