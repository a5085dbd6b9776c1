"""Keeping what personas remember of people, for other scenes to read. No turn waits for it."""

import logging
from dataclasses import dataclass, field
from functools import partial

from bot.models.writers import Writers
from bot.runner.background_work import PutOff, may_spend
from bot.scenes.live import LiveScene
from personas.log.events import Event, Unremembered
from personas.memory.people import Due, draw_facts, facts_due
from personas.refusal import Refusal
from personas.scene.state import Scene
from storage.memories import Pointer

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SharingMemories:
    """The chore that makes the table of memories agree with a scene's state."""

    writers: Writers

    def is_due(self, live: LiveScene) -> bool:
        return live.scene.memories.changed_at > live.caches.memories_at

    async def do(self, live: LiveScene) -> None:
        if not (await self.writers.communities.settings(live.place.community_key)).has_memory:
            await live.append(partial(_dropping_new_messages, after=live.caches.memories_at), wake=False)
        await share_memories(live)


@dataclass(frozen=True, eq=False)
class DrawingFacts:
    """The chore that has a model turn a person's messages into facts about them."""

    writers: Writers
    _put_off: PutOff = field(default_factory=PutOff)

    def is_due(self, live: LiveScene) -> bool:
        is_edited = live.scene.status.activity == "waiting" and live.scene.memories.erased_at > 0
        return (
            (may_spend(live) or is_edited) and live not in self._put_off and facts_due(live.scene) is not None
        )

    async def do(self, live: LiveScene) -> None:
        revision, due = live.scene.changes.revision, facts_due(live.scene)
        try:
            drawn = await self._draw(live, due) if due else []
        except Refusal as failure:
            # The messages themselves are still remembered.
            log.warning("Drawing facts about a member failed: %s", failure)
            drawn = []
        if not drawn:
            self._put_off.add(live)
        await live.append(
            lambda now: drawn if (now.changes.revision, facts_due(now)) == (revision, due) else [], wake=False
        )

    async def _draw(self, live: LiveScene, due: Due) -> list[Event]:
        scene = live.scene
        settings = {**scene.settings, "thinking": "off"}
        writer = await self.writers.at(live.place, live.id, "memory", [due.member], settings)
        community = await self.writers.communities.settings(live.place.community_key)
        if not (writer.context.profile.keeps_notes and community.has_memory):
            return []
        return await writer.fitting(partial(draw_facts, scene, due, await live.events_at(due.messages)))


async def share_memories(live: LiveScene) -> None:
    scene = live.scene
    head = scene.head
    pointers = {
        Pointer(seq, memory.persona, memory.member, memory.facts.get(seq, seq))
        for memory in scene.memories.all()
        for seq in (*memory.facts, *memory.messages)
    }
    await live.store.memories.set_for_scene(live.id, live.place.community_key, pointers)
    live.caches.memories_at = head


def _dropping_new_messages(scene: Scene, after: int) -> list[Event]:
    """What is said while memory is off isn't remembered when it is on again."""
    new = {each.member: tuple(seq for seq in each.messages if seq > after) for each in scene.memories.all()}
    return [Unremembered(member=member, seqs=seqs) for member, seqs in new.items() if seqs]
