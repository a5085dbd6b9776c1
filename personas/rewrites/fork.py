"""A copy of a scene's log, for a new thread."""

from collections.abc import Sequence

from personas.log import events as ev
from personas.log.effective import effective
from personas.log.events import Event, Person
from personas.rewrites.importing import carried
from personas.scene.state import Scene


def fork(scene: Scene, log: Sequence[Event], person: Person) -> list[Event]:
    def is_copied(event: Event) -> bool:
        if isinstance(event, ev.ReportAsked):
            # Its report repeats the question, and is erased by way of it.
            return bool(event.text) and event.seq in answered
        return event.role is not ev.Role.REQUEST and not isinstance(event, ev.Stopped | ev.Remembered)

    counting = effective(log)
    answered = {event.asked for event in counting if isinstance(event, ev.Reported)}
    events = list(filter(is_copied, counting))
    # A new host could let themselves into a seat that holds secrets.
    arrival = ev.Carried(person=person, how="fork", hosts=not scene.story.secrets)
    return carried(events, [], arrival)
