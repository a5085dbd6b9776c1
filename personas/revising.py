"""Taking things back: restart, undo, retry, fork, and a person's own edits."""

from collections.abc import Sequence
from dataclasses import replace

from personas import events as ev
from personas.carrying import carried
from personas.events import Event, Person
from personas.hearing import is_table_talk
from personas.history import standing
from personas.modes import replay
from personas.refusal import Refusal
from personas.scene import Scene
from personas.steps import Speak

_AGAIN = "You are {name}. Speak next. Use two or three short sentences."
_DIRECTION = ' The director asks this of you now: "{direction}"'

# They are about the table and not the story, so taking the story back leaves them be.
_OF_THE_TABLE = (
    *(ev.HostChanged, ev.Carried, ev.Limited, ev.Noted, ev.Entrusted, ev.Reminded, ev.Rolled),
    *(*ev.REWRITES, ev.Reposted),
)
_CONTROLS = (ev.Paused, ev.Halted, ev.Resumed, ev.Stopped, ev.Briefed, ev.Digested)
_NO_ACTIONS = (ev.Stepped, ev.Joined, ev.Left, ev.ReportAsked, ev.RetryAsked, ev.SeatRequested)


def restart(scene: Scene, log: Sequence[Event], person: Person) -> list[Event]:
    """Begin again from the opening. People keep their seats, and the host stays the host."""
    events, prelude = standing(log)[1:], scene.opened.prelude
    spoken = (event for event in log if event.seq <= prelude and isinstance(event, ev.Spoke | ev.Said))
    # The first time they are gone from the standing log, and what they said then no longer counts.
    opening = [
        event.model_copy(update={"text": scene.story.revised.get(event.seq) or event.text})
        for event in spoken
    ]
    brief = {
        event.seq for event in events if event.seq <= prelude and isinstance(event, ev.Briefed | ev.Digested)
    }
    seqs = tuple(seq for seq in _story_in(events) if seq not in brief)
    unpause = [ev.Resumed(person=person)] if scene.opened.paused else []
    return [ev.Retracted(person=person, seqs=seqs, why="restart"), *unpause, *opening]


def undo(scene: Scene, log: Sequence[Event], person: Person) -> list[Event]:
    events = [event for event in standing(log) if event.seq > scene.opened.prelude]
    if (first := _last_exchange(events, most_turns=len(scene.seats) + 1)) is None:
        raise Refusal("There is nothing to undo.")
    later = [event for event in events if event.seq >= first.seq and not isinstance(event, _CONTROLS)]
    # Left to itself, a scene would at once play again the turn that was taken back.
    pauses = first.author is None or scene.paused
    return [ev.Retracted(person=person, seqs=_story_in(later), why="undo", pauses=pauses)]


def ask_for_retry(scene: Scene, log: Sequence[Event], person: Person, direction: str) -> list[Event]:
    if scene.retry_due:
        raise Refusal("That turn is being rewritten already.")
    if (turn := next((e for e in reversed(standing(log)) if isinstance(e, ev.Spoke)), None)) is None:
        raise Refusal("No persona has spoken yet.")
    posted_as = [event.seq for event in log if isinstance(event, ev.Reworded) and event.target == turn.seq]
    return [
        ev.RetryAsked(
            person=person,
            text=direction,
            target=turn.seq,
            seat=turn.seat,
            posted_as=(turn.seq, *posted_as)[-1],
        )
    ]


def as_it_was(log: Sequence[Event], asked: ev.RetryAsked) -> tuple[Scene, Speak]:
    """The scene just before the turn to rewrite, with today's notes, and that turn's step."""
    events = standing(log)
    before = replay(event for event in events if event.seq < asked.target or isinstance(event, ev.Noted))
    step = before.play.next_step(before)
    if not (isinstance(step, Speak) and step.seat == asked.seat):
        step = Speak(asked.seat, _AGAIN.format(name=before.seats[asked.seat].persona.name))
    return before, replace(
        step, cue=step.cue + _DIRECTION.format(direction=asked.text)
    ) if asked.text else step


def amend(log: Sequence[Event], seq: int, text: str) -> list[Event]:
    """A person edited the message that became this event. Deleting it is editing it to nothing."""
    events = {event.seq: event for event in standing(log)}
    if isinstance(repost := events.get(seq), ev.Reposted):
        seq = repost.original
    elif not text and any(
        isinstance(event, ev.Reposted) and event.original == seq for event in events.values()
    ):
        return []  # The proxy deleted it, and its repost stands.
    said, text = events.get(seq), "" if is_table_talk(text) else text
    was_erased = not any(event.seq == seq and event.text for event in log)
    if not isinstance(said, ev.Said | ev.Briefed) or said.text == text or was_erased:
        return []
    return [ev.Amended(person=said.person, target=seq, text=text)]


def fork(scene: Scene, log: Sequence[Event], person: Person) -> list[Event]:
    unfinished = (ev.Stopped, ev.ReportAsked, ev.RetryAsked, ev.SeatRequested)
    opened, *events = (event for event in standing(log) if not isinstance(event, unfinished))
    # A new host could let themselves into a seat that holds secrets.
    arrival = ev.Carried(person=person, how="fork", hosts=not scene.story.secrets)
    return carried([opened.model_copy(update={"visiting": False}), *events], [], arrival)


def _story_in(events: Sequence[Event]) -> tuple[int, ...]:
    added = {event.seat.id for event in events if isinstance(event, ev.SeatAdded)}

    def outlasts(event: Event) -> bool:
        return (
            event.seat not in added
            if isinstance(event, ev.Joined | ev.Left)
            else isinstance(event, _OF_THE_TABLE)
        )

    return tuple(event.seq for event in events if not outlasts(event))


def _last_exchange(events: Sequence[Event], most_turns: int) -> Event | None:
    """Its first event: what a person last did, if the turns since are its answer; else the last turn."""
    unseen = (*_OF_THE_TABLE, *_CONTROLS, *_NO_ACTIONS, ev.Waiting, ev.Rested, ev.Stalled, ev.Reported)
    story = [event for event in events if event.audience is None and not isinstance(event, unseen)]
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
