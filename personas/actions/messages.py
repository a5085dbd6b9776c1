"""What a message in the thread adds to the log."""

from typing import Literal

from personas.actions.table_talk import is_table_talk
from personas.log.events import Briefed, Event, Person, Reposted, Said, SaidPastLimit
from personas.scene.state import Scene

_REPOST_SECONDS = 30
_REPOST_LINES = 12
_TELL_AGAIN_SECONDS = 60


def hear(scene: Scene, person: Person, text: str) -> list[Event]:
    seat = scene.seat_of(person)
    if scene.status.over or not text or is_table_talk(text):
        return []
    said = Said(person=person, text=text, seat=seat.id if seat else None)
    return scene.play.hear(scene, person, [said] if seat or scene.opened.guests else [])


def without_answer(scene: Scene, said: Said, limit: Literal["rate", "budget"], now: float) -> SaidPastLimit:
    tells = now - scene.people.told_of_limit.get(said.person.id, 0) > _TELL_AGAIN_SECONDS
    return SaidPastLimit(person=said.person, text=said.text, limit=limit, tells=tells)


def overhear(person: Person, text: str) -> list[Briefed]:
    return [Briefed(person=person, text=text)] if text and not is_table_talk(text) else []


def hear_repost(scene: Scene, alias: Person, text: str, sent_at: float) -> list[Event]:
    """A proxy bot deletes a person's message and posts it under an alias, less the tag that chose it."""
    for line in reversed(scene.story.lines[-_REPOST_LINES:]):
        is_original = line.author not in (None, alias.id) and text and text in line.text
        if is_original and line.author and abs(sent_at - line.at) < _REPOST_SECONDS:
            return [Reposted(person=scene.people.by_id[line.author], original=line.seq, alias=alias.id)]
    # The original came and went while we were away.
    return hear(scene, scene.people.by_id.get(scene.people.aliases.get(alias.id, ""), alias), text)
