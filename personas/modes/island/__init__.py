"""/island: a castaway thinks, acts, and learns from the world's feedback."""

from personas.modes.island.commands import MoveOptions, move
from personas.modes.island.opening import IslandOptions, prepare
from personas.modes.island.play import Island
from personas.modes.mode import Mode, ModeCommand

ISLAND = Mode(
    "island",
    "island",
    "Watch a castaway think its way to coins",
    IslandOptions,
    prepare,
    Island.begin,
    commands=(ModeCommand("move", "On an island, steer the castaway", MoveOptions, move),),
)
