"""What a platform's adapter talks to: commands in, messages in, and news of the connection."""

from dataclasses import dataclass

from bot.chat.platform import Invocation, Message, Place, Platform, Reply
from bot.commands.autocomplete import Autocomplete
from bot.commands.dispatch import Dispatch
from bot.inbox.arrivals import Arrivals
from bot.inbox.backlog import Backlog
from bot.runner.scheduler import Scheduler
from bot.scenes.registry import Scenes
from bot.tasks import Background
from storage.store import Store


@dataclass(frozen=True)
class Core:
    """The one object that a platform's adapter calls."""

    store: Store
    scenes: Scenes
    scheduler: Scheduler
    autocomplete: Autocomplete
    background: Background
    # What the operator should know about this start.
    notes: list[str]
    _dispatch: Dispatch
    _arrivals: Arrivals
    _backlog: Backlog

    async def command(self, invocation: Invocation) -> Reply | None:
        return await self._dispatch(invocation, self._backlog.before_command)

    async def message(self, message: Message) -> None:
        await self._arrivals.receive(message)

    async def edited(self, message: Message) -> None:
        await self._arrivals.edit(message)

    async def deleted(self, place: Place, message: str) -> None:
        """Anybody's message, ours included."""
        await self._arrivals.delete(place, message)

    async def has_scene(self, place: Place) -> bool:
        return await self._arrivals.has_scene(place)

    async def may_hold(self, place: Place, message: str) -> bool:
        return await self._arrivals.may_hold(place, message)

    def connected(self, platform: Platform) -> None:
        """The platform has begun to listen, and may have missed messages before."""
        self.scheduler.serve(platform.name)
        self.background.start(self._backlog.revisit(platform))

    async def close(self) -> None:
        await self._arrivals.edits.close()
        await self.background.close()
        await self.scheduler.close()
