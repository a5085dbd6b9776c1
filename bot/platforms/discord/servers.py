"""Servers' channels, roles and permissions: from the gateway's cache, or over REST for another shard's servers."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any

import discord
from async_lru import alru_cache

from bot.chat.platform import Place, Unreachable
from bot.platforms.discord import internals
from bot.platforms.discord.failures import NoAccess, translated
from personas.text import listing

# How long `has_an_owner` caches each answer. False expires soon, since the owner may be about to join.
_SECONDS_KEPT = {True: 600, False: 10}
_NOT_A_MEMBER = "I'm not in this private thread. Mention me here, which adds me, then try again."
_PERMISSION_NAMES = {"read_messages": "View Channel"}


class Servers:
    """A cached lookup of servers' channels, roles and permissions."""

    def __init__(self, client: discord.Client) -> None:
        self._client = client
        # By server: whether an owner is in it, and until when that answer holds.
        self._owned: dict[str, tuple[bool, float]] = {}
        self._asked_for_us = alru_cache(maxsize=4096, ttl=60)(self._ask_for_us)
        self._asked_for_channel = alru_cache(maxsize=4096, ttl=60)(self.channel)
        self._asked_for_thread = alru_cache(maxsize=4096, ttl=60)(client.fetch_channel)
        self.roles_of = alru_cache(maxsize=4096, ttl=60)(self._ask_for_roles)

    async def us_in(self, server: str) -> discord.Member:
        guild = self._client.get_guild(int(server))
        return guild.me if guild and not guild.unavailable and guild.me else await self._asked_for_us(server)

    async def channel(self, place: Place) -> Any:
        guild = (await self.us_in(place.community)).guild
        return guild.get_channel(int(place.channel)) or await guild.fetch_channel(int(place.channel))

    async def require_lately(self, place: Place, needed: discord.Permissions) -> None:
        """Like `require`, but cheap enough for every post. Without the gateway, it may be a minute out of date."""
        await self.require(await self._cached_channel(place), needed)
        if place.private:
            # Permissions don't show whether we are still a member, but Discord refuses this if not.
            await self._asked_for_thread(int(place.thread or 0))

    async def may_embed(self, place: Place) -> bool:
        """Whether we have Embed Links. Without the gateway, the answer may be a minute old."""
        channel = await self._cached_channel(place)
        return bool(channel.permissions_for(await self.us_in(place.community)).embed_links)

    async def is_open_to_all(self, place: Place) -> bool:
        """Whether every member can read the channel and its past. Without the gateway, it may be a minute old."""
        with translated("View Channel"):
            channel = await self._cached_channel(place)
        reading = discord.Permissions(view_channel=True, read_message_history=True)
        is_denied = any((each.pair()[1] & reading).value for each in channel.overwrites.values())
        return channel.permissions_for(channel.guild.default_role) >= reading and not (
            is_denied or channel.nsfw
        )

    @asynccontextmanager
    async def in_thread(self, place: Place, needs: str) -> AsyncIterator[None]:
        """Like `translated`, but it also explains a private thread that the bot hasn't been added to."""
        try:
            with translated(needs):
                yield
        except NoAccess:
            if not place.private:
                raise
            with translated("View Channel"):
                await self.require(await self.channel(place), discord.Permissions(view_channel=True))
            raise Unreachable(_NOT_A_MEMBER) from None

    async def require(self, channel: discord.abc.GuildChannel, needed: discord.Permissions) -> None:
        granted = channel.permissions_for(await self.us_in(str(channel.guild.id)))
        if missing := lacking(granted, needed):
            raise Unreachable(f"I lack a permission in #{channel.name}. Give me {missing} there.")

    async def manages_threads(self, place: Place, user: str) -> bool:
        with translated("View Channel"), suppress(discord.NotFound):
            channel = await self.channel(place)
            return bool(channel.permissions_for(await channel.guild.fetch_member(int(user))).manage_threads)
        return False

    async def has_an_owner(self, server: str) -> bool:
        """Whether an owner of the app is in the server. Anybody can add a public app to their own."""
        present, until = self._owned.get(server, (False, 0))
        if time.monotonic() >= until:
            present = await self._look_for_an_owner(server)
            self._owned[server] = present, time.monotonic() + _SECONDS_KEPT[present]
        return present

    async def _cached_channel(self, place: Place) -> Any:
        guild = (await self.us_in(place.community)).guild
        return guild.get_channel(int(place.channel)) or await self._asked_for_channel(
            replace(place, thread=None)
        )

    async def _look_for_an_owner(self, server: str) -> bool:
        application = self._client.application
        assert application, "Logging in fetches it"
        owners = [application.owner.id]
        if application.team:
            accepted = discord.TeamMembershipState.accepted
            owners = [member.id for member in application.team.members if member.membership_state is accepted]
        for owner in owners:
            if await self._ask_for_roles(server, str(owner)):
                return True
        return False

    async def _ask_for_roles(self, server: str, user: str) -> frozenset[str]:
        """The user's role ids, or none for a non-member. Every member has @everyone, whose id is the server's."""
        with translated("View Channel"), suppress(discord.NotFound):
            return frozenset([server, *await internals.role_ids(self._client, server, user)])
        return frozenset()

    async def _ask_for_us(self, server: str) -> discord.Member:
        assert self._client.user, "Logging in fetches it"
        with translated("View Channel"), suppress(discord.NotFound, discord.Forbidden):
            guild = await self._client.fetch_guild(int(server), with_counts=False)
            return await guild.fetch_member(self._client.user.id)
        raise Unreachable("I am no longer in this server.")


def lacking(granted: discord.Permissions, needed: discord.Permissions) -> str:
    """The missing permissions, as Discord's settings name them."""
    names = (name for name, is_missing in needed & ~granted if is_missing)
    return listing(
        [
            _PERMISSION_NAMES.get(name, name.replace("_", " ").title().replace(" In ", " in "))
            for name in names
        ]
    )
