"""A scene in memory: its state, its outbox, and the one way to add to its log."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple

from bot.chat.platform import Message, Place, Platform
from bot.scenes.caches import SceneCaches
from bot.scenes.codec import from_record, rewrites, to_record
from bot.scenes.outbox import Outbox
from bot.tasks import uninterrupted
from personas.log.causes import Causes
from personas.log.events import (
    Amended,
    Erased,
    Event,
    PostedAgain,
    Reposted,
    Restored,
    Retracted,
    Reworded,
    Role,
)
from personas.modes import replay, whole_story
from personas.refusal import Refusal
from personas.rewrites.erasure import Erasure
from personas.scene.state import Scene
from personas.scene.story import Line
from storage.errors import Conflict
from storage.records import Rewrite, SeenMessage
from storage.store import Store, StoredScene

Decision = Callable[[Scene], Sequence[Event]]
Revision = Callable[[Scene, list[Event]], Sequence[Event]]
Erasing = Callable[[list[Event]], Erasure]

_MARK_READ_SECONDS = 60


class Deleted(Refusal):
    """The scene is gone from the database."""

    def __init__(self) -> None:
        super().__init__("That scene has been deleted.")


class Source(NamedTuple):
    """The message that events come from."""

    place: Place
    message: str

    @classmethod
    def of(cls, message: Message) -> "Source":
        return cls(message.place, message.id)

    @property
    def seen(self) -> SeenMessage:
        return SeenMessage(self.place.channel_key, self.message)


@dataclass(eq=False)
class LiveScene:
    """A scene that somebody is using, with the locks that keep its log and its state in step."""

    id: str
    place: Place
    platform: Platform
    scene: Scene
    outbox: Outbox
    read_at: float
    store: Store
    seed: str | None
    caches: SceneCaches
    # Among several processes, only the one that runs the scene knows its outbox at first hand.
    is_run_here: bool = False
    # Held while the thread is read back, so that no live message overtakes an earlier one.
    reading: asyncio.Lock = field(default_factory=asyncio.Lock)
    _appending: asyncio.Lock = field(default_factory=asyncio.Lock)
    _waiters: list[asyncio.Future[None]] = field(default_factory=list)

    @property
    def caught_up(self) -> bool:
        """Whether nothing can have been written in the thread without our seeing it."""
        return self.read_at >= self.platform.listening_since and self.platform.hears(self.place.community)

    def random(self) -> Random:
        return Random(None if self.seed is None else f"{self.seed}:{self.scene.head}")

    async def append(
        self, decide: Decision, source: Source | None = None, *, wake: bool = True
    ) -> list[Event]:
        """Add what `decide` makes of the latest state, and return it. A message that came before adds nothing."""
        # A write that is on its way must reach the state too.
        return await uninterrupted(self._append(decide, source, wake))

    async def revise(self, decide: Revision, source: Source | None = None) -> list[Event]:
        """Like `append`, for a decision that needs the whole log."""
        return await uninterrupted(self._revise(decide, source))

    async def erase(self, decide: Erasing) -> Erasure:
        """Overwrite what `decide` names. It runs off the event loop."""
        return await uninterrupted(self._erase(decide))

    async def log(self) -> list[Event]:
        if not (log := await self.store.events(self.id, decode=from_record)):
            raise Deleted
        return log

    async def events_at(self, seqs: Sequence[int]) -> list[Event]:
        return [from_record(record) for record in await self.store.events_at(self.id, seqs)]

    async def event_shown_as(self, message: str) -> Event | None:
        """The event that a message in the thread shows: for a retry, a redo or a proxy's repost, the first one."""
        seq = await self.store.posts.event_of(self.id, message)
        match await self.events_at([seq] if seq else []):
            case [Reworded(target=first) | PostedAgain(target=first) | Reposted(original=first)]:
                return next(iter(await self.events_at([first])), None)
            case found:
                return next(iter(found), None)

    async def refresh(self) -> None:
        """Take in what other processes have added and posted."""
        await uninterrupted(self._refresh())

    def follow(self, stored: StoredScene) -> None:
        """Take the database's word for what has been posted. The state must be as new as the record."""
        self.place = replace(self.place, thread=stored.record.thread)
        self.caches.memories_at = max(self.caches.memories_at, stored.record.settled)
        self.outbox.follow(stored, self.scene)

    async def story(self) -> list[Line]:
        """Every line, from the first."""
        if not self.scene.story.digests:
            return list(self.scene.story.lines)
        return await asyncio.to_thread(whole_story, await self.log())

    async def mark_read(self, until: float) -> None:
        await self.store.mark_read(self.id, until)
        self.read_at = until

    async def keep_up(self) -> None:
        """Shorten what will have to be read back after a restart."""
        if (
            self.caught_up
            and not self.scene.away
            and (now := time.time()) - self.read_at > _MARK_READ_SECONDS
        ):
            await self.mark_read(now)

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self.changed()

    def changed(self) -> asyncio.Future[None]:
        """Done at the next `notify`."""
        self._waiters.append(waiter := asyncio.get_running_loop().create_future())
        return waiter

    def notify(self) -> None:
        waiters, self._waiters = self._waiters, []
        for waiter in waiters:
            if not waiter.done():
                waiter.set_result(None)

    async def _refresh(self) -> None:
        async with self._appending:
            await self._catch_up_with_log()

    async def _catch_up_with_log(self) -> bool:
        """Whether another process had added anything."""
        if (stored := await self.store.load(self.id, after=self.scene.head)) is None:
            raise Deleted
        await self._take_in([from_record(record) for record in stored.events])
        self.read_at = max(self.read_at, stored.record.read_at)
        if self.store.is_shared and not self.is_run_here:
            self.follow(stored)
            is_stuck = self.outbox.pending and stored.record.settled >= self.scene.head
            self.outbox.block((self.scene.status.trouble or None) if is_stuck else None)
        return bool(stored.events)

    async def _append(self, decide: Decision, source: Source | None, wake: bool) -> list[Event]:
        async with self._appending:
            while (events := await self._try(decide(self.scene), source, wake)) is None:
                pass
            return events

    async def _revise(self, decide: Revision, source: Source | None) -> list[Event]:
        async with self._appending:
            while (events := await self._try(decide(self.scene, await self.log()), source, True)) is None:
                pass
            return events

    async def _erase(self, decide: Erasing) -> Erasure:
        async with self._appending:
            while (erasure := await asyncio.to_thread(decide, log := await self.log())).added:
                if await self._try(erasure.added, None, False, rewrites(log, erasure.changed)):
                    break
            return erasure

    async def _try(
        self,
        decided: Sequence[Event],
        source: Source | None,
        wake: bool,
        rewritten: Mapping[int, Rewrite] | None = None,
    ) -> list[Event] | None:
        """None if another process wrote first, and the decision must be made again."""
        if not (events := stamp(decided, self.scene.head, self.scene.causes)) and not source:
            return []
        message, seen = (source.message, [source.seen]) if source else (None, [])
        # Reading the thread back would take a message that was typed elsewhere for a deleted one.
        is_here = source is None or source.place == self.place
        records = [
            to_record(each, message) if is_here else to_record(each, copy_of=message) for each in events
        ]
        try:
            reworded = [each.target for each in events if isinstance(each, Reworded)]
            await self.store.append(self.id, records, seen, wake=wake, rewritten=rewritten, reworded=reworded)
        except Conflict:
            if await self._catch_up_with_log():
                return None
            if source:
                return []
            raise
        await self._take_in(events)
        return events

    async def _take_in(self, events: Sequence[Event]) -> None:
        for index, event in enumerate(events, 1):
            if isinstance(event, Amended) and any(
                isinstance(each, Amended) for each in events[index : index + 1]
            ):
                continue  # One fold will do for a run of them, since they post nothing.
            if event.role is Role.REWRITE:
                # A fold can't be run backwards.
                log = [earlier for earlier in await self.log() if earlier.seq <= event.seq]
                self.scene = await asyncio.to_thread(replay, log)
                self.outbox.withdraw(event.seqs if isinstance(event, Retracted) else ())
                if isinstance(event, Restored):
                    await asyncio.to_thread(self.outbox.prepare_for, events, log)
            else:
                self.scene.apply(event)
            self.outbox.add(self.scene, event)
            if isinstance(event, Erased | Amended):
                await self.caches.drop_snapshot()
        self.notify()


def stamp(events: Iterable[Event], head: int, causes: Causes | None = None) -> list[Event]:
    """The events as one commit after `head`."""
    now, causes, stamped = time.time(), replace(causes or Causes(0)), []
    for seq, event in enumerate(events, head + 1):
        cause = event.cause or causes.of(event)
        stamped.append(event.model_copy(update={"seq": seq, "at": now, "commit": head + 1, "cause": cause}))
        causes.follow(stamped[-1])
    return stamped
