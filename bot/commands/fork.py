"""/scene fork: a copy of a scene in a new thread."""

from typing import Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from bot.commands.start import open_scene
from bot.scenes.new_scene import Origins, new_scene_id
from personas.refusal import Refusal
from personas.rewrites.fork import fork
from personas.scene.options import Options


async def _fork(call: Call, _options: Options) -> Reply:
    live = call.live
    if live.place.private:
        raise Refusal("A fork is a public thread, so a scene in a private one can't be forked.")
    async with call.services.eraser.catching_up(live.place):
        # The log first: the state that is read after it has every secret that it has.
        log, copies = await live.log(), await live.store.origins(live.id)
        events = fork(live.scene, log, call.person)
        return await open_scene(call, new_scene_id(), call.beside, events, Origins(copies=copies))


COMMANDS: list[Command[Any]] = [
    Command("scene fork", "Continue a copy in a new thread", Options, Access.READER, _fork),
]
