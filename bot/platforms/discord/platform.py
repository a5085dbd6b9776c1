"""Posting to Discord's threads, and reading them back."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator, Set
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import discord
from discord.utils import snowflake_time

from bot.chat.platform import (
    MOST_MESSAGES,
    TOO_MANY_MESSAGES,
    Envelope,
    Message,
    Place,
    Platform,
    Readers,
    Rejected,
    Reply,
    Unreachable,
    Unsure,
)
from bot.chat.splitting import split
from bot.platforms.discord import embeds, internals, rendering
from bot.platforms.discord.failures import translated
from bot.platforms.discord.no_retries import Once
from bot.platforms.discord.reading import NAME, TYPED, is_ours, message_of, shows
from bot.platforms.discord.sending import arguments_of, nonce_of, snowflake_at
from bot.platforms.discord.servers import Servers
from bot.platforms.discord.threads import TO_SPEAK, Threads
from bot.platforms.discord.webhooks import NoWebhook, Webhooks
from personas.cast.persona import Persona
from personas.log.events import Person
from personas.scene.posts import Post, notice

log = logging.getLogger(__name__)

# Without Embed Links, Discord refuses the request, or strips the embed and finds the message empty.
_EMBED_REFUSED = (50013, 50006)
_TYPING_LASTS_SECONDS = 9
# Limits typing indicators to 10 of the bot's 50 requests a second, leaving the rest for posts.
_TYPING_GAP_SECONDS = 0.1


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
        self._threads = Threads(client, self._once, self.servers)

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

    async def readers(self, place: Place) -> Readers:
        return Readers.EVERYBODY if await self.servers.is_open_to_all(place) else Readers.SOME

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
        return await self._threads.open(place, title, envelope, sent_after)

    async def thread_on(self, place: Place, message: str) -> Place:
        return await self._threads.start_on(place, message)

    async def send(self, place: Place, envelope: Envelope) -> str:
        arguments = arguments_of(envelope)
        if envelope.post.kind == "speech":
            # A webhook still works after the bot loses access. Check, so that the scene stops calling the model.
            async with self.servers.in_thread(place, "View Channel"):
                await self.servers.require_lately(place, TO_SPEAK)
            try:
                return await self.webhooks.send(place, envelope.post)
            except NoWebhook as problem:
                note = "" if place.thread in self._told_of_labels else f"{rendering.SMALL_PRINT}{problem}"
                self._told_of_labels.add(place.thread)
                arguments["content"] = rendering.content(envelope.post, labelled=True) + note
        needs = "Attach Files" if envelope.post.file else "Send Messages in Threads"
        async with self.servers.in_thread(place, needs):
            send = partial(self._threads.at(place).send, **arguments, nonce=nonce_of(envelope))
            return str((await self._draw(place, envelope.post, send)).id)

    async def edit(self, place: Place, message: str, envelope: Envelope) -> None:
        arguments: dict[str, Any] = {"view": None, "embeds": [], **arguments_of(envelope)}
        # Only a new message can be silent.
        arguments.pop("silent", None)
        async with self.servers.in_thread(place, "Send Messages in Threads"):
            edit = partial(self._threads.at(place).get_partial_message(int(message)).edit, **arguments)
            await self._draw(place, envelope.post, edit)

    async def remove(self, place: Place, message: str) -> None:
        async with self.servers.in_thread(place, "View Channel and Read Message History"):
            with suppress(discord.NotFound):
                sent = await self._threads.at(place).fetch_message(int(message))
                # Without Manage Messages, a message can be deleted only by whoever sent it.
                if not (sent.webhook_id and await self.webhooks.remove(place, sent.webhook_id, sent.id)):
                    await sent.delete()

    async def find(self, place: Place, envelope: Envelope, after: str | None) -> str | None:
        async for message in self._threads.newest_first(place, int(after or 0)):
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
            if fits and (after or self._threads.opens(message, envelope.scene)):
                return str(message.id)
        return None

    async def copies(self, place: Place, envelope: Envelope, original: str, after: str | None) -> list[str]:
        if place.thread is None:
            return []  # Discord has dropped the repeat by its nonce.
        return [
            str(message.id)
            async for message in self._threads.newest_first(place, int(after or 0))
            if str(message.id) != original
            and is_ours(message, self._client)
            and shows(message, envelope.post)
        ]

    async def read(self, place: Place, since: float) -> list[Message]:
        history = []
        async for message in self._threads.newest_first(place, snowflake_at(since)):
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

    async def tell(self, message: Message, reply: Reply) -> None:
        if reply.transient:
            return
        # A message to a channel is sent as one to a thread is.
        place = replace(message.place, thread=message.place.thread or message.place.channel)
        try:
            with translated("Send Messages"):
                for piece in split(reply.text, self.capacity, self.size):
                    await self._threads.at(place).send(**arguments_of(Envelope("", "", notice(piece))))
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
                await self._threads.at(place).typing()
            await asyncio.sleep(_TYPING_LASTS_SECONDS)

    async def _starter(self, place: Place) -> discord.Message | None:
        """The message that a text channel's thread was started from. It stays in the channel."""
        with translated("View Channel and Read Message History"), suppress(discord.NotFound):
            if isinstance(parent := await self.servers.channel(place), discord.TextChannel):
                return await parent.fetch_message(int(place.thread or 0))
        return None
