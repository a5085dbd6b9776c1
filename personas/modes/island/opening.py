"""The options of /island, and how one begins."""

from typing import Annotated, Literal

from personas.actions.seating import find_seat
from personas.cast.persona import Persona
from personas.log.events import Event, Seat
from personas.modes.island.rules import CASTAWAY, MOST_STEPS, Setup
from personas.modes.mode import OpeningContext
from personas.modes.start_options import SceneOptions
from personas.scene.options import Option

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


async def prepare(options: IslandOptions, context: OpeningContext) -> list[Event]:
    seed = context.random.randrange(1_000_000) if options.seed is None else options.seed
    seat = Seat(id=CASTAWAY, persona=_PERSONA, in_character=True)
    if options.seat:
        seat = find_seat(options.seat, [seat]).model_copy(update={"holder": context.host})
    setup = Setup.generate(seed, options.steps, options.navigation).model_dump(mode="json")
    return [context.opened(options, f"Island {seed}", [seat], None, setup)]
