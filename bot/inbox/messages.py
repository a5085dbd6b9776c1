"""Putting a message into a scene's log, with its files."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from bot.access.allowlist import Allowlist
from bot.access.quotas import Quotas
from bot.chat.heard import line_of, without_asides
from bot.chat.platform import Message
from bot.commands.files import Files
from bot.documents.long_messages import with_long_text
from bot.inbox.proxies import Original, Proxies, as_typed
from bot.inbox.retries import PATIENCE_SECONDS
from bot.models.writers import Writers
from bot.privacy.eraser import Eraser
from bot.runner.scheduler import Scheduler
from bot.scenes.live import LiveScene, Source
from personas.actions.attachments import Outcome, has_link, with_receipt
from personas.actions.messages import hear, is_heard, without_answer
from personas.log.events import Briefed, Event, Person, Reposted, Said, SaidByBot, Spoke
from personas.rewrites.edits import Edit
from personas.scene.state import Scene


@dataclass(frozen=True)
class Messages:
    """The handler of talk in scenes' threads, which logs it within people's limits and wakes the scene."""

    allowlist: Allowlist
    quotas: Quotas
    writers: Writers
    scheduler: Scheduler
    eraser: Eraser
    files: Files
    proxies: Proxies = field(default_factory=Proxies)

    async def log(self, live: LiveScene, message: Message) -> None:
        if message.attachments and await live.store.seen(live.place.channel_key, [message.id]):
            return
        message = await with_long_text(message)
        original = self.proxies.original_of(live.scene, message)
        if message.by == "person":
            await self._log_new(live, message, noted=self.proxies.note(message))
        elif original and original.seq and not (original.is_reposted or original.is_deleted):
            await self._log_repost(live, without_asides(as_typed(message, original)), original, original.seq)
        elif author := original.person if original else _known_author(live.scene, message):
            theirs = replace(as_typed(message, original), person=author, by="person")
            await self._log_new(live, theirs, alias=message.person.id if author != message.person else None)
        else:
            await self._log_new(live, message)

    async def _log_new(
        self, live: LiveScene, message: Message, *, alias: str | None = None, noted: Original | None = None
    ) -> None:
        message, person = without_asides(message), message.person
        if not (line_of(message) and await self.allowlist.admits(live.platform, live.place, person)):
            await live.append(lambda _: [], Source.of(message))
            return
        is_spent = await self.writers.spent_budget(live.place, person.id) is not None
        is_in_time = live.platform.is_the_operators or self.quotas.allows_message(
            live.place, person.id, message.at
        )
        said = await _as_said(live, message, alias)
        files = await self._files_of(live, message, is_in_time=is_in_time)

        def decide(scene: Scene) -> Sequence[Event]:
            events = _heard(scene, message, said)
            if events and isinstance(heard := events[0], Said) and (is_spent or not is_in_time):
                events = [without_answer(scene, heard, "budget" if is_spent else "rate", time.time())]
            is_told = message.by != "person" or person.id in scene.people.told_of_links or scene.away
            of_links = has_link(message.text) and bool(files or (is_heard(scene, person) and not is_told))
            return events if scene.status.over else [*events, *with_receipt(person, files, of_links=of_links)]

        # Its author may have asked to be forgotten while it waited.
        if time.time() - message.at > PATIENCE_SECONDS and not await self.eraser.without_forgotten(
            live.place, [message]
        ):
            return
        if logged := await live.append(decide, Source.of(message)):
            self.scheduler.wake(live)
            if noted and isinstance(logged[0], Said | Briefed):
                noted.seq, noted.keeps_files = logged[0].seq, all(each.attached for each in files)

    async def _log_repost(self, live: LiveScene, message: Message, original: Original, seq: int) -> None:
        theirs = replace(message, person=original.person)
        files = [] if original.keeps_files else await self._files_of(live, theirs, is_in_time=True)
        repost = Reposted(
            person=original.person, original=seq, alias=message.person.id, text=line_of(message)
        )
        if not await live.append(
            lambda _: [repost, *with_receipt(original.person, files, of_links=False)], Source.of(message)
        ):
            return
        original.is_reposted = True
        if not repost.text:
            # Without its tag, it is table talk.
            await self.eraser.amend(live.place, {message.id: Edit()})
        self.scheduler.wake(live)

    async def _files_of(self, live: LiveScene, message: Message, *, is_in_time: bool) -> list[Outcome]:
        scene, person = live.scene, message.person
        # The host may hand the cast a file even where guests aren't heard.
        if scene.status.over or not (is_heard(scene, person) or person.id == scene.host.id):
            return []
        if not is_in_time:
            return [
                Outcome(each.name, problem="too many messages came in one minute")
                for each in message.attachments
            ]
        return await self.files.for_scene(live, message.attachments, person)


def _known_author(scene: Scene, message: Message) -> Person | None:
    """Of a proxy's post whose original came and went while we were away. None for any other bot's post."""
    owner = scene.people.by_id.get(scene.people.aliases.get(message.person.id, ""))
    return owner or (message.person if message.by == "proxy" else None)


async def _as_said(live: LiveScene, message: Message, alias: str | None) -> Said:
    said = Said(person=message.person, text=line_of(message), alias=alias)
    if message.reply_to is None or (post := await live.event_shown_as(message.reply_to)) is None:
        return said
    return said.model_copy(
        update={"reply_to": post.seq, "reply_seat": post.seat if isinstance(post, Spoke) else None}
    )


def _heard(scene: Scene, message: Message, said: Said) -> list[Event]:
    if message.by != "person":
        return [SaidByBot(person=said.person, text=said.text)] if is_heard(scene, said.person) else []
    if scene.away and not message.mentions_us:
        return [Briefed(person=said.person, text=said.text)]
    return hear(scene, said)
