"""Stopping, and erasing: what anybody may ask for without giving a reason."""

import time
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from bot.commands.command import Access, Call, Command, within_thread
from bot.live import LiveScene
from bot.platforms.protocol import Place, Reply
from personas import controls
from personas.options import Options
from personas.refusal import Refusal
from personas.text import counted
from storage.errors import StorageError

_IN_PLAY_SECONDS = 3600
_FORGOTTEN = """\
I have erased your words from {scenes} in this community, with the digests and reports that were made from them, and \
I won't read your earlier messages again. The personas' replies and the state of each game remain. So do the messages \
in the threads themselves: you can delete yours there."""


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
    return [live for scene in found if (live := await services.scenes.open(scene)) and not live.scene.over]


async def _forget(call: Call, _options: Options) -> Reply:
    erasures, person = call.services.store.erasures, call.person.id
    changed: set[str] = set()

    async def erase(live: LiveScene, author: str) -> None:
        if await live.forget(author):
            changed.add(live.id)
            call.services.scheduler.announce(live)

    await erasures.forget(call.invocation.place.community_key, person, time.time())
    aliases: set[tuple[str, Place]] = set()
    async for live in _scenes_with(call, person):
        await erase(live, person)
        aliases |= {(alias, live.place) for alias, owner in live.scene.aliases.items() if owner == person}
    # An alias is only a name, which in another thread may be somebody else's.
    for alias, place in aliases:
        await erasures.forget(place.community_key, within_thread(alias, place), time.time())
        async for live in _scenes_with(call, alias):
            if live.place == place:
                await erase(live, alias)
    return await _scrubbed(call, _FORGOTTEN.format(scenes=counted(len(changed), "scene")))


async def _scenes_with(call: Call, author: str) -> AsyncIterator[LiveScene]:
    """One at a time, since there may be too many to hold."""
    services, place = call.services, call.invocation.place
    for scene in await services.store.erasures.scenes_with(place.platform, place.community, author):
        if live := await services.scenes.open(scene):
            yield live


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
    Command("scene halt", "Pause the scene, anonymously", Options, Access.OPEN, _halt, is_a_right=True),
    Command("scene delete", "Erase the scene for good", Options, Access.KEEPER, _delete),
    Command(
        "forget", "Erase your words from every scene here", Options, Access.OPEN, _forget, is_a_right=True
    ),
]
