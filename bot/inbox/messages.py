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
        if message.by == "person":
            await self._log_persons(live, message, noted=self.proxies.note(message))
            return
        original = self.proxies.original_of(live.scene, message)
        if original and original.seq and not (original.is_reposted or original.is_deleted):
            await self._log_repost(live, without_asides(as_typed(message, original)), original, original.seq)
        elif author := original.person if original else _author_by_alias(live, message):
            # The log doesn't have its original, so it takes that one's place.
            alias = message.person.id if author != message.person else None
            await self._log_persons(live, replace(as_typed(message, original), person=author), alias=alias)
        else:
            await self._log_bots(live, without_asides(message))

    async def _log_persons(
        self, live: LiveScene, message: Message, *, alias: str | None = None, noted: Original | None = None
    ) -> None:
        message, person = without_asides(message), message.person
        if not (line_of(message) and await self.allowlist.admits(live.platform, live.place, person)):
            await live.append(lambda _: [], Source.of(message))
            return
        is_spent = await self.writers.spent_budget(live.place, person.id) is not None
        is_in_time, said = self._is_within_rate(live, message), await _as_said(live, message, alias)
        files = await self._files_of(live, message) if is_in_time else []

        def decide(scene: Scene) -> Sequence[Event]:
            events: Sequence[Event] = (
                hear(scene, said)
                if message.mentions_us or not scene.away
                else [Briefed(person=person, text=said.text)]
            )
            if events and isinstance(heard := events[0], Said) and (is_spent or not is_in_time):
                events = [without_answer(scene, heard, "budget" if is_spent else "rate", time.time())]
            of_links = has_link(message.text) and (bool(files) or _is_to_be_told_of_links(scene, person))
            return events if scene.status.over else [*events, *with_receipt(person, files, of_links=of_links)]

        # Its author may have asked to be forgotten while it waited.
        is_late = time.time() - message.at > PATIENCE_SECONDS
        if is_late and not await self.eraser.without_forgotten(live.place, [message]):
            return
        if logged := await live.append(decide, Source.of(message)):
            self.scheduler.wake(live)
            if noted and isinstance(logged[0], Said | Briefed):
                noted.seq, noted.keeps_files = logged[0].seq, all(each.attached for each in files)

    async def _log_repost(self, live: LiveScene, message: Message, original: Original, seq: int) -> None:
        person = original.person
        files = [] if original.keeps_files else await self._files_of(live, replace(message, person=person))
        repost = Reposted(person=person, original=seq, alias=message.person.id, text=line_of(message))
        if await live.append(
            lambda _: [repost, *with_receipt(person, files, of_links=False)], Source.of(message)
        ):
            original.is_reposted = True
            if not repost.text:
                # Without its tag, it is table talk.
                await self.eraser.amend(live.place, {message.id: Edit()})
            self.scheduler.wake(live)

    async def _log_bots(self, live: LiveScene, message: Message) -> None:
        """Nothing is posted in answer, not even a receipt, since the bot might answer that.

        An empty one isn't marked as seen, because a bot may fill it in later.
        """
        bot, text = message.person, line_of(message)
        if text and is_heard(live.scene, bot) and await self.allowlist.admits(live.platform, live.place, bot):
            files = await self._files_of(live, message) if self._is_within_rate(live, message) else []
            events = [SaidByBot(person=bot, text=text), *(each.attached for each in files if each.attached)]
            await live.append(lambda _: events, Source.of(message))

    def _is_within_rate(self, live: LiveScene, message: Message) -> bool:
        return live.platform.is_the_operators or self.quotas.allows_message(
            live.place, message.person.id, message.at
        )

    async def _files_of(self, live: LiveScene, message: Message) -> list[Outcome]:
        scene, person = live.scene, message.person
        # The host may hand the cast a file even where guests aren't heard.
        if scene.status.over or not (is_heard(scene, person) or person.id == scene.host.id):
            return []
        return await self.files.for_scene(live, message.attachments, person)


def _author_by_alias(live: LiveScene, post: Message) -> Person | None:
    """Of a proxy's post whose original we never saw. None for any other bot's post."""
    owner = live.scene.people.by_id.get(live.scene.people.aliases.get(post.person.id, ""))
    if post.by == "proxy":
        return owner or post.person
    # While we listen, a post with no original is the app's own, even if it once echoed somebody.
    return owner if post.at < live.platform.listening_since else None


def _is_to_be_told_of_links(scene: Scene, person: Person) -> bool:
    return is_heard(scene, person) and not scene.away and person.id not in scene.people.told_of_links


async def _as_said(live: LiveScene, message: Message, alias: str | None) -> Said:
    said = Said(person=message.person, text=line_of(message), alias=alias)
    if message.reply_to is None or (post := await live.event_shown_as(message.reply_to)) is None:
        return said
    return said.model_copy(
        update={"reply_to": post.seq, "reply_seat": post.seat if isinstance(post, Spoke) else None}
    )
