"""What a platform's adapter talks to: commands in, messages in, and news of the connection."""

import asyncio
import logging
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

from bot.commands import COMMANDS
from bot.commands.command import Call, Services
from bot.commands.suggesting import suggest
from bot.live import LiveScene
from bot.platforms.protocol import Invocation, Message, Place, Platform, Reply
from personas.events import Person
from personas.options import Option
from personas.refusal import Refusal
from personas.showing import refusal_text
from personas.text import folded
from storage.errors import StorageError

log = logging.getLogger(__name__)


def refused(reason: object) -> Reply:
    return Reply(refusal_text(str(reason)), refused=True)


@dataclass
class Core:
    services: Services
    # What the operator should know about this start.
    notes: list[str]
    _background: set[asyncio.Task[Any]] = field(default_factory=set)

    async def command(self, invocation: Invocation) -> Reply | None:
        """Carry out a command. Whatever goes wrong comes back as a reply."""
        try:
            return await self._carry_out(invocation)
        except Refusal as refusal:
            return refused(refusal)
        except StorageError as error:
            log.error("/%s failed: %s", invocation.command, error)
            return refused("I can't use my database just now, so that did nothing. Tell the operator.")
        except Exception:
            log.exception("/%s hit a bug", invocation.command)
            return refused("Something went wrong inside Greenroom; the operator's log has the details.")

    async def message(self, message: Message) -> None:
        await self.services.inbox.receive(message)

    async def suggestions(self, place: Place, option: Option, typed: str) -> list[str]:
        live = await self.services.scenes.at(place) if option.suggest == "seats" else None
        return suggest(option, typed, self.services.library, live.scene if live else None)

    def connected(self, platform: Platform) -> None:
        """The platform has begun to listen, and may have missed messages before."""
        self.in_background(self.services.inbox.revisit(platform))

    def in_background(self, work: Coroutine[Any, Any, object]) -> None:
        task = asyncio.create_task(work)
        self._background.add(task)
        task.add_done_callback(self._finished)

    async def close(self) -> None:
        for task in self._background:
            task.cancel()
        await asyncio.gather(*self._background, return_exceptions=True)
        await self.services.scheduler.close()

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._background.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.error("Background work failed", exc_info=error)

    async def _carry_out(self, invocation: Invocation) -> Reply | None:
        if (command := COMMANDS.get(invocation.command)) is None:
            raise Refusal("That command no longer exists. `/help` lists the current ones.")
        live = await self._scene_for(invocation)
        call = Call(self.services, invocation, command.access, live)
        call.authorise()
        given = dict(invocation.given)
        for option in command.options.declared():
            if option.kind is Person and isinstance(name := given.get(option.name), str):
                given[option.name] = _person_called(name, invocation, live) or name
        options = command.options.fill(given)
        if live:
            await self.services.inbox.try_to_catch_up(live)
        return await command.handler(call, options)

    async def _scene_for(self, invocation: Invocation) -> LiveScene | None:
        here = invocation.place
        if invocation.scene is None:
            return await self.services.scenes.at(here)
        live = await self.services.scenes.open(invocation.scene)
        # A button proves only that its presser can read the place that it is in.
        if (
            live is None
            or live.place.channel_key != here.channel_key
            or (live.place.private and live.place != here)
        ):
            raise Refusal("That scene no longer exists, or belongs somewhere else.")
        return live


def _person_called(name: str, invocation: Invocation, live: LiveScene | None) -> Person | None:
    known = [(person.name, person) for person in invocation.mentioned]
    if live:
        known += [(live.scene.label(person), person) for person in live.scene.people.values()]
    return next((person for label, person in known if folded(label) == folded(name).lstrip("@")), None)
