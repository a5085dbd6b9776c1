"""What a scene does next: its mode's wish, under the rules that every mode shares."""

from typing import Any

from personas.llm import repetition
from personas.log.events import Rested, RetryAsked, Waiting
from personas.scene.state import Scene
from personas.scene.steps import Act, Ask, Compose, Rest, Speak, Step, Wait, record

Work = Speak | Ask[Any] | Compose | Act | RetryAsked


def next_work(scene: Scene) -> Work | None:
    """The next thing to do, or None when the scene is at rest."""
    if retry := scene.pending.first(RetryAsked):
        return retry
    if scene.status.activity in ("over", "paused", "resting"):
        return None
    match step := next_step(scene):
        case Wait() if scene.status.waiting and (scene.status.waiting.seats, scene.status.waiting.text) == (
            step.seats,
            step.call,
        ):
            return None
        case Wait():
            holder = scene.seats[step.seats[0]].holder if step.call else None
            return record(Waiting(seats=step.seats, text=step.call, call=holder, offers=step.offers))
        case Rest():
            return record(Rested(text=step.reason))
        case Speak() if scene.story.stale_turns >= repetition.REST_AFTER:
            return record(Rested(text=repetition.REASON))
        case _:
            return step


def next_step(scene: Scene) -> Step:
    step = scene.play.next_step(scene)
    if isinstance(step, Speak) and scene.seats[step.seat].holder:
        return Wait((step.seat,), step.call)
    return step


def seats_up(scene: Scene) -> tuple[str, ...]:
    """The seats whose turn it is."""
    match step := next_step(scene):
        case Wait():
            return step.seats
        case Speak():
            return (step.seat,)
        case _:
            return ()
