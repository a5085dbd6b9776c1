"""What a turn has to answer, as a search."""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from personas.actions.addressing import all_addressed
from personas.keywords import keywords
from personas.scene.state import Scene
from personas.text import short_names

_LONGEST = 2000
# A speaker's name is seldom in their own lines, and often in any answer to them.
_NAME_WEIGHT = 0.2
_BEGINNINGS = ("first thing", "first words", "first message", "opening words", "very beginning", "very start")


class Question(NamedTuple):
    """The keywords to look for, with their weights, and the ids of the speakers that it is about."""

    words: dict[str, float]
    voices: set[str]
    # The keywords of their names.
    names: set[str]


def to_answer(scene: Scene, seat: str) -> str:
    """People's messages since the seat spoke, or else a persona's question."""
    lines = scene.story.lines
    since = takewhile(lambda line: line.seat != seat, reversed(lines[-len(scene.seats) * 3 :]))
    messages = {*scene.unanswered[-5:], *(line for line in since if line.author and line.side)}
    asking = [line for line in lines[-1:] if "?" in line.text or "？" in line.text]
    return "\n".join(line.text[:_LONGEST] for line in sorted(messages, key=lambda line: line.seq) or asking)


def question_in(scene: Scene, text: str) -> Question:
    question = Question(dict.fromkeys(asked := keywords(text), 1.0), set(), set())
    # "Farmer, who keeps the inn?" is not about Farmer.
    addressed = all_addressed(text, list(scene.seats.values()))
    for voice, name in _speakers(scene):
        for form in (name, *short_names(name)):
            if (named := keywords(form)) and named <= asked:
                question.words.update(dict.fromkeys(named, _NAME_WEIGHT))
                if voice not in addressed:
                    question.voices.add(voice)
                    question.names.update(named)
    return question


def asks_how_it_began(text: str) -> bool:
    return any(map(text.lower().__contains__, _BEGINNINGS))


def _speakers(scene: Scene) -> Iterator[tuple[str, str]]:
    for seat in scene.seats.values():
        yield seat.id, seat.persona.name
        if seat.holder and seat.in_character:
            yield seat.holder.id, seat.persona.name
    for key, label in scene.people.labels.by_person.items():
        yield key.partition(" as ")[0], label
