"""Stopping, and erasing: what anybody may ask for without giving a reason."""

import time
from typing import Any

from bot.commands.command import Access, Call, Command
from bot.platforms.protocol import Reply
from personas import controls
from personas.options import Options
from personas.refusal import Refusal
from personas.text import counted
from storage.errors import StorageError

_FORGOTTEN = """\
I have erased your words from {scenes} in this community, with the digests and reports that were made from them, and \
I won't read your earlier messages again. The personas' replies and the state of each game remain. So do the messages \
in the threads themselves: you can delete yours there."""


async def _halt(call: Call, _options: Options) -> Reply:
    await call.append(controls.halt, anonymously=True)
    is_exposed = call.invocation.source is not None
    return Reply(
        "The scene is paused. The Halt button does that without showing who asked."
        if is_exposed
        else "The scene is paused. Nobody is told who asked."
    )


async def _forget(call: Call, _options: Options) -> Reply:
    services, place, person = call.services, call.invocation.place, call.person.id
    await services.store.erasures.forget(place.community_key, person, time.time())
    changed = 0
    for scene in await services.store.erasures.scenes_with(place.platform, place.community, person):
        if live := await services.scenes.open(scene):
            changed += await live.forget(person)
            services.scheduler.announce(live)
    return await _scrubbed(call, _FORGOTTEN.format(scenes=counted(changed, "scene")))


async def _delete(call: Call, _options: Options) -> Reply:
    # Elsewhere in a channel, a command goes to the latest scene, which may not be the one that was meant.
    if call.live.place != call.invocation.place:
        raise Refusal("To delete a scene, give the command in its own thread.")
    await call.services.delete(call.live.id)
    call.services.scheduler.announce(call.live)
    return await _scrubbed(call, "The scene is erased. Its posts stay in the thread, and its forks are kept.")


async def _scrubbed(call: Call, told: str) -> Reply:
    try:
        await call.services.store.erasures.scrub()
    except StorageError:
        return Reply(
            f"{told}\n⚠️ Traces may be left in the database's file. `/forget` tries again to clear them."
        )
    return Reply(told)


COMMANDS: list[Command[Any]] = [
    Command(
        "scene halt", "Pause the scene, anonymously", Options, Access.PARTICIPANT, _halt, is_a_right=True
    ),
    Command("scene delete", "Erase the scene for good", Options, Access.KEEPER, _delete),
    Command(
        "forget", "Erase your words from every scene here", Options, Access.OPEN, _forget, is_a_right=True
    ),
]
