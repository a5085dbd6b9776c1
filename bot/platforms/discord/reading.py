"""Discord's messages and places in the core's terms."""

import re

import discord

from bot.platforms.protocol import Message, Place
from personas.events import Person
from personas.text import one_line

NAME = "discord"

_PLURALKIT = 466378653216014359
_REFERENCE = re.compile(r"<((?:@[!&]?|#)\d+)>")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")
_TYPED = (discord.MessageType.default, discord.MessageType.reply)


def person_of(user: discord.abc.User) -> Person:
    return Person(id=str(user.id), name=one_line(user.display_name) or user.name)


def place_of(guild_id: int, channel: discord.abc.Snowflake) -> Place:
    if isinstance(channel, discord.Thread):
        return Place(NAME, str(guild_id), str(channel.parent_id), str(channel.id), channel.is_private())
    return Place(NAME, str(guild_id), str(channel.id))


def is_from_a_person(message: discord.Message) -> bool:
    return message.type in _TYPED and (_is_repost(message) or not (message.author.bot or message.webhook_id))


def message_of(message: discord.Message, place: Place) -> Message:
    person = person_of(message.author)
    if reposted := _is_repost(message):
        # Every alias shares the proxy's webhook, and so its id.
        person = Person(id=f"alias:{person.name}", name=person.name)
    return Message(
        str(message.id), place, person, _as_typed(message), message.created_at.timestamp(), reposted
    )


def _as_typed(message: discord.Message) -> str:
    names = {f"@{user.id}": f"@{user.display_name}" for user in message.mentions}
    names |= {f"@&{role.id}": f"@{role.name}" for role in message.role_mentions}
    names |= {f"#{channel.id}": f"#{channel.name}" for channel in message.channel_mentions}
    text = _REFERENCE.sub(lambda found: names.get(found[1].replace("!", ""), found[0]), message.content)
    return _CUSTOM_EMOJI.sub(r"\1", text)


def _is_repost(message: discord.Message) -> bool:
    return message.webhook_id is not None and message.application_id == _PLURALKIT
