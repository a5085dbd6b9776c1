"""Writing a persona's last turn again."""

from collections.abc import Sequence
from dataclasses import replace

from personas.llm.prompt import tagged
from personas.llm.templates import Template
from personas.log import events as ev
from personas.log.effective import effective
from personas.log.events import Event, Person
from personas.modes import replay
from personas.refusal import Refusal
from personas.scene.state import Scene
from personas.scene.steps import Speak

_AGAIN = Template("retry", "It is your turn, {name}.")
_DIRECTED = Template(
    "retry.directed",
    "{cue}\n\nYou took this turn once already, and wrote:\n{earlier}\n"
    'The director wants it written anew, and asks this, which comes first: "{direction}" If that calls for the words '
    "of somebody at the table, tell them within your own prose, and not as a line under their name.",
)


def ask_for_retry(scene: Scene, log: Sequence[Event], person: Person, direction: str) -> list[Event]:
    if scene.pending.first(ev.RetryAsked):
        raise Refusal("That turn is being rewritten already.")
    if (turn := next((e for e in reversed(effective(log)) if isinstance(e, ev.Spoke)), None)) is None:
        raise Refusal("No persona has spoken yet.")
    posted_as = [
        event.seq
        for event in log
        if isinstance(event, ev.Reworded | ev.PostedAgain) and event.target == turn.seq
    ]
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
    events = effective(log)
    before = replay(event for event in events if event.seq < asked.target or isinstance(event, ev.Noted))
    step = before.play.next_step(before)
    if not (isinstance(step, Speak) and step.seat == asked.seat):
        step = Speak(asked.seat, _AGAIN.fill(name=before.seats[asked.seat].persona.name))
    step = replace(step, may_rest=False, may_pass=False)
    if not asked.text:
        return before, step
    turn = next(event for event in events if event.seq == asked.target)
    earlier = tagged(before.seats[asked.seat].persona.name, turn.text)
    return before, replace(step, cue=_DIRECTED.fill(cue=step.cue, earlier=earlier, direction=asked.text))
