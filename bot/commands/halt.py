"""/scene halt: anybody can pause a scene, anonymously and with no reason."""

import time
from dataclasses import replace
from typing import Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from bot.scenes.live import LiveScene
from personas.actions import controls
from personas.scene.options import Options

_IN_PLAY_SECONDS = 3600


async def _halt(call: Call, _options: Options) -> Reply:
    invocation = call.invocation
    # Outside a thread nothing says which scene is meant, and it must not be the one that goes on.
    meant = [] if invocation.scene or invocation.place.thread else await _in_play_in_channel(call)
    for live in meant or [call.live]:
        await replace(call, found=live, access=Access.PARTICIPANT).append(controls.halt, anonymously=True)
    done = f"This channel's {len(meant)} scenes are paused." if len(meant) > 1 else "The scene is paused."
    if invocation.source:
        return Reply(f"{done} The Halt button does that without showing who asked.")
    return Reply(f"{done} Nobody is told who asked.")


async def _in_play_in_channel(call: Call) -> list[LiveScene]:
    place, services = call.invocation.place, call.services
    since = time.time() - _IN_PLAY_SECONDS
    found = await services.store.directory.active_in(place.platform, place.community, place.channel, since)
    return [
        live
        for scene in found
        if (live := await services.scenes.open_if_readable(scene)) and not live.scene.status.over
    ]


COMMANDS: list[Command[Any]] = [
    Command("scene halt", "Pause the scene, anonymously", Options, Access.OPEN, _halt, always_allowed=True),
]
