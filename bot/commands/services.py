"""What commands and the inbox are given to work with."""

from dataclasses import dataclass

from bot.access.allowlist import Allowlist
from bot.access.quotas import Quotas
from bot.chat.platform import Message, Place
from bot.library.community import Library
from bot.library.files import Stock
from bot.models.writer import Writers
from bot.privacy.eraser import Eraser, within_thread
from bot.runner.scheduler import Scheduler
from bot.scenes.registry import Scenes
from personas.log.events import Person
from storage.store import Store


@dataclass(frozen=True)
class Services:
    """The running parts of the bot that commands and the inbox use."""

    store: Store
    scenes: Scenes
    scheduler: Scheduler
    writers: Writers
    stock: Stock
    allowlist: Allowlist
    quotas: Quotas
    eraser: Eraser
    seed: str | None

    async def objection_to(self, place: Place) -> str | None:
        return await self.allowlist.objection(self.scenes.platform(place), place)

    async def admits(self, place: Place, person: Person) -> bool:
        return await self.allowlist.admits(self.scenes.platform(place), place, person)

    async def read(self, place: Place, since: float) -> list[Message]:
        """What others have posted in a thread, oldest first."""
        return await self.less_the_forgotten(place, await self.scenes.platform(place).read(place, since))

    async def less_the_forgotten(self, place: Place, messages: list[Message]) -> list[Message]:
        until = await self.store.erasures.forgotten(place.community_key) if messages else {}

        def is_kept(message: Message) -> bool:
            author = message.person.id
            return all(message.at > until.get(key, -1) for key in (author, within_thread(author, place)))

        return list(filter(is_kept, messages))

    async def delete(self, scene: str) -> None:
        await self.scheduler.suspend(scene)
        await self.scenes.delete(scene)

    def library(self, place: Place) -> Library:
        return Library(self.stock, self.store.library, place.community_key)
