"""Posting to Discord's threads, and reading them back."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from hashlib import blake2s
from typing import Any, Final

import discord
from discord.utils import snowflake_time, time_snowflake

from bot.chat.platform import (
    CLOCK_SKEW_SECONDS,
    MOST_MESSAGES,
    TOO_MANY_MESSAGES,
    Envelope,
    Message,
    Place,
    Platform,
    Rejected,
    Reply,
    Unreachable,
    Unsure,
)
from bot.chat.splitting import split
from bot.platforms.buttons import read_button
from bot.platforms.discord import embeds, internals, rendering
from bot.platforms.discord.failures import failure, translated
from bot.platforms.discord.no_retries import Once
from bot.platforms.discord.reading import NAME, TYPED, is_ours, message_of, shows
from bot.platforms.discord.servers import Servers
from bot.platforms.discord.webhooks import NoWebhook, Webhooks
from bot.platforms.rate_limit import Lane
from personas.cast.persona import Persona
from personas.log.events import Person
from personas.scene.posts import Post, notice

log = logging.getLogger(__name__)

_CONTROLS = "Controls for this scene:"
_QUESTION = "A question for Greenroom"
_THREAD_EXISTS = 160004
# Without Embed Links, Discord refuses the request, or strips the embed and finds the message empty.
_EMBED_REFUSED = (50013, 50006)
_ARCHIVE_MINUTES: Final = 10080
_TYPING_LASTS_SECONDS = 9
# Limits typing indicators to 10 of the bot's 50 requests a second, leaving the rest for posts.
_TYPING_GAP_SECONDS = 0.1

_TO_READ = discord.Permissions(view_channel=True, read_message_history=True)
_TO_SPEAK = discord.Permissions(view_channel=True, send_messages_in_threads=True)
_TO_POST = _TO_READ | _TO_SPEAK | discord.Permissions(send_messages=True)
_TO_OPEN = _TO_POST | discord.Permissions(create_public_threads=True)


class DiscordPlatform(Platform):
    """The Discord adapter, which opens threads and sends, edits, finds and reads their messages."""

    name = NAME
    capacity = rendering.CAPACITY
    tells_in_private = False

    def __init__(self, client: discord.Client) -> None:
        self._client = client
        self._once = Once(client)
        self.session = self._once.session
        self.webhooks = Webhooks(client, self._once)
        self._told_of_labels: set[str | None] = set()
        self._next_typing = 0.0
        self.servers = Servers(client)

    def hears(self, community: str) -> bool:
        count = internals.shard_count(self._client)
        return (int(community) >> 22) % count in (getattr(self._client, "shard_ids", None) or range(count))

    async def trusts(self, community: str) -> bool:
        return await self.servers.has_an_owner(community)

    async def has_role(self, place: Place, person: Person, roles: Set[str]) -> bool:
        # A PluralKit alias has no numeric id, and no roles.
        return person.id.isdecimal() and not roles.isdisjoint(
            await self.servers.roles_of(place.community, person.id)
        )

    async def is_moderator(self, place: Place, person: str) -> bool:
        return person.isdecimal() and await self.servers.manages_threads(place, person)

    async def close(self) -> None:
        await self._once.session.close()

    def size(self, text: str) -> int:
        return len(rendering.as_sent(text))

    def sent_at(self, message: str) -> float:
        return snowflake_time(int(message)).timestamp()

    def link(self, place: Place, message: str) -> str:
        return f"https://discord.com/channels/{place.community}/{place.thread}/{message}"

    async def open_thread(
        self, place: Place, title: str, envelope: Envelope, sent_after: float | None
    ) -> str:
        with translated("View Channel, Send Messages and Create Public Threads"):
            parent = await self.servers.channel(place)
            if isinstance(parent, discord.ForumChannel):
                await self.servers.require(parent, _TO_POST)
                return await self._open_forum_post(parent, title, envelope, sent_after)
            if not isinstance(parent, discord.TextChannel):
                raise Unreachable("A scene needs a thread, so start it in a text or forum channel.")
            await self.servers.require(parent, _TO_OPEN)
            opening = await self._earlier_opening(parent, envelope, sent_after) if sent_after else None
            opening = opening or await parent.send(**_arguments(envelope), nonce=_nonce(envelope))
            await _start_thread(opening, title)
        if envelope.post.buttons:
            await self._add_controls(replace(place, thread=str(opening.id)), envelope, bool(sent_after))
        return str(opening.id)

    async def send(self, place: Place, envelope: Envelope) -> str:
        arguments = _arguments(envelope)
        if envelope.post.kind == "speech":
            # A webhook still works after the bot loses access. Check, so that the scene stops calling the model.
            async with self.servers.in_thread(place, "View Channel"):
                await self.servers.require_lately(place, _TO_SPEAK)
            try:
                return await self.webhooks.send(place, envelope.post)
            except NoWebhook as problem:
                note = "" if place.thread in self._told_of_labels else f"{rendering.SMALL_PRINT}{problem}"
                self._told_of_labels.add(place.thread)
                arguments["content"] = rendering.content(envelope.post, labelled=True) + note
        needs = "Attach Files" if envelope.post.file else "Send Messages in Threads"
        async with self.servers.in_thread(place, needs):
            send = partial(self._thread(place).send, **arguments, nonce=_nonce(envelope))
            return str((await self._draw(place, envelope.post, send)).id)

    async def edit(self, place: Place, message: str, envelope: Envelope) -> None:
        arguments: dict[str, Any] = {"view": None, "embeds": [], **_arguments(envelope)}
        # Only a new message can be silent.
        arguments.pop("silent", None)
        async with self.servers.in_thread(place, "Send Messages in Threads"):
            edit = partial(self._thread(place).get_partial_message(int(message)).edit, **arguments)
            await self._draw(place, envelope.post, edit)

    async def remove(self, place: Place, message: str) -> None:
        async with self.servers.in_thread(place, "View Channel and Read Message History"):
            with suppress(discord.NotFound):
                sent = await self._thread(place).fetch_message(int(message))
                # Without Manage Messages, a message can be deleted only by whoever sent it.
                if not (sent.webhook_id and await self.webhooks.remove(place, sent.webhook_id, sent.id)):
                    await sent.delete()

    async def find(self, place: Place, envelope: Envelope, after: str | None) -> str | None:
        async for message in self._newest_first(place, int(after or 0)):
            if message.webhook_id:
                # Webhook posts have no nonce, and this may be a late copy of an earlier one, so compare the text.
                named = message.author.name == rendering.webhook_name(envelope.post.speaker)
                fits = (named or is_ours(message, self._client)) and shows(message, envelope.post)
            elif not envelope.scene:
                fits = is_ours(message, self._client) and shows(message, envelope.post)
            else:
                # Only one post is unconfirmed at a time. Its text isn't compared, since an upgrade may reword it.
                fits = is_ours(message, self._client) and message.type in TYPED and not message.flags.silent
            # In a thread that was there before the scene, our earlier posts aren't this scene's.
            if fits and (after or self._opens(message, envelope.scene)):
                return str(message.id)
        return None

    async def copies(self, place: Place, envelope: Envelope, original: str, after: str | None) -> list[str]:
        if place.thread is None:
            return []  # Discord has dropped the repeat by its nonce.
        return [
            str(message.id)
            async for message in self._newest_first(place, int(after or 0))
            if str(message.id) != original
            and is_ours(message, self._client)
            and shows(message, envelope.post)
        ]

    async def read(self, place: Place, since: float) -> list[Message]:
        history = []
        async for message in self._newest_first(place, _snowflake(since)):
            history.append(message)
            if len(history) > MOST_MESSAGES:
                raise Unreachable(TOO_MANY_MESSAGES)
        if self.sent_at(place.thread or "0") >= since and (starter := await self._starter(place)):
            history.append(starter)
        return [read for message in reversed(history) if (read := self.message_of(message, place))]

    def message_of(self, message: discord.Message, place: Place) -> Message | None:
        read = message_of(message, place, self._client, self.session)
        # To hear our own persona as a stranger would double its turn in every prompt, so this is checked twice.
        return (
            replace(read, by="us") if read and read.by == "webhook" and self.webhooks.sent(message) else read
        )

    async def thread_on(self, place: Place, message: str) -> Place:
        with translated("Create Public Threads"):
            channel = self._client.get_partial_messageable(int(place.channel), guild_id=int(place.community))
            await _start_thread(channel.get_partial_message(int(message)), _QUESTION)
        return replace(place, thread=message)

    async def tell(self, message: Message, reply: Reply) -> None:
        if reply.transient:
            return
        # A message to a channel is sent as one to a thread is.
        place = replace(message.place, thread=message.place.thread or message.place.channel)
        try:
            with translated("Send Messages"):
                for piece in split(reply.text, self.capacity, self.size):
                    await self._thread(place).send(**_arguments(Envelope("", "", notice(piece))))
        except (Unsure, Unreachable, Rejected) as error:
            log.warning("An answer to a mention was lost: %s", error)

    @contextmanager
    def drafting(self, place: Place, persona: Persona) -> Iterator[Callable[[str], None] | None]:
        typing = asyncio.create_task(self._keep_typing(place))
        try:
            yield None
        finally:
            typing.cancel()

    async def _draw(
        self, place: Place, post: Post, write: Callable[..., Awaitable[discord.Message]]
    ) -> discord.Message:
        """Send or edit with an embed if possible. Given no arguments, `write` writes the plain form."""
        if not post.parts or post.kind == "speech" or not await self.servers.may_embed(place):
            return await write()
        try:
            message = await write(content=embeds.caption(post) or None, embeds=[embeds.embed(post)])
        except discord.HTTPException as error:
            if error.code not in _EMBED_REFUSED:
                raise
            return await write()
        if message.embeds:
            return message
        # Discord can also drop the embed and report success.
        plain = rendering.content(embeds.plain_form(post))
        return await message.edit(content=plain, embeds=[], allowed_mentions=rendering.allowed_mentions(post))

    async def _keep_typing(self, place: Place) -> None:
        while place.thread and (now := time.monotonic()) >= self._next_typing:
            self._next_typing = now + _TYPING_GAP_SECONDS
            with suppress(Exception):
                await self._thread(place).typing()
            await asyncio.sleep(_TYPING_LASTS_SECONDS)

    async def _newest_first(self, place: Place, after: int) -> AsyncIterator[discord.Message]:
        async with self.servers.in_thread(place, "View Channel and Read Message History"):
            # Without the permission, Discord answers as if the thread were empty.
            await self.servers.require(await self.servers.channel(place), _TO_READ)
            async for message in self._thread(place).history(limit=None):
                if message.id <= after:
                    return
                yield message

    async def _starter(self, place: Place) -> discord.Message | None:
        """The message that a text channel's thread was started from. It stays in the channel."""
        with translated("View Channel and Read Message History"), suppress(discord.NotFound):
            if isinstance(parent := await self.servers.channel(place), discord.TextChannel):
                return await parent.fetch_message(int(place.thread or 0))
        return None

    async def _earlier_opening(
        self, parent: discord.TextChannel, envelope: Envelope, sent_after: float
    ) -> discord.Message | None:
        earliest = discord.Object(_snowflake(sent_after - CLOCK_SKEW_SECONDS))
        async for message in parent.history(limit=None, after=earliest, oldest_first=False):
            if self._opens(message, envelope.scene):
                return message
        return None

    async def _add_controls(self, place: Place, opening: Envelope, may_be_there: bool) -> None:
        """A thread's copy of its starter message shows no buttons, so its first message repeats them."""
        if may_be_there:
            async for message in self._newest_first(place, 0):
                if self._opens(message, opening.scene):
                    return
        controls = Envelope(
            opening.scene, f"{opening.marker}.controls", notice(_CONTROLS, *opening.post.buttons)
        )
        try:
            with translated("Send Messages in Threads"):
                # Silent, so that `find` doesn't mistake it for one of the scene's logged posts.
                await self._thread(place).send(**_arguments(controls), silent=True, nonce=_nonce(controls))
        except Rejected as reason:
            # The channel still has the buttons, and the thread has the commands.
            log.warning("A thread's controls were rejected: %s", reason)

    async def _open_forum_post(
        self, forum: discord.ForumChannel, title: str, envelope: Envelope, sent_after: float | None
    ) -> str:
        if sent_after:
            earliest = _snowflake(sent_after - CLOCK_SKEW_SECONDS)
            for thread in await forum.guild.active_threads():
                is_candidate = thread.parent_id == forum.id and thread.id > earliest and thread.name == title
                if is_candidate and self._opens(await thread.fetch_message(thread.id), envelope.scene):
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
        body = internals.forum_post_body(_arguments(envelope), opened)
        lane, status = Lane(), 429
        while status == 429:
            status, answer = await self._once.post(lane, f"/channels/{forum.id}/threads", body, as_bot=True)
        if status >= 300:
            raise failure(status, answer.get("code", 0), "Send Messages")
        return str(answer["id"])

    def _opens(self, message: discord.Message, scene: str) -> bool:
        rows = (row for row in message.components if isinstance(row, discord.ActionRow))
        buttons = (read_button(child.custom_id or "") for row in rows for child in row.children)
        return message.author == self._client.user and any(
            button and button.scene == scene for button in buttons
        )

    def _thread(self, place: Place) -> discord.PartialMessageable:
        # Archived threads aren't cached, and need not be: a post reopens them.
        return self._client.get_partial_messageable(int(place.thread or 0), guild_id=int(place.community))


async def _start_thread(message: discord.PartialMessage, title: str) -> None:
    try:
        await message.create_thread(name=title, auto_archive_duration=_ARCHIVE_MINUTES)
    except discord.HTTPException as error:
        if error.code != _THREAD_EXISTS:
            raise


def _arguments(envelope: Envelope) -> dict[str, Any]:
    post = envelope.post
    arguments: dict[str, Any] = {
        "content": rendering.content(embeds.plain_form(post)),
        "allowed_mentions": rendering.allowed_mentions(post),
    }
    if not envelope.scene:
        # `find` uses the silent flag to tell this from the scene's logged posts.
        arguments["silent"] = True
    if post.file:
        arguments["file"] = rendering.file(post.file)
    if post.buttons:
        arguments["view"] = rendering.view(envelope.scene, post.buttons)
    return arguments


def _nonce(envelope: Envelope) -> str:
    """A nonce that is the same for each attempt at a post, so that Discord drops the repeats."""
    return blake2s(envelope.marker.encode(), digest_size=12).hexdigest()


def _snowflake(moment: float) -> int:
    return max(time_snowflake(datetime.fromtimestamp(max(moment, 0), UTC)), 0)
