"""A post's typed parts on Discord: as an embed, or as plain Markdown where the bot lacks Embed Links."""

from collections.abc import Sequence
from dataclasses import replace

import discord

from bot.chat.splitting import abridged, split
from bot.platforms.discord.rendering import CAPACITY, content, disarm, unlinked
from personas.scene.posts import Heading, Part, Post, Text, as_markdown

_MAX_TITLE, _MAX_DESCRIPTION, _MAX_FIELD_VALUE, _MAX_FIELDS, _MAX_TOTAL = 256, 4096, 1024, 25, 6000
_COLOUR = 0x2E8B4F
# Discord requires a field to have both a name and a value.
_BLANK = "\u200b"
_SHOWS_ALL = "/scene status"


def embed(post: Post) -> discord.Embed:
    return _embed(abridged(post.parts, lambda parts: _is_within_limits(_embed(parts)), _SHOWS_ALL))


def caption(post: Post) -> str:
    """The content that goes with the embed: the post's mention and label, if it has them."""
    return content(replace(post, text="", parts=())).strip()


def plain_form(post: Post) -> Post:
    """The post as Markdown that fits one message."""
    if not post.parts:
        return post
    parts = abridged(post.parts, lambda parts: len(_markdown(parts)) <= CAPACITY, _SHOWS_ALL)
    return replace(post, text=_markdown(parts), parts=())


def text_of(drawn: discord.Embed) -> str:
    fields = (text for field in drawn.fields for text in (field.name, field.value))
    return "\n".join(filter(None, (drawn.title, drawn.description, *fields)))


def _embed(parts: Sequence[Part]) -> discord.Embed:
    """The first section is the title and description. Each later one is a field, or several if it is long."""
    (title, description), *sections = _sections(parts)
    drawn = discord.Embed(title=title or None, description=_markdown(description) or None, colour=_COLOUR)
    for name, body in sections:
        for number, value in enumerate(split(_markdown(body), _MAX_FIELD_VALUE)):
            drawn.add_field(name=_BLANK if number else name or _BLANK, value=value or _BLANK, inline=False)
    return drawn


def _sections(parts: Sequence[Part]) -> list[tuple[str, list[Part]]]:
    """Each heading's text, with the parts under it."""
    sections: list[tuple[str, list[Part]]] = [] if isinstance(parts[0], Heading) else [("", [])]
    for part in parts:
        if isinstance(part, Heading):
            # Discord shows a title in bold already.
            sections.append((_markdown([Text(" · ".join(filter(None, (part.text, part.detail))))]), []))
        else:
            sections[-1][1].append(part)
    return sections


def _markdown(parts: Sequence[Part]) -> str:
    return unlinked(disarm(as_markdown(parts)))


def _is_within_limits(drawn: discord.Embed) -> bool:
    titles = (drawn.title, *(field.name for field in drawn.fields))
    return (
        len(drawn) <= _MAX_TOTAL
        and len(drawn.fields) <= _MAX_FIELDS
        and len(drawn.description or "") <= _MAX_DESCRIPTION
        and all(len(title or "") <= _MAX_TITLE for title in titles)
    )
