"""What a platform's adapter talks to: commands in, messages in, and news of the connection."""

from bot.background import Background
from bot.commands.command import Services
from bot.commands.dispatch import dispatch
from bot.commands.suggesting import suggest
from bot.inbox import Inbox
from bot.platforms.protocol import Invocation, Message, Place, Platform, Reply
from personas.options import Option


class Core:
    def __init__(self, services: Services, notes: list[str]) -> None:
        self.services = services
        # What the operator should know about this start.
        self.notes = notes
        self.background = Background()
        self._inbox = Inbox(services, self.background)

    async def command(self, invocation: Invocation) -> Reply | None:
        return await dispatch(self.services, invocation, self._inbox.before_command)

    async def message(self, message: Message) -> None:
        await self._inbox.receive(message)

    async def amended(self, place: Place, message: str, text: str = "") -> None:
        """A message was edited; or, with no text, deleted."""
        await self._inbox.amend(place, message, text)

    async def has_scene(self, place: Place) -> bool:
        return await self.services.scenes.id_at(place) is not None

    async def suggestions(self, place: Place, option: Option, typed: str) -> list[str]:
        live = await self.services.scenes.at(place) if option.suggest == "seats" else None
        return suggest(option, typed, self.services.library, live.scene if live else None)

    def connected(self, platform: Platform) -> None:
        """The platform has begun to listen, and may have missed messages before."""
        self.background.start(self._inbox.revisit(platform))

    async def close(self) -> None:
        await self.background.close()
        await self.services.scheduler.close()
