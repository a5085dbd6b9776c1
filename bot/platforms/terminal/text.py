"""Markdown for a terminal."""

import re

from markdown_it import MarkdownIt
from rich.text import Text

from personas.text import printable

_PARSER = MarkdownIt("zero").enable(["emphasis", "backticks", "escape", "strikethrough"])
_CODE_BLOCK = re.compile(r"^```[^\n]*\n(.*?)\n```$", re.DOTALL | re.MULTILINE)
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}


def styled(markdown: str) -> Text:
    """Chat's code blocks and inline styles. Line breaks and everything else stay as they were typed."""
    blocks = _CODE_BLOCK.split(printable(markdown))
    return Text().join(
        Text(block, "cyan") if number % 2 else _inline(block) for number, block in enumerate(blocks)
    )


def _inline(markdown: str) -> Text:
    text, styles = Text(), []
    for token in _PARSER.parseInline(markdown)[0].children or ():
        if token.nesting > 0:
            styles.append(_STYLES[token.tag])
        elif token.nesting < 0:
            styles.pop()
        else:
            text.append(token.content, "cyan" if token.type == "code_inline" else " ".join(styles))
    return text


def steady(text: Text) -> Text:
    """Terminals disagree on the width of an emoji with a variation selector, which would shift the panel."""
    return Text().join(text.split("\ufe0f", allow_blank=True))


def plain(markdown: str) -> str:
    return styled(markdown).plain
