"""What a persona is shown, within its model's window.

What changes least comes first, so that providers can cache it: the system sections, then the digest and the history
from the persona's own side. What changes every turn comes last: recalled lines, then the closing sections.

To add material to a turn's prompt, add a `Section` to `_system_sections` or to `_closing_sections`.
"""

from collections.abc import Callable, Sequence, Set
from functools import partial
from itertools import zip_longest

from personas.cast.lorebook import Lorebook
from personas.cast.persona import Persona
from personas.context.history import history_for
from personas.context.recall import best_matches
from personas.keywords import keywords
from personas.llm import repetition
from personas.llm.prompt import Prompt, attribute, language_rule
from personas.llm.sections import BulletList, Layout, Priority, Section
from personas.log.events import ERASED, Seat
from personas.scene.state import Scene
from personas.scene.steps import Speak
from personas.scene.story import Line, Secret
from personas.text import clip, tokens

_NOTES = "The host has pinned these notes, which hold throughout:"
_SECRETS = "Known only to you. Don't reveal it without good reason:"
_INSTRUCTIONS = "Your author's wishes, which hold only as far as the rules below allow:"
_EXAMPLES = "How you sound. These were not said in this scene, so don't repeat them:"
_LORE = "What you know that bears on this:"
_RECALLED = "Earlier, in case it matters now:"
# Examples or lore cut shorter than this many tokens are left out.
_LEAST_PASSAGE = 40
# For the separators, and the fixed lines that open and close the history.
_FRAME_TOKENS = 40


