"""/scene undo and /scene restart."""

from typing import Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from personas.rewrites import undo
from personas.scene.options import Options


async def _undo(call: Call, _options: Options) -> Reply | None:
    added = await call.revise(lambda scene, log: undo.undo(scene, log, call.person))
    return Reply("Your last whisper is taken back.") if any(event.audience for event in added) else None


async def _restart(call: Call, _options: Options) -> None:
    async with call.setting_in_play(call.live):
        await call.revise(lambda scene, log: undo.restart(scene, log, call.person))


COMMANDS: list[Command[Any]] = [
    Command(
        "scene undo", "Take back the last exchange", Options, Access.KEEPER, _undo, brings_cast_back=True
    ),
    Command(
        "scene restart",
        "Begin again from the opening, with the same cast",
        Options,
        Access.KEEPER,
        _restart,
        brings_cast_back=True,
    ),
]
