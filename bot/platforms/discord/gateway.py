"""The connection to Discord."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

import aiohttp
import discord

from bot.backoff import retrying
from bot.chat.platform import Finding, Message, Place
from bot.commands import COMMANDS
from bot.inbox.core import Core
from bot.network import cause
from bot.platforms.discord import interactions, internals, slash
from bot.platforms.discord.installation import BAD_TOKEN, NO_INTENT, examine, invite_link, login_wait
from bot.platforms.discord.platform import DiscordPlatform
from bot.platforms.discord.reading import is_ours, place_of
from bot.settings import Settings
from personas.refusal import Refusal

log = logging.getLogger(__name__)

GUILD_WAIT_SECONDS = 1.0
_ALREADY_ANSWERED = 40060


class DiscordGateway(internals.HookedClient):
    """The Discord client, which logs in and passes the gateway's events to the core."""

    _core: Core

    def __init__(self, settings: Settings, **sharding: Any) -> None:
        internals.use_addresses(settings.discord_api_url, settings.discord_gateway_url)
        internals.silence_voice_warnings()
        super().__init__(
            intents=discord.Intents(guilds=True, guild_messages=True, message_content=True),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            guild_ready_timeout=GUILD_WAIT_SECONDS,
            **sharding,
        )
        self.platform = DiscordPlatform(self)
        self._settings = settings
        self._session_began = math.inf
        self._shards_down = set(sharding.get("shard_ids", [0]))

    async def serve(self, core: Core) -> None:
        self._core = core
        await self.log_in()
        await _persistently(self._prepare)
        try:
            await _persistently(self.connect)
        except discord.PrivilegedIntentsRequired:
            raise Refusal(NO_INTENT) from None

    async def log_in(self) -> None:
        try:
            await _persistently(partial(self.login, self._settings.discord_token or ""))
        except discord.LoginFailure:
            raise Refusal(BAD_TOKEN) from None

    def examine(self) -> AsyncIterator[Finding]:
        return examine(self, self.platform, self._settings)

    async def close(self) -> None:
        await self.platform.close()
        await super().close()

    async def _prepare(self) -> None:
        await self._spare_logins()
        await internals.replace_commands(self, slash.declare(COMMANDS.values()))

    async def _spare_logins(self) -> None:
        """Discord resets the token of a bot that uses up its day's logins, as a crash loop would."""
        try:
            limit = await internals.login_limit(self)
        except discord.GatewayNotFound:
            return
        if wait := login_wait(limit.remaining, limit.total, limit.seconds_to_reset):
            log.warning(
                "Only %d of today's Discord logins are left, so this one waits %.0f seconds",
                limit.remaining,
                wait,
            )
            await asyncio.sleep(wait)

    def session_changed(self, change: str, shard: int) -> None:
        match change:
            case "connect":
                # Discord replays missed events only to a resumed session, so a new one has heard nothing earlier.
                self._session_began = time.time()
                self._shards_down.discard(shard)
            case "resumed":
                self._shards_down.discard(shard)
            case "disconnect":
                if shard in self._shards_down:
                    # A second disconnect in a row means that resuming has failed.
                    internals.forget_resume_address(self)
                self._shards_down.add(shard)
        self.platform.listening_since = math.inf if self._shards_down else self._session_began
        if change == "ready":
            log.info(
                "Serving Discord as %s in %d servers. To add one: %s",
                self.user,
                len(self.guilds),
                invite_link(self),
            )
            self._core.connected(self.platform)

    async def on_message(self, message: discord.Message) -> None:
        if not isinstance(message.channel, discord.abc.GuildChannel):
            read = await self._read(message)
        elif message.guild and (message.raw_mentions or message.raw_role_mentions):
            # Scenes are played in threads, so in a channel only a mention can be for us.
            read = self.platform.message_of(message, place_of(message.guild.id, message.channel))
        else:
            return
        if read and read.by != "us":
            await self._core.message(read)

    async def on_raw_message_edit(self, edit: discord.RawMessageUpdateEvent) -> None:
        if read := await self._read(edit.message):
            await self._core.edited(read)

    async def on_raw_message_delete(self, deleted: discord.RawMessageDeleteEvent) -> None:
        await self._deleted(deleted.guild_id, deleted.channel_id, [deleted.message_id])

    async def on_raw_bulk_message_delete(self, deleted: discord.RawBulkMessageDeleteEvent) -> None:
        await self._deleted(deleted.guild_id, deleted.channel_id, sorted(deleted.message_ids))

    async def _deleted(self, guild_id: int | None, channel_id: int, messages: list[int]) -> None:
        for message in messages if guild_id else ():
            await self._core.deleted(await self._thread_of(guild_id or 0, channel_id, message), str(message))

    async def _read(self, message: discord.Message) -> Message | None:
        if message.guild is None or is_ours(message, self):
            return None
        place = await self._thread_of(message.guild.id, message.channel.id, message.id)
        return self.platform.message_of(message, place)

    async def _thread_of(self, guild_id: int, channel_id: int, message_id: int) -> Place:
        """A message in a channel belongs to the thread that was started from it, if any was."""
        place = place_of(guild_id, self.get_channel(channel_id) or await self.fetch_channel(channel_id))
        return place if place.thread else replace(place, thread=str(message_id))

    async def on_interaction(self, interaction: discord.Interaction) -> None:
        try:
            await interactions.answer(self._core, interaction, self.platform.session)
        except discord.HTTPException as error:
            # While one process replaces another, both receive each command, and only the first answer counts.
            if error.code != _ALREADY_ANSWERED:
                log.warning("Discord refused our answer to a command: error %s", error.code)


class _ShardedGateway(DiscordGateway, discord.AutoShardedClient):
    """A Discord client that runs several shards in one process."""


def gateway_for(settings: Settings) -> DiscordGateway:
    count, ids = settings.discord_shard_count, settings.discord_shard_ids
    if not all(0 <= shard < (count or 0) for shard in ids):
        raise Refusal(
            "Each of GREENROOM_DISCORD_SHARD_IDS must be from 0 to one less than GREENROOM_DISCORD_SHARD_COUNT."
        )
    if count is None:
        return DiscordGateway(settings)
    return _ShardedGateway(settings, shard_count=count, shard_ids=sorted(set(ids or range(count))))


async def _persistently(attempt: Callable[[], Awaitable[None]]) -> None:
    faults = aiohttp.ClientError, OSError, TimeoutError, discord.DiscordServerError
    await retrying(attempt, *faults, doing="Connecting to Discord", describe=cause)
