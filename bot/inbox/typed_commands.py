"""Commands that are typed as messages. Slack sends a mention twice, and not always to one process."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from bot.access.allowlist import Allowlist
from bot.chat.platform import Invocation, Message
from bot.commands import COMMANDS
from bot.commands.dispatch import CatchUp, Dispatch, refused
from bot.commands.mentions import command_in, holds_command, invocation_in, with_how_to_ask
from bot.commands.parsing import command_named
from bot.inbox.retries import PATIENCE_SECONDS, persist
from bot.scenes.live import Source
from bot.scenes.registry import Scenes
from bot.tasks import Background
from personas.refusal import Refusal
from storage.errors import Conflict, StorageError
from storage.store import Store

# Long enough for a restart.
FRESH_SECONDS = 120
_CALLING_A_HALT = ("scene pause", "scene stop")


def calls_cast(message: Message) -> bool:
    return message.mentions_us and message.by == "person"


def brings_cast_back(message: Message) -> bool:
    if not holds_command(message):
        return calls_cast(message)
    found = command_named(command_in(message) or "")
    return found is not None and COMMANDS[found[0]].brings_cast_back


@dataclass(frozen=True)
class TypedCommands:
    """The handler of commands that arrive as messages."""

    dispatch: Dispatch
    store: Store
    scenes: Scenes
    allowlist: Allowlist
    background: Background

    async def obey(self, message: Message, catch_up: CatchUp | None) -> None:
        """A quick command is done when this returns. One that needs a model goes on in the background."""
        task = self.background.start(persist(partial(self._obey_alone, message, catch_up)))
        await asyncio.wait([task], timeout=PATIENCE_SECONDS)

    async def _obey_alone(self, message: Message, catch_up: CatchUp | None) -> None:
        store, seen = self.store, Source.of(message).seen
        async with store.locks.trying(" ".join(seen), everywhere=store.is_shared) as is_ours:
            if is_ours and not await store.seen(seen.channel, [seen.message]):
                await self._carry_out(message, catch_up)

    async def _carry_out(self, message: Message, catch_up: CatchUp | None) -> None:
        try:
            reply = with_how_to_ask(await self.dispatch(_still_meant(message), catch_up), message)
        except Refusal as refusal:
            reply = refused(refusal)
        # A command that added to a log has marked its message as seen already.
        with suppress(Conflict, StorageError):
            await self.store.mark_seen(Source.of(message).seen)
        platform = self.scenes.platform(message.place)
        # Where everybody would see the answer, we say nothing in a place that the operator has kept us out of.
        if reply and (
            platform.tells_in_private or not await self.allowlist.objection(platform, message.place)
        ):
            await platform.tell(message, reply)


def _still_meant(message: Message) -> Invocation:
    """An old command may be moot by now. After a restore from a backup, it has been obeyed already."""
    invocation = invocation_in(message)
    is_harmless = COMMANDS[invocation.command].always_allowed or invocation.command in _CALLING_A_HALT
    if time.time() - message.at > FRESH_SECONDS and not is_harmless:
        raise Refusal(
            f"I was away when you typed `/{invocation.command}`. If you still want it, give it again."
        )
    return invocation
