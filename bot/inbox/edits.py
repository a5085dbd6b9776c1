"""Edits and deletions. Each makes its scenes fold their logs again, so a flood of them is applied in batches."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from bot.access.quotas import Quotas
from bot.chat.heard import line_of, without_asides
from bot.chat.platform import Message, Place
from bot.commands.parsing import argument_of, command_named
from bot.documents.long_messages import with_long_text
from bot.inbox.proxies import as_typed
from bot.inbox.retries import persist
from bot.privacy.eraser import Eraser
from bot.tasks import Background
from personas.llm.content_rules import ContentRules
from personas.rewrites.edits import Edit
from personas.text import printable

BATCH_SECONDS = 10.0


@dataclass(frozen=True)
class Edits:
    """The queue of members' edits and deletions."""

    eraser: Eraser
    quotas: Quotas
    rules: ContentRules
    _background: Background = field(default_factory=Background)
    # By channel and author: the latest edit of each message that is waiting.
    _waiting: dict[tuple[Place, str], dict[str, Edit]] = field(default_factory=dict)
    _closing: asyncio.Event = field(default_factory=asyncio.Event)

    async def read(self, message: Message) -> Edit:
        """What an edited message says now."""
        message = await with_long_text(message if message.by == "person" else as_typed(message))
        if not (message.command and (named := command_named(message.command))):
            heard = without_asides(message)
            return Edit(line_of(heard), files=tuple((each.name, each.size) for each in heard.attachments))
        argument = printable(argument_of(message.command)).strip()
        # A chat's topic is a persona's opening line.
        argument = "" if self.rules.forbid(argument) else argument
        return Edit(
            printable(message.text).strip(),
            named[0],
            argument,
            tuple((each.name, each.size) for each in message.attachments),
        )

    async def take(self, place: Place, message: str, edit: Edit) -> None:
        if (author := await self.eraser.author_of(place, message)) is None:
            return
        key = Place(place.platform, place.community, place.channel), author
        if key in self._waiting:
            self._waiting[key][message] = edit
        elif not author or self.quotas.allows_change(place, author):
            await self.eraser.amend(place, {message: edit})
        else:
            self._waiting[key] = {message: edit}
            self._background.start(self._apply_in_batches(key))

    async def close(self) -> None:
        self._closing.set()
        if self._background.tasks:
            await asyncio.wait(self._background.tasks, timeout=3)
        await self._background.close()

    async def _apply_in_batches(self, key: tuple[Place, str]) -> None:
        try:
            while self._waiting[key]:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), BATCH_SECONDS)
                batch, self._waiting[key] = self._waiting[key], {}
                await persist(partial(self.eraser.amend, key[0], batch))
        finally:
            del self._waiting[key]
