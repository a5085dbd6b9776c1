"""The commands that modes declare for themselves, such as /vote and /dnd check."""

from functools import partial
from typing import Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from personas.modes import MODES
from personas.modes.mode import ModeCommand, ModeQuery
from personas.scene.options import Options


async def _move(move: ModeCommand[Any], call: Call, options: Options) -> None:
    await call.append(lambda scene: move.decide(scene, call.person, options, call.live.random()))


async def _consult(query: ModeQuery[Any], call: Call, options: Options) -> Reply:
    live = call.live
    writer = await call.writer(query.name, live.id, live.scene.settings)
    return Reply(await query.answer(live.scene, call.person, options, writer))


def _of_a_mode(own: ModeCommand[Any] | ModeQuery[Any]) -> Command[Any]:
    if isinstance(own, ModeCommand):
        return Command(own.name, own.help, own.options, Access.PARTICIPANT, partial(_move, own))
    return Command(own.name, own.help, own.options, Access.READER, partial(_consult, own))


COMMANDS: list[Command[Any]] = [
    *(_of_a_mode(own) for mode in MODES.values() for own in mode.commands),
]
