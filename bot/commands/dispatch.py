"""From an invocation to its handler: find the scene, check who is asking, read the options."""

import logging
from collections.abc import Awaitable, Callable
from typing import Any

from bot.chat.platform import Attachment, Invocation, Rejected, Reply, Unreachable, Unsure
from bot.commands import COMMANDS
from bot.commands.command import Call, Command
from bot.commands.parsing import refuse_stray_option
from bot.commands.services import Services
from bot.documents.file_reader import fetched
from bot.runner.database_outage import trouble
from bot.scenes.live import LiveScene
from bot.scenes.registry import Unreadable
from personas.log.events import Person
from personas.refusal import Refusal
from personas.render import refusal_text
from personas.scene.options import Upload
from personas.text import folded, listing
from storage.errors import StorageError

log = logging.getLogger(__name__)

# Given the scene, and whether the command brings a visiting cast back.
CatchUp = Callable[[LiveScene, bool], Awaitable[None]]
Dispatch = Callable[[Invocation, CatchUp | None], Awaitable[Reply | None]]


def refused(reason: object) -> Reply:
    return Reply(refusal_text(str(reason)), refused=True)


async def dispatch(
    services: Services, invocation: Invocation, catch_up: CatchUp | None = None
) -> Reply | None:
    """Carry out a command. Whatever goes wrong comes back as a reply."""
    try:
        return await _carry_out(services, invocation, catch_up)
    except (Refusal, Rejected, Unreachable) as refusal:
        return refused(refusal)
    except Unsure as fault:
        log.warning("/%s failed: %s", invocation.command, fault)
        return refused(
            f"{invocation.place.platform.title()} failed to answer me, so that didn't work. Try again."
        )
    except StorageError as error:
        log.error("/%s failed: %s", invocation.command, error)
        return refused(f"{trouble(error)}, so that didn't work. Tell the operator.")
    except Exception:
        log.exception("/%s hit a bug", invocation.command)
        return refused("Something went wrong inside Greenroom; the operator's log has the details.")


async def _carry_out(services: Services, invocation: Invocation, catch_up: CatchUp | None) -> Reply | None:
    if (command := COMMANDS.get(invocation.command)) is None:
        raise Refusal("That command no longer exists. `/help` lists the current ones.")
    if not command.always_allowed:
        await _let_in(services, invocation)
    try:
        call = Call(services, invocation, command.access, await _scene_for(services, invocation))
    except Unreadable as unreadable:
        call = Call(services, invocation, command.access, None, unreadable)
    live = call.found
    if call.has_quotas and not command.always_allowed:
        await services.quotas.count_command(invocation)
    call.authorise()
    if invocation.attachments and not (command.takes_files or command.always_allowed):
        names = listing([each.name for each in invocation.attachments])
        raise Refusal(
            f"`/{command.name}` has no use for {names}, so I did nothing. Give each in a message of its own."
        )
    options = command.options.fill(await _given(command, invocation, live))
    if live and catch_up and not command.always_allowed:
        await catch_up(live, command.brings_cast_back and call.is_in_charge(live.scene))
    return await command.handler(call, options)


async def _let_in(services: Services, invocation: Invocation) -> None:
    platform = services.scenes.platform(invocation.place)
    if objection := await services.allowlist.objection(platform, invocation.place):
        raise Refusal(objection)
    if not await services.allowlist.admits(platform, invocation.place, invocation.person):
        raise Refusal("Greenroom is only for some roles here, and you have none of them. Ask a moderator.")
    if not invocation.reads_history:
        raise Refusal("To use Greenroom in this channel, you need Read Message History in it.")


async def _scene_for(services: Services, invocation: Invocation) -> LiveScene | None:
    here = invocation.place
    if invocation.scene is None:
        return await services.scenes.at(here)
    live = await services.scenes.open(invocation.scene)
    # A button proves only that its presser can read the place that it is in.
    if (
        live is None
        or live.place.channel_key != here.channel_key
        or (live.place.private and live.place != here)
    ):
        raise Refusal("That scene no longer exists, or belongs somewhere else.")
    return live


async def _given(command: Command[Any], invocation: Invocation, live: LiveScene | None) -> dict[str, object]:
    given = dict(invocation.given)
    for number, option in enumerate(command.options.declared()):
        value = given.get(option.name)
        # People type options into the first field, as they would after a typed command's free words.
        if invocation.in_fields and number == 0 and isinstance(value, str) and not option.prose:
            refuse_stray_option(command.name, value)
        if option.secret and value and invocation.source:
            raise Refusal(
                "Everybody can read what is typed here, so I didn't pass that on. Use a button or a form."
            )
        if option.kind is Person and isinstance(value, str):
            given[option.name] = _person_called(value, invocation, live) or value
        elif isinstance(value, Attachment):
            given[option.name] = await _fetch(value)
    return given


def _person_called(name: str, invocation: Invocation, live: LiveScene | None) -> Person | None:
    known = [(person.name, person) for person in invocation.mentioned]
    if live:
        known += [(live.scene.label(person), person) for person in live.scene.people.by_id.values()]
    return next((person for label, person in known if folded(label) == folded(name).lstrip("@")), None)


async def _fetch(attachment: Attachment) -> Upload:
    try:
        return Upload(name=attachment.name, content=await fetched(attachment))
    except Refusal as refusal:
        raise Refusal(f"I can't read {attachment.name}: {refusal}.") from None
