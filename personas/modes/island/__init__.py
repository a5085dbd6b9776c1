"""/island: a castaway thinks, acts, and learns from the world's feedback."""

from random import Random
from typing import Annotated, Literal

from personas.actions.seating import find_seat
from personas.cast.persona import Persona
from personas.log.events import Event, Person, Seat
from personas.modes.island.play import Island
from personas.modes.island.rules import CASTAWAY, MOST_STEPS, Setup
from personas.modes.mode import Mode, ModeCommand, OpeningContext
from personas.modes.start_options import SceneOptions
from personas.refusal import Refusal
from personas.scene.options import Option, Options
from personas.scene.state import Scene

_PERSONA = Persona(
    name="Castaway",
    emoji="🥥",
    description="You were shipwrecked, and you stay cheerful by talking to yourself.",
)


class IslandOptions(SceneOptions):
    seed: Annotated[
        int | None, Option("The same number gives the same island", least=0, most=999_999_999)
    ] = None
    steps: Annotated[int, Option("How many actions the castaway has", most=MOST_STEPS)] = 60
    navigation: Annotated[
        Literal["planned", "stepwise"], Option("Whether the model picks each coin, or every single move")
    ] = "planned"
    seat: Annotated[str | None, Option('"castaway" to steer it yourself')] = None


class MoveOptions(Options):
    action: Annotated[Literal["up", "down", "left", "right", "collect"], Option("What the castaway does")]


async def _prepare(options: IslandOptions, context: OpeningContext) -> list[Event]:
    seed = context.random.randrange(1_000_000) if options.seed is None else options.seed
    seat = Seat(id=CASTAWAY, persona=_PERSONA, in_character=True)
    if options.seat:
        seat = find_seat(options.seat, [seat]).model_copy(update={"holder": context.host})
    setup = Setup.generate(seed, options.steps, options.navigation).model_dump(mode="json")
    return [context.opened(options, f"Island {seed}", [seat], None, setup)]


def _move(scene: Scene, person: Person, options: MoveOptions, _random: Random) -> list[Event]:
    if not isinstance(island := scene.play, Island):
        raise Refusal("That works in a scene that was started with `/island`.")
    if scene.seat_of(person) is None:
        raise Refusal("Only the castaway can move. `/join` takes its seat, and anybody can shout advice.")
    if scene.status.activity == "paused" or island.walk.steps >= island.walk.setup.steps:
        raise Refusal("The castaway can't move while the scene is paused or its steps are used up.")
    return [island.walk.attempt(options.action, person=person)]


ISLAND = Mode(
    "island",
    "island",
    "Watch a castaway think its way to coins",
    IslandOptions,
    _prepare,
    Island.begin,
    commands=(ModeCommand("move", "On an island, steer the castaway", MoveOptions, _move),),
)
