"""What a platform's adapter talks to: commands in, messages in, and news of the connection."""

from dataclasses import replace

from bot.chat.platform import Invocation, Message, Place, Platform, Reply
from bot.commands.autocomplete import suggest
from bot.commands.dispatch import dispatch
from bot.commands.services import Services
from bot.inbox.arrivals import Arrivals
from bot.inbox.backlog import Backlog
from bot.inbox.edits import Edits
from bot.inbox.typed_commands import TypedCommands
from bot.tasks import Background
from personas.scene.options import Option


class Core:
    """The one object that a platform's adapter calls."""

    def __init__(self, services: Services, notes: list[str]) -> None:
        self.services = services
        # What the operator should know about this start.
        self.notes = notes
        self.background = Background()
        typed = TypedCommands(services, self.background)
        self._backlog = Backlog(services, self.background, typed)
        self._changes = Edits(services)
        self._arrivals = Arrivals(services, typed, self._backlog, self._changes)

    async def command(self, invocation: Invocation) -> Reply | None:
        return await dispatch(self.services, invocation, self._backlog.before_command)

    async def message(self, message: Message) -> None:
        await self._arrivals.receive(message)

    async def amended(self, place: Place, message: str, text: str = "") -> None:
        """A message was edited; or, with no text, deleted."""
        await self._arrivals.amend(place, message, text)

    async def has_scene(self, place: Place) -> bool:
        return await self._arrivals.has_scene(place)

    async def may_hold(self, place: Place, message: str) -> bool:
        return await self._arrivals.may_hold(place, message)

    async def suggestions(self, place: Place, option: Option, typed: str) -> list[str]:
        return await suggest(self.services, place, option, typed)

    def as_field(self, option: Option) -> Option:
        """The option as a form shows it: a form can't complete, so the operator's models become a menu."""
        models = tuple(self.services.writers.catalog.names)
        return replace(option, choices=models) if option.suggest == "models" else option

    def connected(self, platform: Platform) -> None:
        """The platform has begun to listen, and may have missed messages before."""
        self.services.scheduler.serve(platform.name)
        self.background.start(self._backlog.revisit(platform))

    async def close(self) -> None:
        await self._changes.close()
        await self.background.close()
        await self.services.scheduler.close()
