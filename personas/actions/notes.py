"""/scene note: what the host pins for the whole cast."""

from personas.log.events import Event, Noted, Person
from personas.refusal import Refusal
from personas.scene.state import Scene

MOST_NOTES = 10


def note(scene: Scene, person: Person, text: str | None, remove: int | None) -> list[Event]:
    notes = scene.story.notes
    if remove and remove > len(notes):
        raise Refusal(f"There is no note {remove}. `/scene status` lists them.")
    if not (text or remove):
        raise Refusal("That needs `text`: a fact or a direction for the whole cast.")
    if text and not remove and len(notes) >= MOST_NOTES:
        raise Refusal(f"A scene has at most {MOST_NOTES} notes. `/scene note remove:1` drops the first.")
    return [Noted(person=person, text=text or "", removes=remove)]
