"""Fetching attachments, from Discord's own addresses alone."""

from functools import partial

import aiohttp
from yarl import URL

from bot.chat.platform import Attachment, Unreachable, Unsure
from bot.platforms.discord import internals
from bot.platforms.discord.failures import translated

_FILE_HOSTS = ("cdn.discordapp.com", "media.discordapp.net")


def attachment(session: aiohttp.ClientSession, name: str, size: int, address: str) -> Attachment:
    return Attachment(name, size, partial(_download, session, address))


async def _download(session: aiohttp.ClientSession, address: str) -> bytes:
    """discord.py's own download takes any address, and follows redirects."""
    url = URL(address)
    # An operator who gives the API another address serves its files from there too.
    if (
        not (url.scheme == "https" and url.host in _FILE_HOSTS)
        and url.host != URL(internals.api_url("")).host
    ):
        raise Unreachable("It is not on Discord's own servers.")
    with translated(""):
        async with session.get(url, allow_redirects=False) as response:
            if response.status >= 500 or response.status == 429:
                raise Unsure(f"Discord answered {response.status}")
            if response.status != 200:
                raise Unreachable("Discord no longer has it.")
            return await response.read()
