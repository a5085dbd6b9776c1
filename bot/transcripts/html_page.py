"""A transcript as one web page that needs nothing else, and runs no script."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from string import Template

from bot.chat.markdown import Span, spans
from bot.transcripts.entries import Entry, entries_of
from personas.log.events import Event
from personas.text import listing

_TAGS = {"bold": "strong", "italic": "em", "strike": "s", "code": "code", "block": "pre"}
_HUES = (25, 200, 275, 345, 50, 165, 225, 310)


def write(log: Sequence[Event]) -> str:
    scene, entries = entries_of(log)
    hues = {seat.persona.name: _HUES[number % len(_HUES)] for number, seat in enumerate(scene.seats.values())}
    template = Template(files(__package__).joinpath("page.html").read_text("utf-8"))
    return template.substitute(
        title=escape(scene.premise),
        subtitle=f"{escape(scene.opened.mode)} · {entries[0].at:%Y-%m-%d}",
        rows="\n".join(_row(entry, hues.get(entry.post.speaker, 120)) for entry in entries),
    )


def _row(entry: Entry, hue: int) -> str:
    post = entry.post
    aside = f" <small>only for {escape(listing(entry.only_for))}</small>" if entry.only_for else ""
    return (
        f'<tr class="{post.kind}" style="--hue:{hue}"><td class="when">{entry.at:%H:%M}</td>'
        f'<th scope="row">{escape(f"{post.emoji} {post.speaker}".strip())}{aside}</th>'
        f'<td class="text" dir="auto">{"".join(map(_element, spans(post.text)))}</td></tr>'
    )


def _element(span: Span) -> str:
    html = escape(span.text)
    for style in span.styles:
        html = f"<{_TAGS[style]}>{html}</{_TAGS[style]}>"
    return f'<a href="{escape(span.link)}" rel="noreferrer">{html}</a>' if span.link else html
