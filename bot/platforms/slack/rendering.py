"""Posts in Slack's terms.

Text goes as rich-text blocks, which Slack never parses: whatever a model or a person wrote stays text.
"""

from html import escape
from itertools import groupby
from typing import Any

import emoji_data_python

from bot.chat.markdown import Span, spans
from bot.commands import COMMANDS
from bot.commands.parsing import command_named, is_command
from bot.platforms.buttons import button_id
from personas.scene.posts import Post
from personas.text import literal

ACTION = "greenroom"
_BUTTONS_A_ROW = 25
_ICONS = {
    emoji_data_python.unified_to_char(emoji.unified).replace("\ufe0f", ""): f":{emoji.short_name}:"
    for emoji in emoji_data_python.emoji_data
}
_UNDRESSED = dict.fromkeys([0xFE0F, *range(0x1F3FB, 0x1F400)])


def escaped(text: str) -> str:
    return escape(text, quote=False)


def icon(emoji: str) -> str:
    return _ICONS.get(emoji.translate(_UNDRESSED), ":performing_arts:")


def message(post: Post, scene: str, slash: str) -> dict[str, Any]:
    """The `text` and `blocks` of a post."""
    markdown = f"**{literal(post.speaker)}**\n{post.text}" if post.kind == "report" else post.text
    parts = [_respelled(span, slash) if post.kind == "notice" else span for span in spans(markdown)]
    parts = [span for span in parts if span.text] or [Span(post.text)]
    sections = [
        _section(is_block, list(run)) for is_block, run in groupby(parts, lambda s: "block" in s.styles)
    ]
    # Shown in notifications.
    text = escaped("".join(span.text for span in parts))
    if post.mention:
        sections[0]["elements"][:0] = [
            {"type": "user", "user_id": post.mention.id},
            {"type": "text", "text": " "},
        ]
        text = f"<@{post.mention.id}> {text}"
    blocks: list[dict[str, Any]] = [{"type": "rich_text", "elements": sections}]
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


def _respelled(span: Span, slash: str) -> Span:
    """Slack runs no slash command in a thread, and we have only one outside them."""
    typed = span.text[1:]
    if "code" not in span.styles or not span.text.startswith("/") or not is_command(typed):
        return span
    found = command_named(typed)
    return Span(f"{slash} {typed}" if found and COMMANDS[found[0]].starts_scene else f"!{typed}", span.styles)


def _section(is_block: bool, run: list[Span]) -> dict[str, Any]:
    kind = "rich_text_preformatted" if is_block else "rich_text_section"
    return {"type": kind, "elements": [_element(span) for span in run]}


def _element(span: Span) -> dict[str, Any]:
    element: dict[str, Any] = {"type": "link", "url": span.link} if span.link else {"type": "text"}
    style = {style: True for style in span.styles if style != "block"}
    return {**element, "text": span.text, **({"style": style} if style else {})}
