"""The permissions and intent that the app needs on Discord, and `greenroom doctor`'s checks of them."""

from collections.abc import AsyncIterator

import discord

from bot.access.allowlist import Allowlist
from bot.chat.platform import Finding
from bot.platforms.discord.failures import translated
from bot.platforms.discord.platform import DiscordPlatform
from bot.platforms.discord.servers import lacking
from bot.settings import Settings
from personas.refusal import Refusal
from personas.text import one_line

PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    embed_links=True,
    attach_files=True,
    read_message_history=True,
    manage_webhooks=True,
    create_public_threads=True,
    send_messages_in_threads=True,
)
BAD_TOKEN = "Discord refused DISCORD_TOKEN: reset it on your app's Bot page."
NO_INTENT = "Switch on Message Content Intent on your Discord app's Bot page."

# The share of the day's logins that is kept for reconnecting while the bot runs.
_RESERVED_SHARE = 0.1
_SERVERS_EXAMINED = 25


def invite_link(client: discord.Client) -> str:
    return discord.utils.oauth_url(client.application_id or 0, permissions=PERMISSIONS)


def login_wait(remaining: int, total: int, seconds_to_reset: float) -> float:
    """Seconds to wait: 0 until half of the day's logins are used, then enough to make the rest last the day."""
    return 0 if remaining * 2 > total else seconds_to_reset / max(remaining - total * _RESERVED_SHARE, 1)


async def examine(
    client: discord.Client, platform: DiscordPlatform, settings: Settings
) -> AsyncIterator[Finding]:
    with translated("View Channel"):
        try:
            await client.login(settings.discord_token or "")
        except discord.LoginFailure:
            raise Refusal(BAD_TOKEN) from None
        yield Finding(
            "ok", f"Discord accepts the token, for {client.user}. To add a server: {invite_link(client)}"
        )
        flags = client.application_flags
        if not (flags.gateway_message_content or flags.gateway_message_content_limited):
            yield Finding("problem", NO_INTENT)
        guilds = [guild async for guild in client.fetch_guilds(limit=_SERVERS_EXAMINED)]
        if not guilds:
            yield Finding("problem", "The bot is in no Discord server. Open the link above.")
        for guild in guilds:
            yield await _examine_server(str(guild.id), one_line(guild.name), platform, Allowlist.of(settings))


async def _examine_server(server: str, name: str, platform: DiscordPlatform, allowlist: Allowlist) -> Finding:
    if not await allowlist.serves(platform, server):
        return Finding(
            "note", f"The server {name} isn't served. To serve it, add {server} to GREENROOM_COMMUNITIES."
        )
    if missing := lacking((await platform.servers.us_in(server)).guild_permissions, PERMISSIONS):
        return Finding("problem", f"In {name}, give the bot's role {missing}, or open the link above again.")
    return Finding("ok", f"In {name}, the bot's role has its permissions.")
