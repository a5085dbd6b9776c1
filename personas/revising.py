"""Changing what was said: a retry, a person's own edit, and a fork to try things in."""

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
