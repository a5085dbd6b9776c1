"""The log as it counts. Nothing is ever removed from it: an event can only be retracted by a later one."""

from collections.abc import Sequence

from personas import events as ev
from personas.events import Event, Person
from personas.scene import Scene


def standing(log: Sequence[Event]) -> list[Event]:
    retracted = {seq for event in log if isinstance(event, ev.Retracted) for seq in event.seqs}
    return [event for event in log if event.seq not in retracted] if retracted else list(log)


def restart(scene: Scene, log: Sequence[Event], person: Person) -> list[Event]:
    """Begin again from the opening. People keep the seats that the opening had, and the host stays the host."""
    prelude = scene.opened.prelude
    opening = [event for event in log[1:] if event.seq <= prelude and isinstance(event, ev.Spoke | ev.Said)]
    kept = (ev.Briefed, ev.Digested)
    seqs = [
        event.seq
        for event in standing(log)[1:]
        if not (event.seq <= prelude and isinstance(event, kept))
        and not _outlasts_the_story(event, scene.opened)
    ]
    unpause = [ev.Resumed(person=person)] if scene.opened.paused else []
    return [ev.Retracted(person=person, seqs=tuple(seqs), why="restart"), *unpause, *opening]


def _outlasts_the_story(event: Event, opened: ev.Opened) -> bool:
    if isinstance(event, ev.Joined | ev.Left):
        return any(seat.id == event.seat for seat in opened.seats)
    return isinstance(event, ev.HostChanged | ev.Retracted | ev.Carried | ev.Limited)
