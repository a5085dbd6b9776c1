"""Beginning a scene again, and which events outlast that."""

from collections.abc import Sequence

from personas.cast.persona import MASK, Persona
from personas.log import events as ev
from personas.log.causes import with_causes
from personas.log.effective import effective
from personas.log.events import Event, Person, Role, Seat
from personas.scene.state import Scene


def restart(
    scene: Scene, log: Sequence[Event], person: Person, recast: Sequence[ev.Recast] = ()
) -> list[Event]:
    """Begin again from the opening. People keep their seats, and the host stays the host."""
    events, prelude = effective(log)[1:], scene.opened.prelude
    brief = {
        event.seq
        for event in events
        if event.seq <= prelude and isinstance(event, ev.Briefed | ev.Attached | ev.OfStretch)
    }
    seqs = tuple(seq for seq in retractable(events) if seq not in brief)
    unpause = [ev.Resumed(person=person)] if scene.opened.paused else []
    greetings = {scene.seats[each.seat.id].persona.greeting: each.seat.persona.greeting for each in recast}
    opening = (
        line.model_copy(update={"text": greetings.get(line.text) or line.text})
        for line in _opening_lines(scene, log)
    )
    return [ev.Retracted(person=person, seqs=seqs, why="restart"), *unpause, *recast, *opening]


def with_newer_persona(seat: Seat, newer: Persona) -> Seat:
    """It keeps what the scene gave it: its name here, a council's model, and a hero's class."""
    old = seat.persona
    kept = {"name": old.name, "model": newer.model or old.model}
    if seat.in_character:
        kept |= {"tagline": old.tagline, "emoji": old.emoji if newer.emoji == MASK else newer.emoji}
    return seat.model_copy(update={"persona": newer.model_copy(update=kept)})


def end_of_opening(scene: Scene, log: Sequence[Event]) -> int:
    """The last event of the prelude; or, after a restart, of those that were written together with it."""
    restart = _last_restart(log)
    if restart is None:
        return scene.opened.prelude
    return max(
        event.seq
        for event in with_causes(log[log.index(restart) :], 0)
        if event.commit == restart.seq or event.seq == restart.seq
    )


def _last_restart(log: Sequence[Event]) -> Event | None:
    return next((e for e in reversed(log) if isinstance(e, ev.Retracted) and e.why == "restart"), None)


def _opening_lines(scene: Scene, log: Sequence[Event]) -> list[Event]:
    """A scene has one at most. Each restart says it again, as it was last worded."""
    restart, end = _last_restart(log), end_of_opening(scene, log)
    words = {event.target: event.text for event in log if isinstance(event, ev.Revised)}
    lines: list[Event] = [
        event.model_copy(update={"text": words.get(event.seq, event.text)})
        for event in log
        if isinstance(event, ev.Spoke | ev.Said) and (restart.seq if restart else 0) < event.seq <= end
    ]
    return lines[:1]


def retractable(events: Sequence[Event], *, keeps_secrets: bool = False) -> tuple[int, ...]:
    added = {event.seat.id for event in events if isinstance(event, ev.SeatAdded)}
    within = {event.seq for event in events}

    def outlasts(event: Event) -> bool:
        match event:
            case ev.Joined() | ev.Left():
                return event.seat not in added
            case ev.Reworded() | ev.PostedAgain():
                # Its post is its target's.
                return event.target not in within
            case ev.Reposted():
                return event.original not in within
            case Event(audience=tuple(audience)) if keeps_secrets:
                return added.isdisjoint(audience)
        return event.role in (Role.TABLE, Role.REWRITE)

    return tuple(event.seq for event in events if not outlasts(event))
