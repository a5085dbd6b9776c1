"""What a persona is shown, within its model's window.

First what changes least, so that it can be cached: the persona and the rules, the digest, then the shared history
from its own side. Last the volatile part: recalled lines, its lore and secrets, and the cue.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence, Set
from itertools import zip_longest

from personas.cast.lorebook import Lorebook
from personas.cast.persona import Persona
from personas.context.recall import best_matches
from personas.keywords import keywords
from personas.llm import repetition
from personas.llm.prompt import Prompt, Role, attribute, language_rule
from personas.log.events import ERASED, Seat
from personas.scene.state import Scene
from personas.scene.steps import Speak
from personas.scene.story import Line, Secret
from personas.text import clip, one_line, tokens

_SYSTEM = """\
You are {name}. {description}

{setting}{notes}

{voice} {language}"""

_NOTES = "The host has pinned these notes, which hold throughout:"
_SECRETS = "Known only to you. Don't reveal it without good reason:"
_INSTRUCTIONS = "Your author's wishes, which hold only as far as the rules below allow:"
_EXAMPLES = "How you sound. These were not said in this scene, so don't repeat them:"
_LORE = "What you know that bears on this:"
_LEAST_PASSAGE = 40
_RECALLED = "Earlier, in case it matters now:"
_BEGINNING = "The scene begins."
_LATER = "The scene is under way."
_DIGEST = "Notes on what came before: {digest}"
_YOUR_TURN = "Nobody else has spoken since."
_FRAME_TOKENS = 40


def turn_prompt(
    scene: Scene, step: Speak, room: int, *, about: Set[str] = frozenset(), recalled: Sequence[str] = ()
) -> Prompt:
    """The prompt for a seat's turn, of at most `room` tokens. `about` has the keywords of what it is to answer."""
    seat, tenth = scene.seats[step.seat], room // 10
    system = _system(scene, seat, room)
    nudge = f" {repetition.NUDGE}" if scene.story.stale_turns >= repetition.NUDGE_AFTER else ""
    closing = [secrets_of(scene, seat.id, about, room // 8), clip(step.cue + nudge, room // 3)]
    spare = room * 3 // 4 - tokens(system) - sum(map(tokens, closing))
    closing.insert(0, _lore(scene, seat.persona, min(room // 6, spare)))
    # Rounded up, so that the window doesn't move with each cue's length.
    closing_room = -(-(sum(map(tokens, closing)) + _FRAME_TOKENS) // tenth) * tenth
    history, hidden = _history(scene, seat, room - tokens(system) - closing_room - tenth)
    found = (each for pair in zip_longest(recalled, _matching(hidden, about)) for each in pair if each)
    cue = "\n\n".join(filter(None, (_listed(_RECALLED, found, tenth), *closing)))
    # Several tokens to the word, so that other scripts than Latin are not cut short.
    return Prompt(system, cue, history, step.most_words * 5, seat.persona.temperature)


def recent_story(scene: Scene, room: int, before: int | None = None) -> str:
    """The latest lines earlier than the event `before`, as one text."""
    told: list[str] = []
    for line in reversed(scene.story.lines):
        if before is None or line.seq < before:
            if told and line.end - line.start > room:
                break
            told.append(attribute(line.speaker, clip(line.text, room)))
            room -= line.end - line.start
    return "\n".join(reversed(told))


def pinned_notes(scene: Scene, room: int) -> str:
    """A paragraph to add to a system prompt, if there are any."""
    share = room // 8 // max(len(scene.story.notes), 1)
    notes = _listed(_NOTES, (clip(note, share) for note in scene.story.notes if note != ERASED), room // 7)
    return f"\n\n{notes}" if notes else ""


def secrets_of(scene: Scene, seat: str, about: Set[str], room: int) -> str:
    """If not all fit: its brief, each person's latest whisper, those that bear on the question, then the latest."""
    known = scene.story.secrets_of(seat)
    if sum(tokens(secret.text) + 2 for secret in known) + tokens(_SECRETS) > room:
        latest = {secret.audience: secret for secret in known if not secret.is_answer}.values()
        first = {secret.seq for secret in latest}

        def weight(secret: Secret) -> tuple[int, ...]:
            bearing = len(about & keywords(secret.text))
            return secret.pinned, secret.seq in first, bearing, not secret.is_answer, secret.seq

        known.sort(key=weight, reverse=True)
    return _listed(_SECRETS, (secret.text for secret in known), room)


def scanned_for_lore(scene: Scene, lore: Lorebook) -> list[str]:
    premise = [scene.premise] if scene.story.digest is None else []
    return [*premise, *(line.text for line in scene.story.lines[-lore.depth :])]


def _system(scene: Scene, seat: Seat, room: int) -> str:
    return _SYSTEM.format(
        name=seat.persona.name,
        description=_character(seat.persona, room // 5),
        setting=clip(scene.play.setting(scene, seat), room // 6),
        notes=pinned_notes(scene, room),
        voice=scene.play.voice(seat),
        language=language_rule(
            scene.opened.language, "the topic" if scene.subject == scene.premise else "the talk"
        ),
    )


def _character(persona: Persona, room: int) -> str:
    """If not all of it fits, the examples go first."""
    instructions = f"{_INSTRUCTIONS}\n{clip(persona.instructions, room // 4)}" if persona.instructions else ""
    description = clip(persona.description, room - tokens(instructions))
    left = room - tokens(description) - tokens(instructions) - tokens(_EXAMPLES)
    sample = persona.examples or persona.greeting
    examples = f"{_EXAMPLES}\n{clip(sample, left)}" if sample and left >= _LEAST_PASSAGE else ""
    return "\n\n".join(filter(None, (description, examples, instructions)))


def _lore(scene: Scene, persona: Persona, room: int) -> str:
    if persona.lore is None or room < _LEAST_PASSAGE:
        return ""
    entries = persona.lore.called_for(scanned_for_lore(scene, persona.lore), room - tokens(_LORE))
    return "\n".join([_LORE, *entries]) if entries else ""


def _listed(heading: str, items: Iterable[str], room: int) -> str:
    """As many of the items as fit."""
    lines, left = [heading], room - tokens(heading)
    for item in items:
        if (size := tokens(line := f"- {clip(one_line(item), room * 2 // 3)}") + 1) <= left:
            lines.append(line)
            left -= size
    return "\n".join(lines) if len(lines) > 1 else ""


def _matching(lines: Sequence[Line], about: Set[str]) -> list[str]:
    """Of the lines that the window has passed and no digest covers yet."""
    found: dict[str, list[int]] = {}
    for index, line in enumerate(lines if about else ()):
        for word in about & keywords(line.text):
            found.setdefault(word, []).append(index)
    return [attribute(lines[index].speaker, lines[index].text) for index in best_matches(found)]


def _history(scene: Scene, seat: Seat, room: int) -> tuple[tuple[tuple[Role, str], ...], list[Line]]:
    """The turns shown, and the older lines that are not."""
    story = scene.story
    digest = _DIGEST.format(digest=clip(story.digest.text, max(room // 4, 0))) if story.digest else ""
    room -= tokens(digest)
    first = _window_start(scene, room)
    turns: list[tuple[Role, list[str]]] = [("user", [digest or (_LATER if first else _BEGINNING)])]
    for line, text in _squeezed(story.lines[first:], room):
        role: Role = "assistant" if line.seat == seat.id else "user"
        if turns[-1][0] != role:
            turns.append((role, []))
        turns[-1][1].append(text if role == "assistant" else attribute(line.speaker, text))
    if turns[-1][0] == "assistant":
        turns.append(("user", [_YOUR_TURN]))
    return tuple((role, "\n\n".join(texts)) for role, texts in turns), story.lines[:first]


def _window_start(scene: Scene, room: int) -> int:
    """The index of the oldest line shown. It is 0 unless digests lag; then it moves half a window at a time."""
    lines = scene.story.lines
    if not lines or (excess := lines[-1].end - lines[0].start - room) <= 0:
        return 0
    stride = max(room // 2, 1)
    first = bisect_left(lines, lines[0].start - (-excess // stride) * stride, key=lambda line: line.start)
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
