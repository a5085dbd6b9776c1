"""One way for a test to sit at a table, whichever platform it is on."""

import asyncio
import sqlite3
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass

from bot.settings import Settings
from tests.support.standins.serving import eventually

BOT = "Greenroom"


@dataclass(frozen=True)
class Seen:
    """A message, as somebody in the thread sees it."""

    speaker: str
    text: str
    buttons: tuple[str, ...] = ()
    pinged: tuple[str, ...] = ()
    face: str = ""
    handle: object = None
    file: tuple[str, bytes] | None = None


class Table:
    """People are strings: "Host" starts scenes, "Mod" is a moderator, and "Sam#2" is a second Sam."""

    def __init__(self, model, folder):
        self.model = model
        self.database = folder / "greenroom.db"
        self.variables = {
            **model.variables,
            "GREENROOM_DATABASE_URL": f"sqlite:///{self.database}",
            "GREENROOM_PACE": "0",
            "GREENROOM_SEED": "1",
            "GREENROOM_COMMANDS_PER_MINUTE": "10000",
        }
        self.core = None
        self._running = AsyncExitStack()

    async def boot(self, **variables):
        self.variables |= variables
        await self._boot(Settings.of(self.variables), self._running)
        await self.heard()

    async def shut_down(self):
        await self._running.aclose()
        self.core = None

    async def restart(self, **variables):
        await self.shut_down()
        await self.boot(**variables)

    async def heard(self):
        """Wait until the bot has dealt with all that was sent to it. Scenes may still be playing."""
        if self.core:
            await eventually(lambda: self._has_heard() and not self.core.background.tasks)

    async def rest(self):
        await self.heard()
        await eventually(lambda: self.core.scheduler.is_idle)
        await self.heard()

    async def play(self, command, by="Host"):
        """Start a scene and let it come to rest."""
        thread = await self.start(command, by)
        await self.rest()
        return thread

    def give_up_on_redelivery(self):
        pass

    def rows(self, query, *parameters):
        with closing(sqlite3.connect(self.database)) as database, database:
            return database.execute(query, parameters).fetchall()

    def _serve(self, stack, work):
        task = asyncio.create_task(work)

        async def stop():
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

        stack.push_async_callback(stop)


class Thread:
    """`say`, `command` and `press` return once the scene is at rest again, unless told not to wait."""

    table: Table

    async def say(self, who, text, *, wait=True):
        await self._say(who, text)
        await self._settle(wait)

    async def delete(self, message, *, wait=True):
        self.remove(message)
        await self._settle(wait)

    async def attach(self, who, files, text="", *, wait=True):
        """`files` has each one's bytes by its name."""
        await self._attach(who, files, text)
        await self._settle(wait)

    async def command(self, who, text, *, wait=True):
        """The private reply, if any."""
        reply = await self._command(who, text)
        await self._settle(wait)
        return reply

    async def call(self, who, text, *, wait=True):
        """Give a command in a thread that may have no scene."""
        return await self.command(who, text, wait=wait)

    async def press(self, who, label, form=None, *, wait=True):
        """Press the latest button with that label, and fill in its form if it has one."""
        message = next(message for message in reversed(self.messages) if label in message.buttons)
        reply = await self._press(who, message, label, form or {})
        await self._settle(wait)
        return reply

    @property
    def story(self):
        """What personas and people said."""
        return [message for message in self.messages if message.speaker != BOT]

    @property
    def speakers(self):
        return [message.speaker for message in self.story]

    @property
    def notices(self):
        return [message.text for message in self.messages if message.speaker == BOT]

    @property
    def receipts(self):
        return [text.removeprefix("📎 ") for text in self.notices if text.startswith("📎")]

    @property
    def files(self):
        return {message.file[0]: message.file[1].decode() for message in self.messages if message.file}

    async def export(self, who, form):
        await self.command(who, f"/scene export {form}")
        return self._last_file().decode()

    def _last_file(self):
        return [message.file for message in self.messages if message.file][-1][1]

    @property
    def card(self):
        return self.messages[1].text

    @property
    def rolls(self):
        return [line for text in self.notices for line in text.splitlines() if line.startswith("🎲")]

    @property
    def last(self):
        return self.messages[-1]

    async def _settle(self, wait):
        await (self.table.rest() if wait and self.table.core else self.table.heard())


def display_name(who):
    return who.partition("#")[0]
