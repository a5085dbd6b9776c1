"""Taking back a stretch of the story: its last exchange, or all of it."""

from collections.abc import Sequence

from personas.log import events as ev
from personas.log.effective import effective
from personas.log.events import Event, Person
from personas.refusal import Refusal
from personas.scene.state import Scene

# They are about the table and not the story, so taking the story back leaves them be.
_OF_THE_TABLE = (
    *(ev.HostChanged, ev.Carried, ev.Limited, ev.Noted, ev.SecretGiven, ev.Reminded, ev.Rolled),
    *(*ev.REWRITES, ev.Reposted, ev.Credited),
)
_CONTROLS = (ev.Paused, ev.Halted, ev.Resumed, ev.Stopped, ev.Briefed, ev.Digested)
_NO_ACTIONS = (ev.Stepped, ev.Joined, ev.Left, ev.ReportAsked, ev.RetryAsked, ev.SeatRequested)
_NO_STORY = (*_OF_THE_TABLE, *_CONTROLS, *_NO_ACTIONS, ev.Waiting, ev.Rested, ev.Stalled, ev.Reported)


def restart(scene: Scene, log: Sequence[Event], person: Person) -> list[Event]:
    """Begin again from the opening. People keep their seats, and the host stays the host."""
    events, prelude = effective(log)[1:], scene.opened.prelude
    brief = {
        event.seq for event in events if event.seq <= prelude and isinstance(event, ev.Briefed | ev.Digested)
    }
    seqs = tuple(seq for seq in _story_in(events) if seq not in brief)
    unpause = [ev.Resumed(person=person)] if scene.opened.paused else []
    return [ev.Retracted(person=person, seqs=seqs, why="restart"), *unpause, *_opening_lines(scene, log)]


def undo(scene: Scene, log: Sequence[Event], person: Person) -> list[Event]:
    """The retraction has an audience if what it takes back was secret."""
    opening = _end_of_opening(scene, log)
    events = [event for event in effective(log) if event.seq > opening]
    if stops := tuple(event.seq for event in events if isinstance(event, ev.Stopped)):
        return [ev.Retracted(person=person, seqs=stops, why="undo", pauses=True)]
    story = [event for event in events if event.audience is None and not isinstance(event, _NO_STORY)]
    if secret := _last_whisper(events, person, after=story[-1].seq if story else 0):
        seqs = tuple(event.seq for event in secret)
        return [ev.Retracted(person=person, seqs=seqs, why="undo", audience=secret[0].audience)]
    if (first := _last_exchange(story, events, most_turns=len(scene.seats) + 1)) is None:
        raise Refusal("There is nothing to undo.")
    later = [event for event in events if event.seq >= first.seq and not isinstance(event, _CONTROLS)]
    # Left to itself, a scene would at once play again the turn that was taken back.
    pauses = first.author is None or scene.paused
    return [ev.Retracted(person=person, seqs=_story_in(later, keeps_secrets=True), why="undo", pauses=pauses)]


def _end_of_opening(scene: Scene, log: Sequence[Event]) -> int:
    """The last event of the prelude; or, after a restart, of those that were written together with it."""
    restart = _last_restart(log)
    return max(event.seq for event in log if event.at == restart.at) if restart else scene.opened.prelude


def _last_restart(log: Sequence[Event]) -> Event | None:
    return next((e for e in reversed(log) if isinstance(e, ev.Retracted) and e.why == "restart"), None)


def _opening_lines(scene: Scene, log: Sequence[Event]) -> list[Event]:
    """A scene has one at most. Each restart says it again, as it was last worded."""
    restart, end = _last_restart(log), _end_of_opening(scene, log)
    words = {event.target: event.text for event in log if isinstance(event, ev.Revised)}
    lines: list[Event] = [
        event.model_copy(update={"text": words.get(event.seq, event.text)})
        for event in log
        if isinstance(event, ev.Spoke | ev.Said) and (restart.seq if restart else 0) < event.seq <= end
    ]
    return lines[:1]


def _story_in(events: Sequence[Event], *, keeps_secrets: bool = False) -> tuple[int, ...]:
    added = {event.seat.id for event in events if isinstance(event, ev.SeatAdded)}
    turns = {event.seq for event in events if isinstance(event, ev.Spoke)}

    def outlasts(event: Event) -> bool:
        match event:
            case ev.Joined() | ev.Left():
                return event.seat not in added
            case ev.Reworded():
                # Its post is the turn's.
                return event.target not in turns
            case Event(audience=tuple(audience)) if keeps_secrets:
                return added.isdisjoint(audience)
        return isinstance(event, _OF_THE_TABLE)

    return tuple(event.seq for event in events if not outlasts(event))


def _last_whisper(events: Sequence[Event], person: Person, after: int) -> list[Event]:
    """The person's latest, if it came after that event, with its roll and its answer."""
    whispers = [event for event in events if isinstance(event, ev.Whispered) and event.author == person.id]
    if not whispers or (whispered := whispers[-1]).seq < after:
        return []
    # Whispers are answered in order, so whatever follows the answer to an earlier one is this one's.
    taken: list[Event] = []
    for event in (event for event in events if event.seq > whispered.seq and event.audience is not None):
        if isinstance(event, ev.WhisperAnswered) and event.asked < whispered.seq:
            taken.clear()
        elif isinstance(event, ev.WhisperAnswered) and event.asked == whispered.seq:
            return [whispered, *taken, event]
        elif isinstance(event, ev.Announced) and event.audience == whispered.audience:
            taken.append(event)
    return [whispered, *taken]


def _last_exchange(story: Sequence[Event], events: Sequence[Event], most_turns: int) -> Event | None:
    """Its first event: what a person last did, if the turns since are its answer; else the last turn."""
    turns = [index for index, event in enumerate(story) if isinstance(event, ev.Spoke)]
    deed = max((index for index, event in enumerate(story) if event.author), default=None)
    asked_for_more = deed is not None and any(
        isinstance(event, ev.Resumed | ev.Stepped)
        and turns
        and story[deed].seq < event.seq < story[turns[-1]].seq
        for event in events
    )
    if deed is not None and not asked_for_more and sum(turn > deed for turn in turns) <= most_turns:
        first = deed
    elif turns:
        first = turns[-1]
        # A narration goes together with its rolls, and with the line that called for them.
        while first and isinstance(story[first - 1], ev.Announced):
            first -= 1
        first -= first < turns[-1] and first - 1 in turns
    else:
        return story[0] if story else None
    # Events that were written together go together.
    while first and story[first - 1].at == story[first].at > 0:
        first -= 1
    return story[first]
