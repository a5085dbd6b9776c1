"""The commands that start a scene: one for each mode."""

from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from bot.commands.command import Access, Call, Command
from bot.platforms.protocol import Reply
from bot.scenes import new_scene_id
from personas.modes import MODES
from personas.modes.mode import Backstage, Mode, SceneOptions
from personas.refusal import Refusal


async def _start(mode: Mode[Any], call: Call, options: SceneOptions) -> Reply:
    services, scene_id = call.services, new_scene_id()
    place = replace(call.invocation.place, thread=None, private=False)
    writer = services.writers.at(place, scene_id, "opening")
    backstage = Backstage(mode.name, call.person, services.library, writer, Random(services.seed))
    live = await services.scenes.create(scene_id, place, await mode.prepare(options, backstage))
    services.scheduler.wake(live)
    await live.until(lambda: live.place.thread or live.outbox.blocked)
    if live.place.thread is None:
        await services.scheduler.suspend(scene_id)
        await services.store.delete(scene_id)
        raise Refusal(live.outbox.blocked)
    return Reply("The scene has begun.", transient=True, started=(scene_id, live.place))


COMMANDS = [
    Command(mode.command, mode.help, mode.options, Access.OPEN, partial(_start, mode), starts_scene=True)
    for mode in MODES.values()
]
