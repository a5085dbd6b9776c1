"""/move."""

from random import Random
from typing import Annotated, Literal

from personas.log.events import Event, Person
from personas.modes.island.play import Island
from personas.refusal import Refusal
from personas.scene.options import Option, Options
from personas.scene.state import Scene


class MoveOptions(Options):
    action: Annotated[Literal["up", "down", "left", "right", "collect"], Option("What the castaway does")]


def move(scene: Scene, person: Person, options: MoveOptions, _random: Random) -> list[Event]:
    if not isinstance(island := scene.play, Island):
        raise Refusal("That works in a scene that was started with `/island`.")
    if scene.seat_of(person) is None:
        raise Refusal("Only the castaway can move. `/join` takes its seat, and anybody can shout advice.")
    if scene.status.activity == "paused" or island.walk.steps >= island.walk.setup.steps:
        raise Refusal("The castaway can't move while the scene is paused or its steps are used up.")
    return [island.walk.attempt(options.action, person=person)]
