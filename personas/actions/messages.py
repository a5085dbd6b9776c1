"""What a message in the thread adds to the log."""

import re
from collections.abc import Sequence
from typing import Literal

from personas.log.events import Event, Person, Said, SaidPastLimit
from personas.scene.state import Scene

_TELL_AGAIN_SECONDS = 60
_NOTE = re.compile(r"^\[(?:Attached|Sticker): .*\]$", re.MULTILINE)


def attached_note(names: Sequence[str]) -> str:
    return f"[Attached: {', '.join(names)}]" if names else ""


def sticker_note(name: str) -> str:
    return f"[Sticker: {name}]"


def typed_part(text: str) -> str:
    """A message without the notes of its files and stickers."""
    return _NOTE.sub("", text).strip()


def hear(scene: Scene, said: Said) -> list[Event]:
    seat = scene.seat_of(said.person)
    if scene.status.over or not said.text:
        return []
    heard: list[Event] = [said.model_copy(update={"seat": seat.id if seat else None})]
    return scene.play.hear(scene, said.person, heard if is_heard(scene, said.person) else [])


def is_heard(scene: Scene, person: Person) -> bool:
    return not scene.status.over and (scene.opened.guests or scene.seat_of(person) is not None)


def without_answer(scene: Scene, said: Said, limit: Literal["rate", "budget"], now: float) -> SaidPastLimit:
    tells = now - scene.people.told_of_limit.get(said.person.id, 0) > _TELL_AGAIN_SECONDS
    return SaidPastLimit(person=said.person, text=said.text, limit=limit, tells=tells)
