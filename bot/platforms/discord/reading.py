"""Discord's messages and places in the core's terms."""

import re
from contextlib import suppress
from dataclasses import replace

import aiohttp
import discord

from bot.chat.heard import quoted
from bot.chat.platform import Message, Place
from bot.platforms.discord import embeds, rendering
from bot.platforms.discord.content import CUSTOM_EMOJI, embedded_in, readable
from bot.platforms.discord.downloads import attachment
from personas.log.events import ALIAS, Person
from personas.scene.posts import Post
from personas.text import one_line

NAME = "discord"

# PluralKit and Tupperbox.
_PROXIES = (466378653216014359, 431544605209788416)
TYPED = (discord.MessageType.default, discord.MessageType.reply)
_POSTED = (*TYPED, discord.MessageType.chat_input_command, discord.MessageType.context_menu_command)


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


def message_of(
    message: discord.Message, place: Place, client: discord.Client, session: aiohttp.ClientSession
) -> Message | None:
    """None for Discord's system messages."""
    if message.type not in _POSTED:
        return None
    person, at = person_of(message.author), message.created_at.timestamp()
    if is_ours(message, client):
        return Message(str(message.id), place, person, message.content * _is_unlogged(message), at, by="us")
    reference = message.reference if message.type is discord.MessageType.reply else None
    replied = reference.resolved if reference and isinstance(reference.resolved, discord.Message) else None
    # In a channel, only a message that mentions us is read, so it brings along what it replies to.
    context = [replied] if replied and place.thread is None else []
    files = [file for each in (message, *context) for file in each.attachments]
    files += (file for each in message.message_snapshots for file in each.attachments)
    question = _without_mention(message, client)
    if question is None and place.thread and replied and is_ours(replied, client) and _is_unlogged(replied):
        # A reply to our answer is the next question.
        question = readable(message.content, message)
    read = Message(
        str(message.id),
        place,
        person,
        readable(message.content, message),
        at,
        by="bot" if message.author.bot else "person",
        mentions_us=question is not None or bool(replied and replied.webhook_id and is_ours(replied, client)),
        question=question,
        embedded="\n".join([*map(_as_context, context), embedded_in(message)]).strip(),
        attachments=tuple(attachment(session, each.filename, each.size, each.url) for each in files),
        reply_to=str(reference.message_id) if reference else None,
        edited=message.edited_at is not None,
    )
    if message.webhook_id and message.type in TYPED:
        # Every alias shares the proxy's webhook, and so its id.
        alias = Person(id=f"{ALIAS}{person.name}", name=person.name)
        return replace(read, person=alias, by="proxy" if message.application_id in _PROXIES else "webhook")
    return read if question is None else _with_permissions(read, message)


def _is_unlogged(ours: discord.Message) -> bool:
    return ours.flags.silent and not ours.components


def _without_mention(message: discord.Message, client: discord.Client) -> str | None:
    """None if it doesn't mention us. Mentioning the role that Discord makes for a bot looks just the same."""
    us = client.user.id if client.user else 0
    roles = (f"&{role.id}" for role in message.role_mentions if role.tags and role.tags.bot_id == us)
    text, count = re.subn(rf"<@(?:{'|'.join([f'!?{us}', *roles])})>[:,]? ?", "", message.content)
    return readable(text, message).strip() if count else None


def _with_permissions(read: Message, message: discord.Message) -> Message:
    """Only a message that arrives live says what its author may do."""
    allowed = discord.Permissions.none()
    if isinstance(message.author, discord.Member):
        # It is raised if a thread's channel isn't cached.
        with suppress(discord.ClientException):
            allowed = message.channel.permissions_for(message.author)
    return replace(read, moderator=allowed.manage_threads, reads_history=allowed.read_message_history)


def _as_context(replied: discord.Message) -> str:
    text = f"{readable(replied.content, replied)}\n{embedded_in(replied)}"
    return quoted(f"In reply to {person_of(replied.author).name}", text)


def _wording(content: str) -> list[str]:
    """The words to compare two messages by.

    Discord may change spacing and emoji, and only one attempt at a post carries the note on permissions.
    """
    return re.findall(r"\w+", CUSTOM_EMOJI.sub(r"\1", content.partition(rendering.SMALL_PRINT)[0]))
