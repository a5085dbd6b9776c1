"""What a Slack message shows besides its `text`: blocks, shares and attachments. All is given in Slack's own markup."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

from bot.chat.heard import hides_a_link, quoted
from bot.chat.platform import Place

Fields = dict[str, Any]


def text_of(raw: Fields) -> str:
    """A bot's `text` is only what a notification shows of its blocks."""
    return (raw.get("bot_id") and _of_blocks(raw.get("blocks", ()))) or raw.get("text", "")


def embedded_in(raw: Fields, place: Place) -> str:
    """Without a share from its own thread: that is a reply, and a copy would outlast the deletion of its original."""
    tables = (
        () if raw.get("bot_id") else (each for each in raw.get("blocks", ()) if each.get("type") == "table")
    )
    hides_previews = hides_a_link(raw.get("text", ""))
    shown = (
        each
        for each in raw.get("attachments", ())
        if not (_is_from(place, each) or (hides_previews and _is_a_preview(each)))
    )
    return "\n".join(filter(None, (_of_blocks(tables), *map(_of_attachment, shown))))


def files_in(raw: Fields, place: Place) -> list[Fields]:
    """Its own, and those of messages that it shares from elsewhere. A deleted file leaves a tombstone."""
    shares = (each for each in raw.get("attachments", ()) if not _is_from(place, each))
    return [
        file for each in (raw, *shares) for file in each.get("files", ()) if file.get("mode") != "tombstone"
    ]


def replied_to(raw: Fields, place: Place) -> str | None:
    """The id of a message in its own thread that it shares, which is how people on Slack reply to one."""
    return next((each.get("ts") for each in raw.get("attachments", ()) if _is_from(place, each)), None)


def _is_from(place: Place, attachment: Fields) -> bool:
    is_here = attachment.get("ts") == place.thread or f"thread_ts={place.thread}" in attachment.get(
        "from_url", ""
    )
    return _is_a_share(attachment) and attachment.get("channel_id") == place.channel and is_here


def _is_a_preview(attachment: Fields) -> bool:
    return bool(attachment.get("from_url") or attachment.get("original_url"))


def _is_a_share(attachment: Fields) -> bool:
    return bool(attachment.get("is_share") or attachment.get("is_msg_unfurl"))


def _of_attachment(attachment: Fields) -> str:
    fields = (
        f"{each.get('title') or ''}: {each.get('value') or ''}".strip(": ")
        for each in attachment.get("fields", ())
    )
    body = [
        *map(attachment.get, ("pretext", "title", "text")),
        *fields,
        _of_blocks(attachment.get("blocks", ())),
    ]
    text, author = (
        "\n".join(filter(None, body)) or attachment.get("fallback", ""),
        attachment.get("author_name"),
    )
    if _is_a_share(attachment):
        return quoted(f"Shared from {author}" if author else "Shared", text)
    if _is_a_preview(attachment):
        return quoted("Link preview", text) if text else ""
    return "\n".join(filter(None, (author, text, attachment.get("footer"))))


def _of_blocks(blocks: Iterable[Fields]) -> str:
    return "\n".join(filter(None, (line for block in blocks for line in _lines(block))))


def _lines(block: Fields) -> Iterator[str]:
    match block.get("type"):
        case "rich_text_section" | "rich_text_preformatted" | "rich_text_quote":
            yield "".join(map(_inline, block["elements"]))
        case "rich_text_list":
            yield from (f"- {line}" for item in block["elements"] for line in _lines(item))
        case "table":
            yield from (
                f"| {' | '.join(' '.join(_lines(cell or {})) for cell in row)} |" for row in block["rows"]
            )
        case "mrkdwn" | "plain_text" | "markdown" | "raw_text":
            yield block.get("text", "")
        case "image":
            yield f"[Picture: {block.get('alt_text', '')}]"
        case "section" | "header" | "context" | "rich_text":
            for each in filter(
                None, (block.get("text"), *block.get("fields", ()), *block.get("elements", ()))
            ):
                yield from _lines(each)


def _inline(element: Fields) -> str:
    match element:
        case {"type": "user", "user_id": user}:
            return f"<@{user}>"
        case {"type": "link", "url": address}:
            return f"<{address}|{element['text']}>" if element.get("text") else f"<{address}>"
        case {"type": "emoji", "name": name}:
            return f":{name}:"
    return escape(element.get("text") or element.get("fallback") or "", quote=False)
