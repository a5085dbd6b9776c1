"""Posts in Discord's terms."""

import re
from collections.abc import Iterable
from io import BytesIO
from typing import Any

import discord

from bot.chat.markdown import with_times_signs
from bot.platforms.buttons import button_id
from bot.platforms.discord import internals
from personas.log.events import Button
from personas.scene.options import Option
from personas.scene.posts import File, Post
from personas.text import literal

# The rest of Discord's 2,000 characters is for a name label, a mention and a note on permissions.
CAPACITY = 1750
MOST_CHOICES = 25
SMALL_PRINT = "\n-# "

_TWEMOJI = "https://cdn.jsdelivr.net/gh/jdecked/twemoji@16.0.1/assets/72x72"
_MENTION = re.compile(r"@(?=everyone|here)|(?<=<)@(?=[!&]?\d)")
# Discord makes a link of a bare address or invite, whatever Markdown around it is escaped.
_AUTOLINK = re.compile(r"(?i)(?<=:)(?=//)|(?<=discord)(?=(?:app)?\.(?:gg|com)/)")
_FORBIDDEN_IN_NAMES = re.compile(r"(?i)d(?=iscord)|c(?=lyde)|^e(?=veryone$)|^h(?=ere$)|`(?=``)")
_HAIR_SPACE = "\u200a"


def disarm(text: str) -> str:
    """`allowed_mentions` stops the ping; this stops the text from even looking like one."""
    return _MENTION.sub("@\u200b", text)


def as_sent(markdown: str) -> str:
    return disarm(with_times_signs(markdown))


def unlinked(text: str) -> str:
    """With a zero-width space in each address, so that it stays text."""
    return _AUTOLINK.sub("\u200b", text)


def content(post: Post, *, labelled: bool = False) -> str:
    text = as_sent(post.text)
    if labelled or post.kind == "report":
        text = f"{post.emoji} **{disarm(literal(post.speaker))}**\n{text}".lstrip()
    return f"<@{post.mention.id}> {text}" if post.mention else text


def allowed_mentions(post: Post) -> discord.AllowedMentions:
    allowed = discord.AllowedMentions.none()
    if post.mention:
        allowed.users = [discord.Object(int(post.mention.id))]
    return allowed


def webhook_name(name: str) -> str:
    """The name, as near as Discord's rules for webhooks allow."""
    return _FORBIDDEN_IN_NAMES.sub(rf"\g<0>{_HAIR_SPACE}", name).ljust(2, "\u17b5")[:80]


def avatar_url(emoji: str) -> str:
    # Twemoji's file names keep the variation selector only in joined sequences.
    points = emoji if "\u200d" in emoji else emoji.replace("\ufe0f", "")
    return f"{_TWEMOJI}/{'-'.join(f'{ord(point):x}' for point in points)}.png"


def file(file: File) -> discord.File:
    return discord.File(BytesIO(file.content), file.name)


def view(scene: str, buttons: tuple[Button, ...]) -> discord.ui.View:
    row = discord.ui.View(timeout=None)
    for button in buttons:
        row.add_item(discord.ui.Button(label=button.label, custom_id=button_id(scene, button)))
    # Clicks are answered from their ids, which outlive the process.
    internals.untrack(row)
    return row


def form(identifier: str, command: str, fields: Iterable[Option]) -> discord.ui.Modal:
    modal = discord.ui.Modal(title=command.title(), custom_id=identifier)
    for option in fields:
        field: discord.ui.Item[discord.ui.Modal]
        if option.choices:
            choices = [discord.SelectOption(label=choice) for choice in option.choices[:MOST_CHOICES]]
            field = discord.ui.Select(
                custom_id=option.name,
                options=choices,
                required=option.required,
                min_values=int(option.required),
            )
        else:
            style = discord.TextStyle.paragraph if option.most > 200 else discord.TextStyle.short
            length = min(option.most, 4000)
            field = discord.ui.TextInput(
                custom_id=option.name, style=style, max_length=length, required=option.required
            )
        modal.add_item(
            discord.ui.Label(text=option.name.capitalize(), description=option.help, component=field)
        )
    internals.untrack(modal)
    return modal


def filled(data: dict[str, Any]) -> dict[str, str]:
    fields = (label["component"] for label in data["components"])
    return {field["custom_id"]: field.get("value") or "".join(field.get("values", ())) for field in fields}
