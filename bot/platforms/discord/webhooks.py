"""Posting under personas' names, through one webhook for each parent channel."""

import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import discord

from bot.chat.platform import Place, Unsure
from bot.platforms.discord import internals, rendering
from bot.platforms.discord.failures import failure, translated
from bot.platforms.discord.no_retries import Once
from bot.platforms.rate_limit import Lane
from personas.scene.posts import Post

_GONE = (10015, 50027)
_AT_QUOTA = (30007, 30058)
_RECHECK_SECONDS = 30


class NoWebhook(Exception):
    """The error for a channel where the bot can't get a webhook. Its message says how to fix that."""


@dataclass
class _Channel:
    """A parent channel's webhook and rate limit, or the reason that it has no webhook."""

    lane: Lane = field(default_factory=Lane)
    # The id and the token. Found again after a restart, so the token is never stored.
    webhook: tuple[int, str] | None = None
    problem: str = ""
    recheck_at: float = 0


class Webhooks:
    """The sender of personas' posts, which keeps one webhook for each parent channel."""

    def __init__(self, client: discord.Client, once: Once) -> None:
        self._client, self._once = client, once
        self._channels: defaultdict[str, _Channel] = defaultdict(_Channel)

    def sent(self, message: discord.Message) -> bool:
        """Whether it came through a webhook that this process sends with."""
        return any(each.webhook and each.webhook[0] == message.webhook_id for each in self._channels.values())

    async def remove(self, place: Place, sender: int, message: int) -> bool:
        """Delete a message through the webhook that sent it. False if we can't use that webhook.

        It may not be the one that we send with, since processes that start together can each make one.
        """
        with translated("Manage Webhooks"), suppress(discord.NotFound, discord.Forbidden):
            if token := (await internals.own_webhook_tokens(self._client, int(place.channel))).get(sender):
                webhook = discord.Webhook.partial(sender, token, session=self._once.session)
                await webhook.delete_message(message, thread=discord.Object(int(place.thread or 0)))
                return True
        return False

    async def send(self, place: Place, post: Post) -> str:
        channel = self._channels[place.channel]
        body = {
            "content": rendering.content(post),
            "username": rendering.webhook_name(post.speaker),
            "avatar_url": post.picture or rendering.avatar_url(post.emoji),
            "allowed_mentions": {"parse": []},
        }
        while True:
            async with channel.lane.lock:
                webhook, token = await self._webhook(place, channel)
                path = f"/webhooks/{webhook}/{token}?wait=true&thread_id={place.thread}"
                status, answer = await self._once.post(channel.lane, path, body)
            if status == 200:
                return str(answer["id"])
            if answer.get("code") in _GONE:
                channel.webhook = None
                raise Unsure("the webhook was deleted, and will be made again")
            if status != 429:
                raise failure(status, answer.get("code", 0), "Send Messages in Threads")

    async def _webhook(self, place: Place, channel: _Channel) -> tuple[int, str]:
        if channel.webhook is None and time.monotonic() >= channel.recheck_at:
            with translated("Manage Webhooks"):
                try:
                    channel.webhook = await self._find_or_create(int(place.channel))
                except discord.HTTPException as error:
                    if error.status != 403 and error.code not in _AT_QUOTA:
                        raise
                    fix = (
                        "Give me Manage Webhooks there"
                        if error.status == 403
                        else "Delete one of its webhooks"
                    )
                    channel.problem = f"I can't post under persona names in <#{place.channel}>. {fix}."
                    channel.recheck_at = time.monotonic() + _RECHECK_SECONDS
        if channel.webhook is None:
            raise NoWebhook(channel.problem)
        return channel.webhook

    async def _find_or_create(self, channel_id: int) -> tuple[int, str]:
        if ours := await internals.own_webhook_tokens(self._client, channel_id):
            return min(ours.items())
        return await internals.create_webhook(self._client, channel_id, "Greenroom")
