"""The lines of a story as they are read back from the log, once a scene no longer holds them."""

from collections.abc import Iterable

from personas.log import events as ev
from personas.log.events import KINDS, Event
from personas.scene.state import Scene
from personas.scene.story import ATTRIBUTION_TOKENS, Line
from personas.text import tokens

# The mode words these.
_RETOLD = (ev.Stated, ev.Rolled)
_WITH_A_LINE = (ev.Spoke, ev.Said, ev.Reposted, ev.Briefed, ev.Announced, *_RETOLD)


def kinds_of_lines() -> list[str]:
    return [kind for kind, each in KINDS.items() if issubclass(each, _WITH_A_LINE)]


def has_a_line(event: Event) -> bool:
    return event.audience is None and isinstance(event, _WITH_A_LINE if event.text else _RETOLD)


def voice_of(event: Event) -> str:
    """The id of the person who said it, or else of the seat. Empty if nobody did."""
    return event.author or getattr(event, "seat", None) or ""


def lines_of(scene: Scene, events: Iterable[Event]) -> list[Line]:
    """Those that still count, in order and with their present words."""
    lines: list[Line] = []
    start = 0
    for event in sorted(filter(has_a_line, events), key=lambda event: event.seq):
        is_retold = isinstance(event, _RETOLD)
        if text := scene.story.revised.get(
            event.seq, scene.play.retold(scene, event) if is_retold else event.text
        ):
            speaker, at = "" if is_retold else scene.speaker_of(event), time_of(scene, event)
            end = start + tokens(speaker) + tokens(text) + ATTRIBUTION_TOKENS
            lines.append(Line(event.seq, at, speaker, text, None, None, event.author, start, end))
            start = end
    return lines


def time_of(scene: Scene, event: Event) -> float:
    """0 for talk that came with the opening and brought no time of its own."""
    came_along = isinstance(event, ev.Briefed) or event.seq <= scene.opened.inherited
    return 0 if came_along and event.at == scene.opened.at else event.at
