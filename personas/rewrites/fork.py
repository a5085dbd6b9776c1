"""A copy of a scene's log, for a new thread."""

from collections.abc import Sequence

from personas.log import events as ev
from personas.log.effective import effective
from personas.log.events import Event, Person
from personas.rewrites.importing import carried
from personas.scene.state import Scene


def fork(scene: Scene, log: Sequence[Event], person: Person) -> list[Event]:
    events = [
        event
        for event in effective(log)
        if event.role is not ev.Role.REQUEST and not isinstance(event, ev.Stopped)
    ]
    # A new host could let themselves into a seat that holds secrets.
    arrival = ev.Carried(person=person, how="fork", hosts=not scene.story.secrets)
    return carried(events, [], arrival)
