"""Taking words out of every scene that has them: all of a person's, or one message's."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from functools import partial

from bot.access.allowlist import Allowlist
from bot.chat.platform import Message, Place
from bot.runner.memories import share_memories
from bot.runner.scheduler import Scheduler
from bot.scenes.codec import from_record, rewrites
from bot.scenes.live import Deleted, Erasing
from bot.scenes.registry import Scenes, Unreadable
from personas.log.events import Event, Person, Reposted, Said
from personas.rewrites.edits import Edit, amending
from personas.rewrites.erasure import Erasure
from personas.rewrites.forgetting import forgetting
from personas.rewrites.memories import forgetting_all
from personas.rewrites.removal import removing
from storage.records import EventRecord
from storage.store import Store


def _within_thread(author: str, place: Place) -> str:
    """How the forgotten are listed, if they are so in one thread only."""
    return f"{author} in {place.thread}"


@dataclass(frozen=True)
class Eraser:
    """The service that finds and erases words across a community's scenes."""

    store: Store
    scenes: Scenes
    scheduler: Scheduler
    allowlist: Allowlist
    # For each scene that is being prepared: its channel, and the changes made there since it read anything.
    _preparing: list[tuple[str, dict[str, Edit]]] = field(default_factory=list)

    async def forget(self, place: Place, person: str) -> set[str]:
        """Erase a person's words throughout a community, and return the scenes that had any."""
        erasures, changed = self.store.erasures, set[str]()
        aliases: set[tuple[str, Place]] = set()

        def decide(at: Place, author: str, log: list[Event]) -> Erasure:
            aliases.update(
                (e.alias, at)
                for e in log
                if isinstance(e, Reposted | Said) and e.alias and e.author == person
            )
            return forgetting(log, author)

        async def erase(author: str, within: Place | None) -> None:
            done: set[tuple[str, str, str | None]] = set()
            # A fork may be made meanwhile. It is in the next list, or else its maker sees the next note.
            while True:
                listed = _within_thread(author, within) if within else author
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
        community = place.community_key
        await self.store.memories.drop_own(
            community, person, await self.store.memories.own(community, person)
        )
        # An alias is only a name, which in another thread may be somebody else's.
        for alias, at in list(aliases):
            await erase(alias, at)
        return changed

    async def forget_memories(self, place: Place, person: str, persona: str | None) -> None:
        """Have a persona, or all of them, forget a person. Their messages stay in their scenes."""
        rows, community = self.store.memories, place.community_key
        await rows.drop_own(community, person, await rows.own(community, person, persona))
        # Not by the table of memories, which lacks what is undone for now and what a runner has yet to add.
        for scene, _, _ in await self.store.erasures.scenes_with(place.platform, place.community, person):
            live = await self.scenes.open_if_readable(scene)
            if live is None or any(seat.persona_id for seat in live.scene.seats.values()):
                await self.change_memories(scene, partial(forgetting_all, member=person, persona=persona))

    async def change_memories(self, scene: str, decide: Erasing) -> None:
        """Return when no other scene can read what it takes away."""
        await self._erase(scene, decide)
        if live := await self.scenes.open_if_readable(scene):
            await share_memories(live)
        else:
            await self.store.memories.set_for_scene(scene, "", set())

    async def without_forgotten(self, place: Place, messages: list[Message]) -> list[Message]:
        """Less those that their authors wrote before they asked to be forgotten."""
        until = await self.store.erasures.forgotten(place.community_key) if messages else {}

        def is_kept(message: Message) -> bool:
            author = message.person.id
            return all(message.at > until.get(key, -1) for key in (author, _within_thread(author, place)))

        return list(filter(is_kept, messages))

    async def delete_scene(self, scene: str) -> None:
        await self.scheduler.suspend(scene)
        await self.scenes.delete(scene)

    async def amend(self, place: Place, edits: Mapping[str, Edit]) -> None:
        """These messages in the channel were edited or deleted."""
        done: set[str] = set()
        # A fork may be made meanwhile. It is in the next list, or else it is still being prepared.
        while new := await self._holding(place, edits, besides=done):
            done |= new.keys()
            for scene, by_seq in new.items():
                await self._erase(scene, partial(amending, edits=by_seq))

    async def remove_turns(self, scene: str, messages: Sequence[str]) -> None:
        """These messages in the scene's thread were deleted. Any that is a persona's post leaves the prompts."""
        if posted := await self.store.posts.events_posted_as(scene, messages):
            await self._erase(scene, partial(removing, posted=posted))

    async def _holding(
        self, place: Place, edits: Mapping[str, Edit], besides: set[str]
    ) -> dict[str, dict[int, Edit]]:
        """The edit of each event, by scene. Scenes that are being prepared are told."""
        for channel, changes in self._preparing:
            if channel == place.channel_key:
                changes.update(edits)
        by_scene: dict[str, dict[int, Edit]] = defaultdict(dict)
        # Copies come first. If we die on the way, reading the thread back then finds work left to do.
        for held in await self.store.erasures.holders(
            place.platform, place.community, place.channel, list(edits)
        ):
            if held.scene not in besides:
                by_scene[held.scene][held.seq] = edits[held.message]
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
        changes: dict[str, Edit] = {}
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
