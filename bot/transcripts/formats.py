"""The formats of an export, and what one that is made in chat may hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from bot.transcripts import html_page, json_archive, markdown, sillytavern
from personas.log.effective import effective
from personas.log.events import Event, Role
from personas.modes import MODES, replay

FormatName = Literal["markdown", "html", "json", "sillytavern"]


@dataclass(frozen=True)
class Format:
    """An export format."""

    extension: str
    write: Callable[[Sequence[Event]], str]


FORMATS: dict[str, Format] = {
    "markdown": Format("md", markdown.write),
    "html": Format("html", html_page.write),
    "json": Format("json", json_archive.write),
    "sillytavern": Format("jsonl", sillytavern.write),
}


def public(log: Sequence[Event]) -> list[Event]:
    """Only what the whole thread saw, and still sees."""
    opened, *rest = (
        event for event in effective(log) if event.audience is None and event.role is not Role.REQUEST
    )
    scene = replay(log)
    return [opened.model_copy(update={"setup": MODES[scene.opened.mode].public_setup(scene)}), *rest]
