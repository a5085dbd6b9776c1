"""Reading chat Markdown into styled spans, for the platforms that can't show it as it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from markdown_it import MarkdownIt

from personas.text import printable

Style = Literal["bold", "italic", "strike", "code", "block"]

_INLINE = MarkdownIt("zero").enable(["emphasis", "backticks", "escape", "strikethrough", "link", "autolink"])
_STYLES: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "strike"}
_CODE_BLOCK = re.compile(r"^```[^\n]*\n(.*?)\n```$", re.DOTALL | re.MULTILINE)
_TO_LAST_FENCE = re.compile(r".*\n```$", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"^#{1,6} +(\S(?:.*\S)?).*", re.MULTILINE)
_BULLET = re.compile(r"^( *)[-*+] +", re.MULTILINE)
_CODE_OR_TIMES = re.compile(
    r"(```.*?(?:```|\Z)|`[^`\n]+`|https?://\S+)|(?<=[\d)])\*(?=[\w($])|(?<=\w)\*(?=\d)", re.DOTALL
)
_ADDRESS = re.compile(r"(https?://[^\s<>|\"]*[^\s<>|\".,;:!?)\]'])")


@dataclass(frozen=True)
class Span:
    """A run of text in one style."""

    text: str
    styles: tuple[Style, ...] = ()
    # Always http or https.
    link: str | None = None

    @property
    def shown(self) -> str:
        """As text, where a link can't be hidden behind its label."""
        return self.text if self.link in (None, self.text) else f"{self.text} ({self.link})"


def spans(markdown: str) -> Iterator[Span]:
    """Line breaks, and all that chat doesn't style, stay as they were typed."""
    text = with_times_signs(printable(markdown))
    # Past the last closing fence, each opening one would be searched to the end in vain.
    end = closed.end() if (closed := _TO_LAST_FENCE.match(text)) else 0
    parts = _CODE_BLOCK.split(text[:end])
    parts[-1] += text[end:]
    for number, part in enumerate(parts):
        if number % 2:
            yield Span(part, ("block",))
        else:
            yield from _inline(_BULLET.sub(r"\1• ", _HEADING.sub(r"**\1**", part)))


def with_times_signs(markdown: str) -> str:
    """Escaped, so that `2*3 + 4*5` isn't shown as 23 + 45."""
    if markdown.count("*") < 2:
        return markdown
    return _CODE_OR_TIMES.sub(lambda found: found[1] or "\\*", markdown)


def plain(markdown: str) -> str:
    return "".join(span.shown for span in spans(markdown))


def _inline(markdown: str) -> Iterator[Span]:
    styles: list[Style] = []
    link = None
    for token in _INLINE.parseInline(markdown)[0].children or ():
        if token.tag == "a":
            address = str(token.attrs.get("href", ""))
            link = address if address.startswith(("http://", "https://")) else None
        elif token.nesting > 0:
            styles.append(_STYLES[token.tag])
        elif token.nesting < 0:
            styles.pop()
        elif token.type == "code_inline":
            yield Span(token.content, (*styles, "code"))
        elif link:
            yield Span(token.content, tuple(styles), link)
        else:
            parts = enumerate(_ADDRESS.split(token.content))
            yield from (
                Span(part, tuple(styles), part if number % 2 else None) for number, part in parts if part
            )
