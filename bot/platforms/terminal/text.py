"""Markdown for a terminal."""

from rich.text import Text

from bot.chat.markdown import spans

_STYLES = {"code": "cyan", "block": "cyan"}


def styled(markdown: str) -> Text:
    text = Text()
    for span in spans(markdown):
        text.append(span.shown, " ".join(_STYLES.get(style, style) for style in span.styles))
    return text


def steady(text: Text) -> Text:
    """Terminals disagree on the width of an emoji with a variation selector, which would shift the panel."""
    return Text().join(text.split("\ufe0f", allow_blank=True))