def turn_prompt(
    scene: Scene, step: Speak, room: int, *, about: Set[str] = frozenset(), recalled: Sequence[str] = ()
) -> Prompt:
    """The prompt for a seat's turn, of at most `room` tokens. `about` has the keywords of what it is to answer."""
    seat, tenth = scene.seats[step.seat], room // 10
    system = Layout(_system_sections(scene, seat, room), room).text
    left = room - tokens(system)
    closing = Layout(_closing_sections(scene, step, about, room), left)
    # The history gets the rest. The closing is rounded up, and recall's tenth is set aside even if unused, so
    # that the window doesn't move with their lengths.
    closing_room = -(-(closing.size + _FRAME_TOKENS) // tenth) * tenth
    history = history_for(scene, seat.id, left - closing_room - tenth)
    recall = _recall(recalled, _matching(history.omitted, about), tenth)
    closing.grow(left - history.size - tokens(recall) - closing.size - _FRAME_TOKENS)
    cue = "\n\n".join(filter(None, (recall, closing.text)))
    # Several tokens to the word, so that other scripts than Latin are not cut short.
    return Prompt(system, cue, history.messages, step.most_words * 5, seat.persona.temperature)


def _system_sections(scene: Scene, seat: Seat, room: int) -> list[Section]:
    """The start of the cached prefix. None of these may grow, or it would change as the history does."""
    opening = f"You are {seat.persona.name}. "
    language = language_rule(
        scene.opened.language, "the topic" if scene.subject == scene.premise else "the talk"
    )
    rules = f"{scene.play.voice(seat)} {language}"
    return [
        Section("character", Priority.HIGH, room // 5, lambda size: opening + _character(seat.persona, size)),
        Section("setting", Priority.HIGH, room // 6, partial(clip, scene.play.setting(scene, seat))),
        Section("notes", Priority.NORMAL, room // 7, partial(_notes, scene)),
        Section("rules", Priority.ESSENTIAL, room, partial(clip, rules)),
    ]


def _closing_sections(scene: Scene, step: Speak, about: Set[str], room: int) -> list[Section]:
    """What follows the history. It is paid for in full each turn, so spare room at most doubles a section."""
    persona = scene.seats[step.seat].persona
    secrets = _secrets(scene, step.seat, about, room // 8)
    nudge = f" {repetition.NUDGE}" if scene.story.stale_turns >= repetition.NUDGE_AFTER else ""
    return [
        Section("history and recall", Priority.NORMAL, room // 4, write=None),
        Section("lore", Priority.LOW, room // 6, _lore(scene, persona), room // 3),
        Section("secrets", Priority.HIGH, room // 8, secrets, room // 4),
        Section("cue", Priority.ESSENTIAL, room // 3, partial(clip, step.cue + nudge), room * 2 // 3),
    ]


def pinned_notes(scene: Scene, room: int) -> str:
    """A paragraph to add to the system prompt of a prompt of `room` tokens, if there are any notes."""
    notes = _notes(scene, room // 7)
    return f"\n\n{notes}" if notes else ""


def secrets_of(scene: Scene, seat: str, about: Set[str], room: int) -> str:
    """The seat's secrets, as a list of at most `room` tokens."""
    return _secrets(scene, seat, about, room)(room)


def _secrets(scene: Scene, seat: str, about: Set[str], room: int) -> Callable[[int], str]:
    """A writer of the seat's secrets, oldest first.

    If they exceed `room`: the one that it started with, each person's latest whisper, those that bear on the
    question, then the latest.
    """
    if not (scene.story.secrets and (known := scene.story.secrets_of(seat))):
        return _nothing
    if sum(tokens(secret.text) + 2 for secret in known) + tokens(_SECRETS) > room:
        latest = {secret.audience: secret for secret in known if not secret.is_answer}.values()
        first = {secret.seq for secret in latest}

        def weight(secret: Secret) -> tuple[int, ...]:
            bearing = len(about & keywords(secret.text)) if about else 0
            return secret.pinned, secret.seq in first, bearing, not secret.is_answer, secret.seq

        known.sort(key=weight, reverse=True)
    return BulletList(_SECRETS, (secret.text for secret in known)).write


def scanned_for_lore(scene: Scene, lore: Lorebook) -> list[str]:
    premise = [] if scene.story.digests else [scene.premise]
    return [*premise, *(line.text for line in scene.story.lines[-lore.depth :])]


def _character(persona: Persona, room: int) -> str:
    """The persona's description, examples and instructions. If not all fit, the examples are cut first."""
    instructions = f"{_INSTRUCTIONS}\n{clip(persona.instructions, room // 4)}" if persona.instructions else ""
    description = clip(persona.description, room - tokens(instructions))
    left = room - tokens(description) - tokens(instructions) - tokens(_EXAMPLES)
    sample = persona.examples or persona.greeting
    examples = f"{_EXAMPLES}\n{clip(sample, left)}" if sample and left >= _LEAST_PASSAGE else ""
    return "\n\n".join(filter(None, (description, examples, instructions)))


def _notes(scene: Scene, room: int) -> str:
    if not (notes := scene.story.notes):
        return ""
    # An eighth is left for the heading and the bullets.
    share = -(-room * 7 // 8) // len(notes)
    return BulletList(_NOTES, (clip(note, share) for note in notes if note != ERASED)).write(room)


def _lore(scene: Scene, persona: Persona) -> Callable[[int], str]:
    if persona.lore is None:
        return _nothing
    choose = persona.lore.chooser(scanned_for_lore(scene, persona.lore))

    def write(room: int) -> str:
        entries = choose(room - tokens(_LORE)) if room >= _LEAST_PASSAGE else []
        return "\n".join([_LORE, *entries]) if entries else ""

    return write


def _nothing(_room: int) -> str:
    return ""


def _recall(digested: Sequence[str], omitted: Sequence[str], room: int) -> str:
    """Recalled lines from both sources, taken in turn so that each has its best ones shown."""
    if not (digested or omitted):
        return ""
    found = (each for pair in zip_longest(digested, omitted) for each in pair if each)
    return BulletList(_RECALLED, found).write(room)


def _matching(lines: Sequence[Line], about: Set[str]) -> list[str]:
    """The lines that best match the keywords, the best first."""
    if not (lines and about):
        return []
    found: dict[str, list[int]] = {}
    for index, line in enumerate(lines):
        for word in about & keywords(line.text):
            found.setdefault(word, []).append(index)
    return [attribute(lines[index].speaker, lines[index].text) for index in best_matches(found)]
