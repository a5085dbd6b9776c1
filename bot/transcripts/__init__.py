"""Transcripts out and in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.transcripts import archive, page, prose, sillytavern
from personas.events import REQUESTS, Event
from personas.history import standing

FormatName = Literal["markdown", "html", "json", "sillytavern"]


@dataclass(frozen=True)
class Format:
    extension: str
    write: Callable[[Sequence[Event]], str]


FORMATS: dict[str, Format] = {
    "markdown": Format("md", prose.write),
    "html": Format("html", page.write),
    "json": Format("json", archive.write),
    "sillytavern": Format("jsonl", sillytavern.write),
}


def public(log: Sequence[Event]) -> list[Event]:
    """Only what the whole thread saw, and still sees."""
    return [event for event in standing(log) if event.audience is None and not isinstance(event, REQUESTS)]
