"""Serving chat platforms until the process is told to stop. One that fails doesn't stop another."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack
from typing import Protocol

from bot.collector import calm_garbage_collector
from bot.core import Core
from bot.platforms.protocol import Finding, Platform
from bot.settings import Settings
from bot.wiring import assemble
from personas.refusal import Refusal

log = logging.getLogger(__name__)


class Connection(Protocol):
    @property
    def platform(self) -> Platform: ...

    async def serve(self, core: Core) -> None:
        """Outlast every outage. Raise Refusal for what only the operator can fix."""

    def examine(self) -> AsyncIterator[Finding]:
        """Check the app's set-up, without joining the gateway or posting anything."""

    async def close(self) -> None: ...


async def serve(settings: Settings) -> None:
    async with AsyncExitStack() as stack:
        connections = connections_for(settings)
        if not connections:
            raise Refusal(
                "There is nothing to serve: set DISCORD_TOKEN or Slack's tokens, or try `greenroom play`."
            )
        for connection in connections:
            stack.push_async_callback(connection.close)
        platforms = [connection.platform for connection in connections]
        core = await stack.enter_async_context(assemble(settings, platforms))
        if settings.health_port:
            from bot.health import reporting_health

            await stack.enter_async_context(
                reporting_health(settings.health_host, settings.health_port, core.services.store, platforms)
            )
        calm_garbage_collector()
        serving = {asyncio.create_task(connection.serve(core)) for connection in connections}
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


def connections_for(settings: Settings) -> list[Connection]:
    if bool(settings.slack_bot_token) != bool(settings.slack_app_token):
        raise Refusal("Slack needs both SLACK_BOT_TOKEN (xoxb-…) and SLACK_APP_TOKEN (xapp-…).")
    connections: list[Connection] = []
    if settings.discord_token:
        from bot.platforms.discord.gateway import DiscordGateway

        connections.append(DiscordGateway(settings))
    if settings.slack_bot_token:
        from bot.platforms.slack.socket import SlackSocket

        connections.append(SlackSocket(settings))
    return connections
