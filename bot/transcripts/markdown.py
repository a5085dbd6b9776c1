"""A transcript in Markdown."""

from collections.abc import Sequence

from bot.transcripts.entries import Entry, entries_of
from personas.log.events import Event
from personas.markdown import quoted
from personas.scene.posts import NARRATOR
from personas.text import listing, literal


def write(log: Sequence[Event]) -> str:
    scene, entries = entries_of(log)
    return "\n\n".join([f"# {literal(scene.premise)}", *map(_paragraph, entries)]) + "\n"


def _paragraph(entry: Entry) -> str:
    post = entry.post
    aside = f" *(only for {literal(listing(entry.only_for))})*" if entry.only_for else ""
    heading = "" if post.speaker == NARRATOR and not aside else f"**{literal(post.speaker)}**{aside}\n\n"
    return heading + quoted(post.text)
