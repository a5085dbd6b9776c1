"""What a Discord message shows, as text."""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta

import discord

from bot.chat.heard import hides_a_link, quoted
from personas.actions.messages import sticker_note

CUSTOM_EMOJI = re.compile(r"<a?(:\w+:)\d+>")
_MARKUP = re.compile(
    r"<(?:(?P<kind>@[!&]?|#)(?P<id>\d{1,20})|t:(?P<time>-?\d{1,11})(?::(?P<style>[a-zA-Z]))?"
    r"|(?P<command>/[\w' -]{1,100}):\d+|id:(?P<page>[a-z-]+)(?::\d+)?)>"
)
# Each reader sees a timestamp in their own time zone, which we aren't told.
_TIME_STYLES = {"t": "%H:%M UTC", "T": "%H:%M:%S UTC", "d": "%d %B %Y", "D": "%d %B %Y"}
_FULL_TIME = "%A, %d %B %Y %H:%M UTC"
_EPOCH = datetime.fromtimestamp(0, UTC)


def readable(text: str, message: discord.Message) -> str:
    """With names, times and commands in place of their markup."""
    if "<" not in text:
        return text

    def shown(found: re.Match[str]) -> str:
        if found["time"]:
            moment = _EPOCH + timedelta(seconds=max(int(found["time"]), -(10**10)))
            return moment.strftime(_TIME_STYLES.get(found["style"], _FULL_TIME))
        if found["kind"]:
            return found["kind"][0] + _name_of(found["kind"], int(found["id"]), message)
        return found["command"] or f"#{found['page']}"

    return CUSTOM_EMOJI.sub(r"\1", _MARKUP.sub(shown, text))


def embedded_in(message: discord.Message) -> str:
    """All that it shows besides its text and its files."""
    forwards = (
        quoted("Forwarded", "\n".join([each.content, *_extras(each)])) for each in message.message_snapshots
    )
    poll = [_poll(message.poll)] if message.poll else []
    return readable("\n".join([*_extras(message), *forwards, *poll]), message)


def _extras(message: discord.Message | discord.MessageSnapshot) -> Iterator[str]:
    embeds = (each for each in message.embeds if not (_is_a_preview(each) and hides_a_link(message.content)))
    yield from filter(None, map(_embed, embeds))
    yield from _texts_in(message.components)
    yield from (sticker_note(sticker.name) for sticker in message.stickers)


def _embed(embed: discord.Embed) -> str:
    fields = (f"{field.name}: {field.value}" for field in embed.fields)
    text = "\n".join(
        filter(None, (embed.author.name, embed.title, embed.description, *fields, embed.footer.text))
    )
    return quoted("Link preview", text) if text and _is_a_preview(embed) else text


def _is_a_preview(embed: discord.Embed) -> bool:
    return embed.type not in ("rich", None)


def _texts_in(components: Iterable[object]) -> Iterator[str]:
    for component in components:
        if isinstance(component, discord.TextDisplay):
            yield component.content
        yield from _texts_in(getattr(component, "children", ()))


def _poll(poll: discord.Poll) -> str:
    return quoted("Poll", "\n".join([poll.question, *(f"- {answer.text}" for answer in poll.answers)]))


def _name_of(kind: str, number: int, message: discord.Message) -> str:
    guild = message.guild
    if kind == "#":
        return channel.name if guild and (channel := guild.get_channel_or_thread(number)) else "unknown"
    if kind == "@&":
        return role.name if guild and (role := guild.get_role(number)) else "unknown-role"
    user = discord.utils.get(message.mentions, id=number) or (guild and guild.get_member(number))
    return user.display_name if user else "unknown-user"
