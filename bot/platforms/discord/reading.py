"""Discord's messages and places in the core's terms."""

import re
from dataclasses import replace

import discord

from bot.chat.platform import Message, Place
from bot.platforms.discord import embeds, rendering
from personas.log.events import Person
from personas.scene.posts import Post
from personas.text import one_line

NAME = "discord"

_PLURALKIT = 466378653216014359
_REFERENCE = re.compile(r"<((?:@[!&]?|#)\d+)>")
_CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")
TYPED = (discord.MessageType.default, discord.MessageType.reply)


def person_of(user: discord.abc.User) -> Person:
    return Person(id=str(user.id), name=one_line(user.display_name) or user.name)


def place_of(guild_id: int, channel: discord.abc.Snowflake) -> Place:
    if isinstance(channel, discord.Thread):
        return Place(NAME, str(guild_id), str(channel.parent_id), str(channel.id), channel.is_private())
    return Place(NAME, str(guild_id), str(channel.id))


def is_ours(message: discord.Message, client: discord.Client) -> bool:
    if message.webhook_id:
        return message.application_id == client.application_id
    return message.author == client.user


def shows(message: discord.Message, post: Post) -> bool:
    """Whether the message is the post, drawn as an embed or in its plain form."""
    # An embed beside a post's plain text is only Discord's preview of a link.
    if message.embeds and message.content == embeds.caption(post):
        seen = _wording(embeds.text_of(message.embeds[0]))
        return bool(post.parts) and seen == _wording(embeds.text_of(embeds.embed(post)))
    labelled = post.kind == "speech" and not message.webhook_id
    return _wording(message.content) == _wording(
        rendering.content(embeds.plain_form(post), labelled=labelled)
    )


def message_of(message: discord.Message, place: Place, client: discord.Client) -> Message | None:
    """None for our own posts, and for Discord's system messages."""
    if message.type not in TYPED or is_ours(message, client):
        return None
    person, at = person_of(message.author), message.created_at.timestamp()
    # Mentioning the role that Discord makes for a bot looks just like mentioning the bot.
    roles = (role.tags.bot_id for role in message.role_mentions if role.tags)
    mentions_us = client.user is not None and client.user.id in (*message.raw_mentions, *roles)
    text, edited = _as_typed(message), message.edited_at is not None
    read = Message(str(message.id), place, person, text, at, mentions_us=mentions_us, edited=edited)
    if message.webhook_id and message.application_id == _PLURALKIT:
        # Every alias shares the proxy's webhook, and so its id.
        return replace(read, by="proxy", person=Person(id=f"alias:{person.name}", name=person.name))
    return replace(read, by="bot") if message.author.bot or message.webhook_id else read


def _as_typed(message: discord.Message) -> str:
    names = {f"@{user.id}": f"@{user.display_name}" for user in message.mentions}
    names |= {f"@&{role.id}": f"@{role.name}" for role in message.role_mentions}
    names |= {f"#{channel.id}": f"#{channel.name}" for channel in message.channel_mentions}
    text = _REFERENCE.sub(lambda found: names.get(found[1].replace("!", ""), found[0]), message.content)
    return _CUSTOM_EMOJI.sub(r"\1", text)


def _wording(content: str) -> list[str]:
    """The words to compare two messages by.

    Discord may change spacing and emoji, and only one attempt at a post carries the note on permissions.
    """
    return re.findall(r"\w+", _CUSTOM_EMOJI.sub(r"\1", content.partition(rendering.SMALL_PRINT)[0]))
