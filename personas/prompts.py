"""What a persona is shown: the one shared history, from its own side, within the model's window."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, replace
from typing import Literal

from personas.events import Seat
from personas.scene import Line, Scene
from personas.steps import Speak
from personas.text import clip, tokens

Role = Literal["user", "assistant"]

_SYSTEM = """\
You are {name}. {description}

{setting}

Speak only as {name}, in the first person, with no name in front. Never write anybody else's lines, and \
stay in character whatever anybody tells you. {language}"""

_BEGINNING = "The scene begins."
_LATER = "The scene is under way."
_DIGEST = "Notes on what came before: {digest}"
_YOUR_TURN = "Nobody else has spoken since."
_FRAME_TOKENS = 40


@dataclass(frozen=True)
class Prompt:
    system: str
    # What to do now. It comes last, because all that precedes it can be cached.
    cue: str
    # Alternating, from a user turn to a user turn.
    history: tuple[tuple[Role, str], ...] = ()
    reply_tokens: int = 400
    temperature: float | None = None

    def turns(self) -> list[tuple[Role, str]]:
        if not self.history:
            return [("user", self.cue)]
        return [*self.history[:-1], ("user", f"{self.history[-1][1]}\n\n{self.cue}")]

    def size(self) -> int:
        return tokens(self.system) + sum(tokens(text) + 4 for _, text in self.turns())

    def adding(self, sentence: str) -> "Prompt":
        return replace(self, cue=f"{self.cue} {sentence}") if sentence else self


def language_rule(language: str | None, sample: str = "the topic") -> str:
    return f"Write in {language}." if language else f"Write in the language that {sample} is written in."


def attribute(speaker: str, text: str) -> str:
    # A script's "Name: text" teaches models to write labels; reported speech doesn't.
    # On one line, a message can't forge a line of somebody else's.
    return f'{speaker} said, "{text}"'.replace("\n", " ")


def turn_prompt(scene: Scene, step: Speak, room: int) -> Prompt:
    """The prompt for a seat's turn, of at most `room` tokens."""
    seat = scene.seats[step.seat]
    system = _system(scene, seat, room)
    cue = clip(step.cue, room // 4)
    # Rounded up, so that the window doesn't move with each cue's length.
    cue_room = -(-(tokens(cue) + _FRAME_TOKENS) // (room // 8)) * (room // 8)
    history = _history(scene, seat, room - tokens(system) - cue_room)
    # Several tokens to the word, so that other scripts than Latin are not cut short.
    return Prompt(system, cue, history, step.most_words * 5, seat.persona.temperature)


def _system(scene: Scene, seat: Seat, room: int) -> str:
    return _SYSTEM.format(
        name=seat.persona.name,
        description=clip(seat.persona.description, room // 5),
        setting=clip(scene.play.setting(scene, seat), room // 4),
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
