"""/roll."""

from random import Random
from typing import Annotated, Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from personas.actions.rolls import roll
from personas.log.events import Rolled
from personas.render import roll_line
from personas.scene.options import Option, Options
from personas.text import literal


class RollOptions(Options):
    dice: Annotated[str, Option("Such as 2d6+3, 2d20kh1, d%, adv, or in /dnd a skill", most=Rolled.longest)]


async def _roll(call: Call, options: RollOptions) -> Reply | None:
    if call.found is None or call.found.scene.status.over or call.found.place != call.invocation.place:
        return Reply(literal(roll_line(call.person.name, roll(None, call.person, options.dice, Random()))))
    await call.append(lambda scene: [roll(scene, call.person, options.dice, call.live.random())])
    return None


COMMANDS: list[Command[Any]] = [
    Command("roll", "Roll dice", RollOptions, Access.OPEN, _roll),
]
