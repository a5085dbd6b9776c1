"""The connection to Slack."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult

from bot.backoff import backoff
from bot.chat.platform import Finding, Rejected, Unreachable, Unsure
from bot.inbox.core import Core
from bot.network import cause, new_session
from bot.platforms.slack.api import SlackApi
from bot.platforms.slack.listeners import Listeners
from bot.platforms.slack.manifest import SCOPES
from bot.platforms.slack.platform import SlackPlatform
from bot.platforms.slack.reading import Reader
from bot.settings import Settings
from personas.refusal import Refusal
from personas.text import listing

log = logging.getLogger(__name__)

# Also sets how soon the SDK notices a connection that dropped without closing.
PING_SECONDS = 5.0


class SlackSocket:
    """The Socket Mode connection, which logs in and runs the listeners."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.api = SlackApi(settings.slack_bot_token or "", settings.slack_api_url)
        self._reader = Reader(self.api)
        self.platform = SlackPlatform(self.api, self._reader, settings.slack_command)
        self._handler: AsyncSocketModeHandler | None = None

    async def serve(self, core: Core) -> None:
        identity, first_socket = await self._log_in()
        app = self._app(identity)
        Listeners(core, self.api, self._reader, self.platform).register(app, self._settings.slack_command)
        self._handler = AsyncSocketModeHandler(
            app, self._settings.slack_app_token, web_client=self.api.client, ping_interval=PING_SECONDS
        )

        async def on_message(_client: object, message: dict[str, Any], _raw: str | None) -> None:
            if message.get("type") == "hello":
                self.platform.listening_since = time.time()
                core.connected(self.platform)

        async def on_close(_frame: object) -> None:
            if not await socket.is_connected():
                self.platform.listening_since = math.inf

        async def spend_address(
            request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
        ) -> aiohttp.ClientResponse:
            # A socket URL works only once, and the SDK fetches a new one only while `wss_uri` is None.
            socket.wss_uri = None
            return await handler(request)

        socket = self._handler.client
        await socket.aiohttp_client_session.close()
        socket.aiohttp_client_session = new_session(middlewares=[spend_address])
        socket.wss_uri = first_socket
        socket.message_listeners.append(on_message)
        socket.on_close_listeners.append(on_close)
        socket.on_error_listeners.append(on_close)
        await socket.connect()  # type: ignore[no-untyped-call]
        log.info("Serving Slack in %s. Try %s in a channel.", identity["team"], self._settings.slack_command)
        await asyncio.Event().wait()

    async def log_in(self) -> None:
        await self._log_in()

    async def examine(self) -> AsyncIterator[Finding]:
        identity, _ = await self._log_in_once()
        yield Finding("ok", f"Slack accepts both tokens, for the workspace {identity['team']}.")
        needed = set(SCOPES) if self._settings.roles else set(SCOPES) - {"usergroups:read"}
        if missing := sorted(needed - await self.api.scopes()):
            fix = "Paste `greenroom slack-manifest` into its settings, and install it again."
            yield Finding("problem", f"The Slack app lacks {listing(missing)}. {fix}")
        if self._settings.communities and identity["team_id"] not in self._settings.communities:
            yield Finding(
                "problem", f"Slack isn't served: add {identity['team_id']} to GREENROOM_COMMUNITIES."
            )

    async def close(self) -> None:
        handler, self._handler = self._handler, None
        if handler:
            await handler.client.close()  # type: ignore[no-untyped-call]
        await self.api.session.close()

    async def _log_in(self) -> tuple[dict[str, Any], str]:
        waits = backoff()
        while True:
            try:
                return await self._log_in_once()
            except Unsure as fault:
                log.warning("Slack can't be reached (%s), and will be tried again", fault)
                await asyncio.sleep(next(waits))

    async def _log_in_once(self) -> tuple[dict[str, Any], str]:
        """Check both tokens, and return the bot's identity and a socket URL.

        Left to itself, the SDK would retry a wrong app token for ever without reporting it.
        """
        identity = await self._ask("auth.test", "SLACK_BOT_TOKEN", self._settings.slack_bot_token)
        opened = await self._ask("apps.connections.open", "SLACK_APP_TOKEN", self._settings.slack_app_token)
        if "bot_id" not in identity:
            raise Refusal("SLACK_BOT_TOKEN must be the Bot User OAuth Token, which starts with xoxb-.")
        reader = self._reader
        reader.team, reader.user, reader.bot = identity["team_id"], identity["user_id"], identity["bot_id"]
        self.platform.address = identity["url"]
        return identity, opened["url"]

    async def _ask(self, method: str, setting: str, token: str | None) -> Any:
        try:
            return await self.api.call(method, token=token)
        except (Unreachable, Rejected):
            raise Refusal(f"Slack refused {setting}: copy it again, as docs/slack.md describes.") from None

    def _app(self, identity: dict[str, Any]) -> AsyncApp:
        async def authorize() -> AuthorizeResult:
            return AuthorizeResult(
                enterprise_id=identity.get("enterprise_id"),
                team_id=identity["team_id"],
                bot_token=self._settings.slack_bot_token,
                bot_id=identity["bot_id"],
                bot_user_id=identity["user_id"],
            )

        # Bolt warns that SLACK_BOT_TOKEN is unused when `authorize` is given, although `authorize` returns it.
        quiet = logging.getLogger("slack_bolt")
        quiet.setLevel(logging.ERROR)
        quiet.addFilter(_is_news)
        # By default Bolt acknowledges an event before its listener has stored it.
        return AsyncApp(
            logger=quiet, client=self.api.client, authorize=authorize, process_before_response=True
        )


def _is_news(record: logging.LogRecord) -> bool:
    """A log filter that drops the SDK's tracebacks for transient network faults."""
    error = record.exc_info[1] if record.exc_info else None
    if error and record.funcName == "connect" and isinstance(error, aiohttp.ClientError | OSError):
        log.warning("Slack's socket can't be reached (%s), and will be tried again", cause(error))
        return False
    # Slack sends an event again if a closing socket refused its acknowledgement.
    return not isinstance(error, ConnectionError)
