"""Taking words out of every scene that has them: all of a person's, or one message's."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from bot.access.allowlist import Allowlist
from bot.chat.platform import Place
from bot.runner.scheduler import Scheduler
from bot.scenes.codec import from_record, rewrites
from bot.scenes.live import Deleted, Erasing
from bot.scenes.registry import Scenes, Unreadable
from personas.log.events import Event, Person, Reposted, Said
from personas.modes.worldbuild import WorldBuilt
from personas.rewrites.erasure import Erasure, amending, forgetting
from personas.text import printable
from storage.records import EventRecord
from storage.store import Store


def within_thread(author: str, place: Place) -> str:
    """How the forgotten are listed, if they are so in one thread only."""
    return f"{author} in {place.thread}"


def world_of(scene: str) -> str:
    """It stands in for a message's id where a game has a copy of that scene's world."""
    return f"world:{scene}"


@dataclass(frozen=True)
class Eraser:
    """The service that finds and erases words across a community's scenes."""

    store: Store
    scenes: Scenes
    scheduler: Scheduler
    allowlist: Allowlist
    # For each scene that is being prepared: its channel, and the changes made there since it read anything.
    _preparing: list[tuple[str, dict[str, str]]] = field(default_factory=list)

    async def forget(self, place: Place, person: str) -> set[str]:
        """Erase a person's words throughout a community, and return the scenes that had any."""
        erasures, changed = self.store.erasures, set[str]()
        aliases: set[tuple[str, Place]] = set()

        def decide(at: Place, author: str, log: list[Event]) -> Erasure:
            aliases.update((e.alias, at) for e in log if isinstance(e, Reposted) and e.author == person)
            return forgetting(log, author)

        async def erase(author: str, within: Place | None) -> None:
            done: set[tuple[str, str, str | None]] = set()
            # A fork may be made meanwhile. It is in the next list, or else its maker sees the next note.
            while True:
                listed = within_thread(author, within) if within else author
                await erasures.forget(place.community_key, listed, time.time())
                if not (
                    new := set(await erasures.scenes_with(place.platform, place.community, author)) - done
                ):
                    return
                done |= new
                for scene, channel, thread in new:
                    at = replace(place, channel=channel, thread=thread)
                    if (
                        within in (None, at)
                        and (await self._erase(scene, partial(decide, at, author))).changed
                    ):
                        changed.add(scene)

        await erase(person, None)
        # An alias is only a name, which in another thread may be somebody else's.
        for alias, at in list(aliases):
            await erase(alias, at)
        return changed

    async def amend(self, place: Place, texts: Mapping[str, str]) -> None:
        """These messages in the channel now have these texts. One that was deleted has none."""
        done: set[str] = set()
        # A fork may be made meanwhile. It is in the next list, or else it is still being prepared.
        while new := await self._holding(place, texts, besides=done):
            done |= new.keys()
            for scene, by_seq in new.items():
                erasure = await self._erase(scene, partial(amending, texts=by_seq))
                if any(isinstance(event, WorldBuilt) for event in erasure.changed):
                    await self.amend(place, {world_of(scene): ""})

    async def _holding(
        self, place: Place, texts: Mapping[str, str], besides: set[str]
    ) -> dict[str, dict[int, str]]:
        """The new text of each event, by scene. Scenes that are being prepared are told."""
        for channel, changes in self._preparing:
            if channel == place.channel_key:
                changes.update(texts)
        by_scene: dict[str, dict[int, str]] = defaultdict(dict)
        # Copies come first. If we die on the way, reading the thread back then finds work left to do.
        for held in await self.store.erasures.holders(
            place.platform, place.community, place.channel, list(texts)
        ):
            if held.scene not in besides:
                by_scene[held.scene][held.seq] = printable(texts[held.message]).strip()
        return by_scene

    async def author_of(self, place: Place, message: str) -> str | None:
        """None if no scene has the message. Empty if only a scene that is being prepared may have it."""
        if held := await self.store.erasures.holders(
            place.platform, place.community, place.channel, [message]
        ):
            return held[0].author or ""
        return "" if any(channel == place.channel_key for channel, _ in self._preparing) else None

    @asynccontextmanager
    async def catching_up(self, place: Place) -> AsyncIterator[None]:
        """Around the making of a scene, which no edit or deletion can reach until it is stored."""
        changes: dict[str, str] = {}
        self._preparing.append(entry := (place.channel_key, changes))
        try:
            yield
        finally:
            self._preparing[:] = [each for each in self._preparing if each is not entry]
            if changes:
                await self.amend(place, changes)

    async def _erase(self, scene: str, decide: Erasing) -> Erasure:
        try:
            live = await self.scenes.open(scene)
            erasure = await live.erase(decide) if live else Erasure([], [])
        except Unreadable:
            log = await self.store.events(scene, decode=_as_far_as_it_can_be_read)
            erasure = await asyncio.to_thread(decide, log)
            await self.store.append(scene, [], rewritten=rewrites(log, erasure.changed))
            return erasure
        except Deleted:
            return Erasure([], [])
        if live and erasure.added:
            self.scheduler.announce(live)
            if await self.allowlist.still_serves(live):
                self.scheduler.wake_if_due(live)
        return erasure


def _as_far_as_it_can_be_read(record: EventRecord) -> Event:
    try:
        return from_record(record)
    except (ValueError, KeyError, TypeError):
        return Said(seq=record.seq, text=record.text, person=Person(id=record.author or "", name=""))
