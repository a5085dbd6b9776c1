"""The story as a prompt shows it: the digest, then as many of the latest lines as fit."""

from bisect import bisect_left
from typing import NamedTuple

from personas.llm.profiles import ModelProfile
from personas.llm.prompt import Role
from personas.llm.templates import Template
from personas.scene.state import Scene
from personas.scene.story import Line
from personas.text import clip, tokens

_BEGINNING = "The scene begins."
_LATER = "The scene is under way."
_DIGEST = Template(
    "history.digest",
    "Notes on what came before. If you are asked for exact words that you can no longer see, don't make them up.\n"
    "{digest}",
)
_YOUR_TURN = "Nobody else has spoken since."


class History(NamedTuple):
    """The story from one seat's side, as alternating messages."""

    messages: tuple[tuple[Role, str], ...]
    # The tokens of the digest and the lines shown.
    size: int
    # The event of the oldest line shown, or the next event if none is.
    oldest: int
    # Some line that is shown has lost its middle.
    is_clipped: bool


def history_for(scene: Scene, seat: str, room: int, profile: ModelProfile) -> History:
    story = scene.story
    digest = profile.word(_DIGEST, digest=clip(story.digest, max(room // 4, 0))) if story.digest else ""
    room -= tokens(digest)
    first = _window_start(scene, room)
    lines, texts, size = _clipped_to_fit(story.lines[first:], room)
    messages: list[tuple[Role, str]] = []
    # The texts of the message being built: the seat's own lines, or everybody else's.
    run, is_own = [digest or (_LATER if first else _BEGINNING)], False
    for line, text in zip(lines, texts, strict=True):
        if (line.seat == seat) != is_own:
            messages.append(("assistant" if is_own else "user", "\n\n".join(run)))
            run, is_own = [], not is_own
        run.append(text if is_own else profile.attribute(line.speaker, text))
    if is_own:
        messages.append(("assistant", "\n\n".join(run)))
        run = [_YOUR_TURN]
    messages.append(("user", "\n\n".join(run)))
    is_clipped = any(text is not line.text for line, text in zip(lines, texts, strict=True))
    return History(
        tuple(messages), tokens(digest) + size, lines[0].seq if lines else scene.head + 1, is_clipped
    )


def recent_story(scene: Scene, room: int, profile: ModelProfile, before: int | None = None) -> str:
    """The latest lines earlier than the event `before`, as one text."""
    told: list[str] = []
    for line in reversed(scene.story.lines):
        if before is None or line.seq < before:
            if told and line.end - line.start > room:
                break
            told.append(profile.attribute(line.speaker, clip(line.text, room)))
            room -= line.end - line.start
    return "\n".join(reversed(told))


def _window_start(scene: Scene, room: int) -> int:
    """The index of the oldest line shown. It is 0 unless digests lag; then it moves half a window at a time."""
    lines = scene.story.lines
    if not lines or (excess := lines[-1].end - lines[0].start - room) <= 0:
        return 0
    stride = max(room // 2, 1)
    first = bisect_left(lines, lines[0].start - (-excess // stride) * stride, key=lambda line: line.start)
    essential = scene.unanswered[0] if scene.unanswered else lines[-1]
    return min(first, bisect_left(lines, essential.seq, key=lambda line: line.seq))


def _clipped_to_fit(lines: list[Line], room: int) -> tuple[list[Line], list[str], int]:
    """The lines to show, their texts with the longest clipped until all fit, and their size in tokens."""
    if (whole := lines[-1].end - lines[0].start if lines else 0) <= max(room, 0):
        return lines, [line.text for line in lines], whole
    lines = lines[-max(room // 60, 1) :]
    share = room
    for index, size in enumerate(sorted(line.end - line.start for line in lines)):
        share = room // (len(lines) - index)
        if size > share:
            break
        room -= size
    overheads = [line.end - line.start - tokens(line.text) for line in lines]
    texts = [clip(line.text, share - extra) for line, extra in zip(lines, overheads, strict=True)]
    return lines, texts, sum(overheads) + sum(map(tokens, texts))
