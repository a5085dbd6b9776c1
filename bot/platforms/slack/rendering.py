"""Posts in Slack's terms.

Text goes as rich-text blocks, which Slack never parses: whatever a model or a person wrote stays text.
"""

import json
from collections.abc import Iterator, Sequence
from html import escape
from itertools import groupby
from typing import Any

import emoji_data_python

from bot.chat.markdown import Span, plain, spans
from bot.chat.splitting import abridged
from bot.commands import COMMANDS
from bot.commands.parsing import command_named, is_command
from bot.platforms.buttons import button_id
from bot.platforms.slack.command_prefix import MENTION, PREFIX
from personas.scene.options import Upload
from personas.scene.posts import Heading, Monospace, Part, Post, as_markdown
from personas.text import literal

ACTION = "greenroom"
# Slack advises 4,000 characters of `text`, and may split a longer one by itself.
CAPACITY = 3800
_BUTTONS_A_ROW = 25
_MAX_HEADER = 150
# Slack allows 50, and a mention and the buttons may take one each.
_MAX_BLOCKS = 48
# Undocumented: `msg_blocks_too_long` is reported from about 13,000 characters (slackapi/bolt-js#2509).
_MAX_BLOCKS_JSON = 12_000
_SHOWS_ALL = f"{PREFIX}scene status"
_ICONS = {
    emoji_data_python.unified_to_char(emoji.unified).replace("\ufe0f", ""): f":{emoji.short_name}:"
    for emoji in emoji_data_python.emoji_data
}
_UNDRESSED = dict.fromkeys([0xFE0F, *range(0x1F3FB, 0x1F400)])


def escaped(text: str) -> str:
    return escape(text, quote=False)


def icon(emoji: str) -> str:
    return _ICONS.get(emoji.translate(_UNDRESSED), ":performing_arts:")


def message(post: Post, scene: str, prefix: str) -> dict[str, Any]:
    """The `blocks` of a post, and the `text` that notifications show. `prefix` starts a command where it goes."""
    text, blocks = _from_parts(post) if post.parts else _from_markdown(post, prefix)
    if post.mention:
        if blocks[0]["type"] != "rich_text":
            blocks.insert(0, _rich_text([Span(" ")]))
        blocks[0]["elements"][0]["elements"][:0] = [
            {"type": "user", "user_id": post.mention.id},
            {"type": "text", "text": " "},
        ]
        text = f"<@{post.mention.id}> {text}"
    if post.buttons:
        buttons = [
            {
                "type": "button",
                "text": plain_text(button.label),
                "action_id": f"{ACTION}:{number}",
                "value": button_id(scene, button),
            }
            for number, button in enumerate(post.buttons[:_BUTTONS_A_ROW])
        ]
        blocks.append({"type": "actions", "elements": buttons})
    return {"text": text, "blocks": blocks}


def plain_text(text: str) -> dict[str, str]:
    return {"type": "plain_text", "text": text}


def _from_markdown(post: Post, prefix: str) -> tuple[str, list[dict[str, Any]]]:
    markdown = f"**{literal(post.speaker)}**\n{post.text}" if post.kind == "report" else post.text
    styled = [_respelled(span, prefix) if post.kind == "notice" else span for span in spans(markdown)]
    styled = [span for span in styled if span.text] or [Span(post.text)]
    return escaped("".join(span.text for span in styled)), [_rich_text(styled)]


def _from_parts(post: Post) -> tuple[str, list[dict[str, Any]]]:
    def fallback(parts: Sequence[Part]) -> str:
        return escaped(plain(as_markdown(parts)))

    def fits_blocks(parts: Sequence[Part]) -> bool:
        blocks = list(_blocks(parts))
        return len(blocks) <= _MAX_BLOCKS and len(json.dumps(blocks, ensure_ascii=False)) <= _MAX_BLOCKS_JSON

    whole = (Heading(post.speaker), *post.parts) if post.kind == "report" else post.parts
    text = fallback(abridged(whole, lambda parts: len(fallback(parts)) <= CAPACITY, _SHOWS_ALL))
    return text, list(_blocks(abridged(whole, fits_blocks, _SHOWS_ALL)))


def _blocks(parts: Sequence[Part]) -> Iterator[dict[str, Any]]:
    """A block for each heading and each monospace part, and one for each run of lines between them."""
    for stands_alone, run in groupby(parts, lambda part: isinstance(part, Heading | Monospace)):
        for group in ([part] for part in run) if stands_alone else [list(run)]:
            # Without their links, so that a name that is an address stays text.
            styled = [Span(span.text, span.styles) for span in spans(as_markdown(group)) if span.text]
            text = "".join(span.text for span in styled)
            if isinstance(group[0], Heading) and len(text) <= _MAX_HEADER:
                yield {"type": "header", "text": {**plain_text(text), "emoji": False}}
            else:
                yield _rich_text(styled or [Span(" ")])


def _rich_text(styled: list[Span]) -> dict[str, Any]:
    runs = groupby(styled, lambda span: "block" in span.styles)
    return {"type": "rich_text", "elements": [_section(is_block, list(run)) for is_block, run in runs]}


def _respelled(span: Span, prefix: str) -> Span:
    """Rewrite a `/command` as it must be typed where it is read. A slash command can't carry a file."""
    typed = span.text[1:]
    if "code" not in span.styles or not span.text.startswith("/") or not is_command(typed):
        return span
    options = COMMANDS[found[0]].options.declared() if (found := command_named(typed)) else ()
    needs_a_message = prefix.startswith("/") and any(
        each.kind is Upload and each.required for each in options
    )
    return Span(f"{MENTION if needs_a_message else prefix}{typed}", span.styles)


def _section(is_block: bool, run: list[Span]) -> dict[str, Any]:
    kind = "rich_text_preformatted" if is_block else "rich_text_section"
    return {"type": kind, "elements": [_element(span) for span in run]}


def _element(span: Span) -> dict[str, Any]:
    element: dict[str, Any] = {"type": "link", "url": span.link} if span.link else {"type": "text"}
    style = {style: True for style in span.styles if style != "block"}
    return {**element, "text": span.text, **({"style": style} if style else {})}
