"""/forget and /scene delete."""

from typing import Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from personas.refusal import Refusal
from personas.scene.options import Options
from personas.text import counted, listing, literal
from storage.errors import StorageError

_FORGOTTEN = """\
I have erased your words from {scenes} in this community, with the digests, memories, reports and worlds that were \
made from them, and I won't read your earlier messages again. The personas' replies and the state of each game remain. \
So do the messages in the threads themselves: you can delete yours there."""


async def _forget(call: Call, _options: Options) -> Reply:
    if call.has_quotas:
        await call.services.quotas.count_forgetting(call.invocation)
    removed = await call.library.discard_all_by(call.person.id)
    scenes = await call.services.eraser.forget(call.invocation.place, call.person.id)
    told = _FORGOTTEN.format(scenes=counted(len(scenes), "scene"))
    if removed:
        told += f"\nThe personas and scenarios that you added are gone too: {literal(listing(removed))}."
    if unset := await call.services.writers.communities.forget(
        call.invocation.place.community_key, call.person.id
    ):
        told += (
            f"\nWhat you wrote in `/settings` is gone too, so it may need setting again: {listing(unset)}."
        )
    return await scrubbed(call, told)


async def _delete(call: Call, _options: Options) -> Reply:
    # Elsewhere in a channel, a command goes to the latest scene, which may not be the one that was meant.
    record = call.unreadable and call.unreadable.record
    scene, thread = (record.id, record.thread) if record else (call.live.id, call.live.place.thread)
    if thread != call.invocation.place.thread:
        raise Refusal("To delete a scene, give the command in its own thread.")
    await call.services.eraser.delete_scene(scene)
    if call.found:
        call.services.scheduler.announce(call.found)
    return await scrubbed(call, "The scene is erased. Its posts stay in the thread, and its forks are kept.")


async def scrubbed(call: Call, told: str) -> Reply:
    try:
        await call.services.store.erasures.scrub()
    except StorageError:
        return Reply(
            f"{told}\n⚠️ Traces may be left in the database's file. `/forget` tries again to clear them."
        )
    return Reply(told)


COMMANDS: list[Command[Any]] = [
    Command("scene delete", "Erase the scene for good", Options, Access.KEEPER, _delete),
    Command(
        "forget",
        "Erase your words from every scene here, and the personas and scenarios that you added",
        Options,
        Access.OPEN,
        _forget,
        always_allowed=True,
    ),
]
