"""Requests that must not be repeated. discord.py sends again after any 5xx, which doubles a post that had landed."""

from typing import Any

import discord

from bot.network import new_session
from bot.platforms.discord import internals
from bot.platforms.discord.failures import translated
from bot.platforms.rate_limit import Lane


class Once:
    """An HTTP client that sends each request to Discord once, with no retry."""

    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self.session = new_session()

    async def post(
        self, lane: Lane, path: str, body: object, *, as_bot: bool = False
    ) -> tuple[int, dict[str, Any]]:
        """Return the HTTP status and the JSON body. A rate limit delays the lane's next request."""
        signed = internals.request_headers(self._client, as_bot=as_bot)
        await lane.clear()
        with translated(""):
            async with self.session.post(internals.api_url(path), json=body, headers=signed) as response:
                answer = await response.json() if response.content_type == "application/json" else {}
        headers = response.headers
        if response.status == 429:
            lane.hold(float(answer.get("retry_after") or headers.get("Retry-After", 5)))
        elif headers.get("X-RateLimit-Remaining") == "0":
            lane.hold(float(headers.get("X-RateLimit-Reset-After", 2)))
        return response.status, answer
