"""Slack's messages and people in the core's terms."""

import asyncio
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from html import unescape
from typing import Any

import emoji_data_python

from bot.chat.platform import Attachment, Message, Place, Rejected, Unreachable, Unsure
from bot.platforms.slack.api import SlackApi
from bot.platforms.slack.command_prefix import after_mention, after_prefix
from bot.platforms.slack.content import embedded_in, files_in, replied_to, text_of
from personas.log.events import ALIAS, Person
from personas.scene.posts import NARRATOR
from personas.text import one_line

_TYPED = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
_REFERENCE = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_USER = re.compile(r"<@(\w+)(?:\|[^<>]*)?>")
_ENTITY = re.compile("&(?:amp|lt|gt);")
_EMOJI = re.compile(r":[\w+-]+:(?::skin-tone-\d:)?")
_REMEMBER_SECONDS = 300
# Slack wants an acknowledgement within 3 seconds, so after this long the user's id stands in for their name.
_LOOKUP_SECONDS = 0.8


@dataclass(frozen=True)
class Member:
    """A person in the workspace, and whether they are a moderator."""

    person: Person
    moderator: bool = False


class Reader:
    """A translator of Slack's messages and users into the core's types.

    `team`, `user` and `bot` are the app's own ids, set at login.
    """

    team = user = bot = ""

    def __init__(self, api: SlackApi) -> None:
        self._api = api
        self._members: dict[str, tuple[float, asyncio.Task[Member]]] = {}

    def place(self, channel: str, thread: str | None = None) -> Place:
        return Place("slack", self.team, channel, thread)

    def is_from_others(self, raw: dict[str, Any]) -> bool:
        return raw.get("subtype") in _TYPED and not self.is_ours(raw)

    def is_ours(self, raw: dict[str, Any]) -> bool:
        return raw.get("bot_id") == self.bot or raw.get("user") == self.user

    def mentions_us(self, raw: dict[str, Any]) -> bool:
        return self.user in _USER.findall(raw.get("text", ""))

    async def member(self, user: str, patience: float | None = _LOOKUP_SECONDS) -> Member:
        asked_at, lookup = self._members.get(user, (0, None))
        if lookup is None or time.monotonic() - asked_at > _REMEMBER_SECONDS:
            lookup = asyncio.create_task(self._look_up(user))
            self._members[user] = time.monotonic(), lookup
        await asyncio.wait([lookup], timeout=patience)
        return lookup.result() if lookup.done() else Member(Person(id=user, name=user))

    async def message(
        self, raw: dict[str, Any], place: Place, patience: float | None = _LOOKUP_SECONDS
    ) -> Message:
        if self.is_ours(raw):
            # The marker of a logged post has its scene and its event, with dots between.
            is_unlogged = "." not in raw.get("metadata", {}).get("event_payload", {}).get("marker", ".")
            text = restored(raw["text"], {}) if is_unlogged else ""
            return Message(
                raw["ts"], place, Person(id=self.user, name=NARRATOR), text, float(raw["ts"]), by="us"
            )
        stored = text_of(raw)
        author, (text, mentioned) = await asyncio.gather(
            self._author(raw, patience), self.typed(stored, patience)
        )
        question, count = re.subn(rf"<@{self.user}(?:\|[^<>]*)?>[:,]? ?", "", stored)
        is_an_alias = raw.get("bot_id") and raw.get("username")
        return Message(
            raw["ts"],
            place,
            author.person,
            text,
            float(raw["ts"]),
            by="webhook" if is_an_alias else "bot" if raw.get("bot_id") else "person",
            mentions_us=count > 0,
            question=(await self.typed(question, patience))[0] if count else None,
            command=await self.command_in(stored, patience),
            moderator=author.moderator,
            mentioned=mentioned,
            embedded=(await self.typed(embedded, patience))[0]
            if (embedded := embedded_in(raw, place))
            else "",
            attachments=tuple(
                Attachment(file.get("name") or "file", file.get("size", 0), partial(self._api.download, file))
                for file in files_in(raw, place)
            ),
            reply_to=replied_to(raw, place),
            edited="edited" in raw or any(file.get("mode") == "tombstone" for file in raw.get("files", ())),
        )

    async def command_in(self, stored: str, patience: float | None = _LOOKUP_SECONDS) -> str | None:
        """The text after a leading mention of us, or after the prefix."""
        if (lead := _USER.match(stored := stored.lstrip())) and lead[1] == self.user:
            return after_mention((await self.typed(stored[lead.end() :], patience))[0])
        return after_prefix((await self.typed(stored, patience))[0])

    async def typed(
        self, stored: str, patience: float | None = _LOOKUP_SECONDS
    ) -> tuple[str, tuple[Person, ...]]:
        """What a person typed before Slack rewrote it, and the people whom it mentions."""
        users = dict.fromkeys(_USER.findall(stored))
        members = await asyncio.gather(*(self.member(user, patience) for user in users))
        people = {member.person.id: member.person for member in members}

        return restored(stored, people), tuple(person for person in people.values() if person.id != self.user)

    async def _author(self, raw: dict[str, Any], patience: float | None) -> Member:
        if not raw.get("bot_id"):
            return await self.member(raw["user"], patience)
        name = raw.get("username") or raw.get("bot_profile", {}).get("name") or "A bot"
        # Every alias shares the proxy's id.
        key = f"{ALIAS}{one_line(name)}" if raw.get("username") else raw["bot_id"]
        return Member(Person(id=key, name=one_line(name)))

    async def _look_up(self, user: str) -> Member:
        with suppress(Unsure, Unreachable, Rejected):
            found = (await self._api.call("users.info", user=user))["user"]
            profile = found.get("profile", {})
            name = one_line(
                profile.get("display_name") or profile.get("real_name") or found.get("name") or user
            )
            # In a shared channel, another workspace's admin is no moderator of ours.
            in_charge = (found.get("is_admin") or found.get("is_owner")) and found.get(
                "team_id", self.team
            ) == self.team
            return Member(Person(id=user, name=name), bool(in_charge))
        self._members.pop(user, None)
        return Member(Person(id=user, name=user))


def restored(stored: str, people: Mapping[str, Person]) -> str:
    def restore(reference: re.Match[str]) -> str:
        target, label = reference.groups()
        match target[0]:
            case "@" if target[1:] in people:
                return f"@{people[target[1:]].name}"
            case "#":
                return f"#{label or 'channel'}"
            case "!":
                return label or f"@{target[1:]}"
        # Slack turns a typed "example.com" into a full URL, and keeps the typed text as its label.
        return (label if target.endswith(label) else f"{label} ({target})") if label else target

    text = _ENTITY.sub(lambda entity: unescape(entity[0]), _REFERENCE.sub(restore, stored))
    return _EMOJI.sub(lambda name: emoji_data_python.replace_colons(name[0], strip=False), text).strip()
