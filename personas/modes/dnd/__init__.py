"""/dnd: a game in which models propose and code rules."""

from personas.modes.dnd.commands import COMMANDS
from personas.modes.dnd.game import Game
from personas.modes.dnd.joining import HeroOptions
from personas.modes.dnd.opening import DndOptions, prepare, public_setup
from personas.modes.mode import Mode

DND = Mode(
    "dnd",
    "dnd start",
    "Play Dungeons & Dragons, with honest dice",
    DndOptions,
    prepare,
    Game.begin,
    commands=COMMANDS,
    join_options=HeroOptions,
    public_setup=public_setup,
)
