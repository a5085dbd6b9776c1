"""Serving chat platforms until the process is told to stop. One that fails doesn't stop another."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import Protocol

from bot.app.garbage_collector import calm_garbage_collector
from bot.app.wiring import assemble
from bot.chat.platform import Finding, Platform
from bot.inbox.core import Core
from bot.settings import Settings
from personas.refusal import Refusal

log = logging.getLogger(__name__)


class Connection(Protocol):
    """A platform's link to its service, which the process keeps open."""

    @property
    def platform(self) -> Platform: ...

    async def serve(self, core: Core) -> None:
        """Outlast every outage. Raise Refusal for what only the operator can fix."""

    async def log_in(self) -> None:
        """Enough to post and read, without listening. It fails as `serve` does."""

    def examine(self) -> AsyncIterator[Finding]:
        """Check the app's set-up, without joining the gateway or posting anything."""

    async def close(self) -> None: ...


async def serve(settings: Settings, *, listening: bool = True) -> None:
    """A process that isn't listening is a worker: it only runs the scenes that others wake."""
    if not listening and settings.database_url.startswith("sqlite"):
        raise Refusal(
            "A worker needs PostgreSQL in GREENROOM_DATABASE_URL. On SQLite, `greenroom run` does it all."
        )
    async with AsyncExitStack() as stack:
        connections = connections_for(settings)
        if not connections:
            raise Refusal(
                "There is nothing to serve: set DISCORD_TOKEN or Slack's tokens, or try `greenroom play`."
            )
        for connection in connections:
            stack.push_async_callback(connection.close)
        platforms = [connection.platform for connection in connections]
        core = await stack.enter_async_context(assemble(settings, platforms, loads_models=True))
        # So that nothing new arrives while the database is being closed.
        for connection in connections:
            stack.push_async_callback(connection.close)
        stack.push_async_callback(core.close)
        if settings.health_port:
            from bot.app.health import reporting_health

            await stack.enter_async_context(
                reporting_health(
                    settings.health_host,
                    settings.health_port,
                    core.store,
                    platforms if listening else [],
                )
            )
        calm_garbage_collector()
        serving = {
            asyncio.create_task(each.serve(core) if listening else _work(each, core)) for each in connections
        }
        for task in serving:
            stack.callback(task.cancel)
        while True:
            ended, serving = await asyncio.wait(serving, return_when=asyncio.FIRST_COMPLETED)
            errors = [task.exception() or Refusal("A platform closed its connection.") for task in ended]
            last = None if serving else errors.pop()
            for error in errors:
                log.error("%s", error, exc_info=None if isinstance(error, Refusal) else error)
            if last:
                raise last


async def _work(connection: Connection, core: Core) -> None:
    await connection.log_in()
    core.scheduler.serve(connection.platform.name)
    log.info("Running scenes on %s as a worker", connection.platform.name.title())
    await asyncio.Event().wait()


def connections_for(settings: Settings) -> list[Connection]:
    if bool(settings.slack_bot_token) != bool(settings.slack_app_token):
        raise Refusal("Slack needs both SLACK_BOT_TOKEN (xoxb-…) and SLACK_APP_TOKEN (xapp-…).")
    connections: list[Connection] = []
    if settings.discord_token:
        from bot.platforms.discord.gateway import gateway_for

        connections.append(gateway_for(settings))
    if settings.slack_bot_token:
        from bot.platforms.slack.socket import SlackSocket

        connections.append(SlackSocket(settings))
    return connections
