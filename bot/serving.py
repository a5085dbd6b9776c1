"""Serving chat platforms until the process is told to stop."""

from bot.settings import Settings
from bot.wiring import assemble
from personas.refusal import Refusal


async def serve(settings: Settings) -> None:
    if not settings.discord_token:
        raise Refusal(
            "There is nothing to serve: set DISCORD_TOKEN, or try `greenroom play`, which needs none."
        )
    from bot.platforms.discord.gateway import DiscordGateway

    gateway = DiscordGateway(settings)
    try:
        async with assemble(settings, [gateway.platform]) as core:
            await gateway.serve(core)
    finally:
        await gateway.close()
