"""Opening Discord's threads once, however often it is tried, and going through their messages."""

import logging
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Final

import discord

from bot.chat.platform import (
    CLOCK_SKEW_SECONDS,
    Envelope,
    Place,
    Rejected,
    Unreachable,
)
from bot.platforms.buttons import read_button
from bot.platforms.discord import internals
from bot.platforms.discord.failures import failure, translated
from bot.platforms.discord.no_retries import Once
from bot.platforms.discord.sending import arguments_of, nonce_of, snowflake_at
from bot.platforms.discord.servers import Servers
from bot.platforms.rate_limit import Lane
from personas.scene.posts import notice

log = logging.getLogger(__name__)

_CONTROLS = "Controls for this scene:"
_QUESTION = "A question for Greenroom"
_THREAD_EXISTS = 160004
_ARCHIVE_MINUTES: Final = 10080

TO_SPEAK = discord.Permissions(view_channel=True, send_messages_in_threads=True)
_TO_READ = discord.Permissions(view_channel=True, read_message_history=True)
_TO_POST = _TO_READ | TO_SPEAK | discord.Permissions(send_messages=True)
_TO_OPEN = _TO_POST | discord.Permissions(create_public_threads=True)


class Threads:
    """The opener and reader of threads, in text channels and in forums."""

    def __init__(self, client: discord.Client, once: Once, servers: Servers) -> None:
        self._client, self._once, self._servers = client, once, servers

    def at(self, place: Place) -> discord.PartialMessageable:
        # Archived threads aren't cached, and need not be: a post reopens them.
        return self._client.get_partial_messageable(int(place.thread or 0), guild_id=int(place.community))

    def opens(self, message: discord.Message, scene: str) -> bool:
        """Whether it is that scene's opening message, or the copy of its controls."""
        rows = (row for row in message.components if isinstance(row, discord.ActionRow))
        buttons = (read_button(child.custom_id or "") for row in rows for child in row.children)
        return message.author == self._client.user and any(
            button and button.scene == scene for button in buttons
        )

    async def open(self, place: Place, title: str, envelope: Envelope, sent_after: float | None) -> str:
        with translated("View Channel, Send Messages and Create Public Threads"):
            parent = await self._servers.channel(place)
            if isinstance(parent, discord.ForumChannel):
                await self._servers.require(parent, _TO_POST)
                return await self._open_forum_post(parent, title, envelope, sent_after)
            if not isinstance(parent, discord.TextChannel):
                raise Unreachable("A scene needs a thread, so start it in a text or forum channel.")
            await self._servers.require(parent, _TO_OPEN)
            opening = await self._earlier_opening(parent, envelope, sent_after) if sent_after else None
            opening = opening or await parent.send(**arguments_of(envelope), nonce=nonce_of(envelope))
            await _start_thread(opening, title)
        if envelope.post.buttons:
            await self._add_controls(replace(place, thread=str(opening.id)), envelope, bool(sent_after))
        return str(opening.id)

    async def start_on(self, place: Place, message: str) -> Place:
        with translated("Create Public Threads"):
            channel = self._client.get_partial_messageable(int(place.channel), guild_id=int(place.community))
            await _start_thread(channel.get_partial_message(int(message)), _QUESTION)
        return replace(place, thread=message)

    async def newest_first(self, place: Place, after: int) -> AsyncIterator[discord.Message]:
        async with self._servers.in_thread(place, "View Channel and Read Message History"):
            # Without the permission, Discord answers as if the thread were empty.
            await self._servers.require(await self._servers.channel(place), _TO_READ)
            async for message in self.at(place).history(limit=None):
                if message.id <= after:
                    return
                yield message

    async def _earlier_opening(
        self, parent: discord.TextChannel, envelope: Envelope, sent_after: float
    ) -> discord.Message | None:
        earliest = discord.Object(snowflake_at(sent_after - CLOCK_SKEW_SECONDS))
        async for message in parent.history(limit=None, after=earliest, oldest_first=False):
            if self.opens(message, envelope.scene):
                return message
        return None

    async def _add_controls(self, place: Place, opening: Envelope, may_be_there: bool) -> None:
        """A thread's copy of its starter message shows no buttons, so its first message repeats them."""
        if may_be_there:
            async for message in self.newest_first(place, 0):
                if self.opens(message, opening.scene):
                    return
        controls = Envelope(
            opening.scene, f"{opening.marker}.controls", notice(_CONTROLS, *opening.post.buttons)
        )
        try:
            with translated("Send Messages in Threads"):
                # Silent, so that `find` doesn't mistake it for one of the scene's logged posts.
                await self.at(place).send(**arguments_of(controls), silent=True, nonce=nonce_of(controls))
        except Rejected as reason:
            # The channel still has the buttons, and the thread has the commands.
            log.warning("A thread's controls were rejected: %s", reason)

    async def _open_forum_post(
        self, forum: discord.ForumChannel, title: str, envelope: Envelope, sent_after: float | None
    ) -> str:
        if sent_after:
            earliest = snowflake_at(sent_after - CLOCK_SKEW_SECONDS)
            for thread in await forum.guild.active_threads():
                is_candidate = thread.parent_id == forum.id and thread.id > earliest and thread.name == title
                if is_candidate and self.opens(await thread.fetch_message(thread.id), envelope.scene):
                    return str(thread.id)
        tags = (
            [tag for tag in forum.available_tags if not tag.moderated][:1] if forum.flags.require_tag else []
        )
        opened = {
            "name": title,
            "auto_archive_duration": _ARCHIVE_MINUTES,
            "applied_tags": [str(tag.id) for tag in tags],
        }
        # A forum post takes no nonce.
        body = internals.forum_post_body(arguments_of(envelope), opened)
        lane, status = Lane(), 429
        while status == 429:
            status, answer = await self._once.post(lane, f"/channels/{forum.id}/threads", body, as_bot=True)
        if status >= 300:
            raise failure(status, answer.get("code", 0), "Send Messages")
        return str(answer["id"])


async def _start_thread(message: discord.PartialMessage, title: str) -> None:
    try:
        await message.create_thread(name=title, auto_archive_duration=_ARCHIVE_MINUTES)
    except discord.HTTPException as error:
        if error.code != _THREAD_EXISTS:
            raise
