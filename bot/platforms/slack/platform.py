"""Posting to Slack's threads, and reading them back."""

import logging
from collections.abc import AsyncIterator, Set
from contextlib import suppress
from functools import partial
from typing import Any

from async_lru import alru_cache

from bot.chat.platform import (
    CLOCK_SKEW_SECONDS,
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
from bot.chat.removal import take_back
from bot.commands.dispatch import refused
from bot.platforms.slack import rendering
from bot.platforms.slack.api import NoSuchMessage, SlackApi
from bot.platforms.slack.command_prefix import MENTION, PREFIX
from bot.platforms.slack.reading import Reader
from bot.scenes.outbox import pieces
from personas.log.events import Person
from personas.scene.posts import File, notice

log = logging.getLogger(__name__)

_MARKED = "greenroom_post"


class SlackPlatform(Platform):
    """The Slack adapter, which opens threads and sends, edits, finds and reads their messages."""

    name = "slack"
    capacity = rendering.CAPACITY
    tip = f"Slack runs no slash command in a thread, so type `{PREFIX}summary` here, or mention me with any command."
    # The workspace's URL, set at login.
    address = ""

    def __init__(self, api: SlackApi, reader: Reader, slash: str) -> None:
        self._api, self._reader, self._slash = api, reader, slash
        self._readers_of = alru_cache(maxsize=4096, ttl=60)(self._ask_for_readers)
        self._members_of = alru_cache(ttl=60)(self._ask_for_members)

    async def has_role(self, place: Place, person: Person, roles: Set[str]) -> bool:
        # On Slack a role is a user group, whose id starts with S. The other ids are Discord roles.
        for group in (role for role in roles if role.startswith("S")):
            if person.id in await self._members_of(group):
                return True
        return False

    async def is_moderator(self, place: Place, person: str) -> bool:
        return (await self._reader.member(person, patience=None)).moderator

    async def readers(self, place: Place) -> Readers:
        return await self._readers_of(place.channel)

    def size(self, text: str) -> int:
        return len(rendering.escaped(text))

    def sent_at(self, message: str) -> float:
        return float(message)

    def link(self, place: Place, message: str) -> str:
        address = f"{self.address}archives/{place.channel}/p{message.replace('.', '')}"
        return address if message == place.thread else f"{address}?thread_ts={place.thread}"

    async def open_thread(
        self, place: Place, title: str, envelope: Envelope, sent_after: float | None
    ) -> str:
        async def post() -> str:
            if sent_after and (found := await self._marked(self._channel_since(place, sent_after), envelope)):
                return found[0]
            return await self.send(place, envelope)

        return await self._api.joining(place.channel, post)

    async def send(self, place: Place, envelope: Envelope) -> str:
        post = envelope.post
        if post.file:
            # Slack posts an upload asynchronously, and returns no message id.
            await self._upload(place, post.file)
            return ""
        icon = {"icon_url": post.picture} if post.picture else {"icon_emoji": rendering.icon(post.emoji)}
        face = {"username": post.speaker, **icon} if post.kind == "speech" else {}
        sent = await self._api.call(
            "chat.postMessage",
            **_target(place),
            **rendering.message(post, envelope.scene, PREFIX if envelope.scene else MENTION),
            **face,
            metadata={"event_type": _MARKED, "event_payload": {"marker": envelope.marker}},
            unfurl_links=False,
            unfurl_media=False,
        )
        if place.thread and not sent.get("message", {}).get("thread_ts"):
            await self._withdraw_if_stray(place, sent["ts"])
        return str(sent["ts"])

    async def edit(self, place: Place, message: str, envelope: Envelope) -> None:
        body = rendering.message(envelope.post, envelope.scene, PREFIX)
        await self._api.call("chat.update", channel=place.channel, ts=message, **body)

    async def remove(self, place: Place, message: str) -> None:
        with suppress(NoSuchMessage):
            await self._api.call("chat.delete", channel=place.channel, ts=message)

    async def find(self, place: Place, envelope: Envelope, after: str | None) -> str | None:
        replies = self._replies(place, after or "0")
        if (file := envelope.post.file) is None:
            return next(iter(await self._marked(replies, envelope)), None)
        ours = [
            raw async for raw in replies if raw.get("user") == self._reader.user and raw["ts"] > (after or "")
        ]
        return "" if any(each["name"] == file.name for raw in ours for each in raw.get("files", ())) else None

    async def copies(self, place: Place, envelope: Envelope, original: str, after: str | None) -> list[str]:
        messages = (
            self._replies(place, after or "0")
            if place.thread
            else self._channel_since(place, float(original))
        )
        return [message for message in await self._marked(messages, envelope) if message != original]

    async def read(self, place: Place, since: float) -> list[Message]:
        reading = partial(self._read, place, since)
        # Only a person's command reads from the start, so only then may the bot join the channel.
        return await (reading() if since else self._api.joining(place.channel, reading))

    def prefix_in(self, place: Place, *, is_a_scene: bool) -> str:
        """What a command must start with there. Slack runs no slash command in a thread."""
        if place.thread is None:
            return f"{self._slash} "
        return PREFIX if is_a_scene else MENTION

    async def tell(self, message: Message, reply: Reply) -> None:
        prefix = self.prefix_in(message.place, is_a_scene=not message.mentions_us)
        await self.tell_user(message.place, message.person.id, reply, prefix)

    async def tell_user(self, place: Place, user: str, reply: Reply, prefix: str) -> None:
        try:
            if reply.file:
                reply = await self.share(place, reply.text, reply.file)
            for body in self.bodies(reply, prefix):
                await self._api.call("chat.postEphemeral", **_target(place), user=user, **body)
        except (Unsure, Unreachable, Rejected) as error:
            log.warning("A private answer on Slack was lost: %s", error)

    async def share(self, place: Place, text: str, file: File) -> Reply:
        """Slack has no private file, so it goes where the command was given."""
        try:
            await self._api.joining(place.channel, partial(self._upload, place, file))
        except (Unsure, Unreachable, Rejected) as error:
            return refused(f"I couldn't upload the file. {error}")
        return Reply(text)

    async def _read(self, place: Place, since: float) -> list[Message]:
        # Each page repeats the thread's first message, whatever its age.
        raws: dict[str, dict[str, Any]] = {}
        async for raw in self._replies(place, f"{max(since, 0):.6f}"):
            if float(raw["ts"]) >= since and (self._reader.is_from_others(raw) or self._reader.is_ours(raw)):
                raws[raw["ts"]] = raw
            if len(raws) > MOST_MESSAGES:
                raise Unreachable(TOO_MANY_MESSAGES)
        return [await self._reader.message(raws[ts], place, patience=None) for ts in sorted(raws, key=float)]

    async def _withdraw_if_stray(self, place: Place, message: str) -> None:
        """A reply to a thread that was deleted can land in the channel instead."""
        try:
            await self._api.call("conversations.replies", channel=place.channel, ts=place.thread, limit=1)
        except Unreachable:
            await take_back(self, place, message)
            raise

    async def _ask_for_readers(self, channel: str) -> Readers:
        try:
            about = (await self._api.call("conversations.info", channel=channel))["channel"]
        except Unreachable:
            # Cached too, or an app without the scopes would ask again at every turn.
            return Readers.UNKNOWN
        if about.get("is_shared") or about.get("is_pending_ext_shared"):
            return Readers.UNKNOWN
        return Readers.EVERYBODY if about.get("is_private") is False else Readers.SOME

    async def _ask_for_members(self, group: str) -> frozenset[str]:
        return frozenset((await self._api.call("usergroups.users.list", usergroup=group))["users"])

    async def _upload(self, place: Place, file: File) -> None:
        slot = await self._api.call(
            "files.getUploadURLExternal", filename=file.name, length=len(file.content)
        )
        await self._api.upload(slot["upload_url"], file.content)
        where = {"channel_id": place.channel, **({"thread_ts": place.thread} if place.thread else {})}
        await self._api.call(
            "files.completeUploadExternal", files=[{"id": slot["file_id"], "title": file.name}], **where
        )

    def bodies(self, reply: Reply, prefix: str) -> list[dict[str, Any]]:
        link = f" [Open the thread]({self.link(reply.see, str(reply.see.thread))})" if reply.see else ""
        return [rendering.message(piece, "", prefix) for piece in pieces(notice(reply.text + link), self)]

    def _replies(self, place: Place, oldest: str) -> AsyncIterator[dict[str, Any]]:
        return self._api.pages("conversations.replies", channel=place.channel, ts=place.thread, oldest=oldest)

    def _channel_since(self, place: Place, moment: float) -> AsyncIterator[dict[str, Any]]:
        return self._api.pages(
            "conversations.history", channel=place.channel, oldest=f"{moment - CLOCK_SKEW_SECONDS:.6f}"
        )

    async def _marked(self, messages: AsyncIterator[dict[str, Any]], envelope: Envelope) -> list[str]:
        return [
            raw["ts"]
            async for raw in messages
            if raw.get("metadata", {}).get("event_payload", {}).get("marker") == envelope.marker
            and raw.get("bot_id") == self._reader.bot
        ]


def _target(place: Place) -> dict[str, str]:
    return {"channel": place.channel, **({"thread_ts": place.thread} if place.thread else {})}
