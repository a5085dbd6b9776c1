"""Pausing, stepping, skipping and stopping, for every mode."""

from personas.log.events import (
    Event,
    Halted,
    HostChanged,
    Paused,
    Person,
    Resumed,
    RetryAsked,
    Skipped,
    Stalled,
    Stepped,
    Stopped,
)
from personas.refusal import Refusal
from personas.scene.due_work import seats_up
from personas.scene.state import Scene
from personas.text import counted, listing

PATIENCE_SECONDS = 600


def pause(scene: Scene, person: Person) -> list[Event]:
    if scene.status.activity == "paused":
        raise Refusal("The scene is paused already. `/scene resume` continues it.")
    return [Paused(person=person)]


def halt(scene: Scene) -> list[Event]:
    # A paused scene gets one too: the table should hear that somebody wants it to stop.
    return [] if scene.status.halted else [Halted()]


def stall(scene: Scene, cause: str, shortfall: float = 0) -> list[Event]:
    return (
        []
        if scene.status.over
        or (scene.status.trouble == cause and not (scene.status.stepping or scene.pending.first(RetryAsked)))
        else [Stalled(text=cause, shortfall=shortfall)]
    )


def resume(scene: Scene, person: Person) -> list[Event]:
    if scene.status.paused or scene.status.resting:
        extra_rounds = scene.rounds.at_a_time if scene.rounds.left == 0 else 0
        return [Resumed(person=person, extra_rounds=extra_rounds or 0)]
    if scene.status.waiting and not scene.status.waiting.seats:
        # It waits for anybody to speak, as a cast of one does.
        return [Resumed(person=person, extra_rounds=1)]
    if scene.status.waiting:
        raise Refusal(f"The scene is waiting for {awaited(scene)}. `/scene skip` passes the turn.")
    raise Refusal("The scene is playing already.")


def step(scene: Scene, person: Person) -> list[Event]:
    return [Stepped(person=person, extra_rounds=int(scene.rounds.left == 0))]


def stop(_scene: Scene, person: Person) -> list[Event]:
    return [Stopped(person=person)]


def hand_over(scene: Scene, person: Person, host: Person) -> list[Event]:
    if host.id == scene.host.id:
        raise Refusal(f"{scene.label(host)} is the host already.")
    return [HostChanged(person=person, host=host)]


def skip(scene: Scene, person: Person, *, in_charge: bool, now: float) -> list[Event]:
    if not (seats := seats_up(scene)):
        raise Refusal("It is nobody's turn, so there is nothing to skip.")
    if not in_charge:
        if (own := scene.seat_of(person)) is None:
            raise Refusal("Only the host, a moderator or somebody with a seat can skip a turn.")
        if seats != (own.id,):
            _require_patience(scene, now)
    return [Skipped(person=person, seats=seats)]


def only_in_charge(scene: Scene) -> str:
    return f"Only the host, {scene.label(scene.host)}, or a moderator can do that."


def awaited(scene: Scene) -> str:
    seats = scene.status.waiting.seats if scene.status.waiting else ()
    return listing([scene.name_at(scene.seats[seat]) for seat in seats], "or") or "somebody"


def _require_patience(scene: Scene, now: float) -> None:
    if scene.status.waiting is None:
        raise Refusal("Only the host or a moderator can skip a persona's turn.")
    if (seconds := scene.status.waiting.at + PATIENCE_SECONDS - now) > 0:
        minutes = counted(int(-(-seconds // 60)), "more minute")
        raise Refusal(f"Give {awaited(scene)} {minutes}, or ask the host to skip the turn.")
