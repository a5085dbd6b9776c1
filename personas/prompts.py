"""What a persona is shown: the one shared history, from its own side, within the model's window."""

from bisect import bisect_left, bisect_right

from personas.events import Seat
from personas.line import Line
from personas.prompt import Prompt, Role, attribute, language_rule
from personas.scene import Scene
from personas.steps import Speak
from personas.text import clip, tokens

_SYSTEM = """\
You are {name}. {description}

{setting}

{voice} {language}"""

_BEGINNING = "The scene begins."
_LATER = "The scene is under way."
_DIGEST = "Notes on what came before: {digest}"
_YOUR_TURN = "Nobody else has spoken since."
_FRAME_TOKENS = 40


def turn_prompt(scene: Scene, step: Speak, room: int) -> Prompt:
    """The prompt for a seat's turn, of at most `room` tokens."""
    seat = scene.seats[step.seat]
    system = _system(scene, seat, room)
    cue = clip(step.cue, room // 3)
    # Rounded up, so that the window doesn't move with each cue's length.
    cue_room = -(-(tokens(cue) + _FRAME_TOKENS) // (room // 8)) * (room // 8)
    history = _history(scene, seat, room - tokens(system) - cue_room)
    # Several tokens to the word, so that other scripts than Latin are not cut short.
    return Prompt(system, cue, history, step.most_words * 5, seat.persona.temperature)


def recent_story(scene: Scene, seat: str, room: int, before: int | None = None) -> str:
    """The latest lines that a seat knows, earlier than the event `before`, as one text."""
    told: list[str] = []
    for line in reversed(scene.lines):
        if line.known_to(seat) and (before is None or line.seq < before):
            if told and line.end - line.start > room:
                break
            told.append(attribute(line.speaker, clip(line.text, room)))
            room -= line.end - line.start
    return "\n".join(reversed(told))


def _system(scene: Scene, seat: Seat, room: int) -> str:
    return _SYSTEM.format(
        name=seat.persona.name,
        description=clip(seat.persona.description, room // 6),
        setting=clip(scene.play.setting(scene, seat), room // 5),
        voice=scene.play.voice(seat),
        language=language_rule(scene.opened.language),
    )


def _history(scene: Scene, seat: Seat, room: int) -> tuple[tuple[Role, str], ...]:
    digest = _DIGEST.format(digest=clip(scene.digest.text, room // 4)) if scene.digest else ""
    room -= tokens(digest)
    first = _window_start(scene, room)
    turns: list[tuple[Role, list[str]]] = [("user", [digest or (_LATER if first else _BEGINNING)])]
    for line, text in _squeezed([line for line in scene.lines[first:] if line.known_to(seat.id)], room):
        role: Role = "assistant" if line.seat == seat.id else "user"
        if turns[-1][0] != role:
            turns.append((role, []))
        turns[-1][1].append(text if role == "assistant" else attribute(line.speaker, text))
    if turns[-1][0] == "assistant":
        turns.append(("user", [_YOUR_TURN]))
    return tuple((role, "\n\n".join(texts)) for role, texts in turns)


def _window_start(scene: Scene, room: int) -> int:
    """The index of the oldest line shown. It moves half a window at a time, to keep the prefix cached."""
    lines = scene.lines
    first = bisect_right(lines, scene.digest.upto if scene.digest else 0, key=lambda line: line.seq)
    if first == len(lines) or (excess := lines[-1].end - lines[first].start - room) <= 0:
        return first
    stride = max(room // 2, 1)
    first = bisect_left(lines, lines[first].start - (-excess // stride) * stride, key=lambda line: line.start)
    essential = scene.unanswered[0] if scene.unanswered else lines[-1]
    return min(first, bisect_left(lines, essential.seq, key=lambda line: line.seq))


def _squeezed(lines: list[Line], room: int) -> list[tuple[Line, str]]:
    """The lines with their texts, the longest clipped until all fit."""
    if not lines or lines[-1].end - lines[0].start <= room:
        return [(line, line.text) for line in lines]
    lines = lines[-max(room // 60, 1) :]
    share = room
    for index, size in enumerate(sorted(line.end - line.start for line in lines)):
        share = room // (len(lines) - index)
        if size > share:
            break
        room -= size
    overheads = (line.end - line.start - tokens(line.text) for line in lines)
    return [(line, clip(line.text, share - extra)) for line, extra in zip(lines, overheads, strict=True)]
