"""Keeping what personas remember of people, for other scenes to read. No turn waits for it."""

import logging
from dataclasses import dataclass, field
from functools import partial
from weakref import WeakKeyDictionary

from bot.models.writers import Writers
from bot.scenes.live import LiveScene
from personas.log.events import Event, Unremembered
from personas.memory.lines import lines_of
from personas.memory.people import Due, draw_facts, facts_due
from personas.refusal import Refusal
from personas.scene.state import Scene
from storage.memories import Pointer

log = logging.getLogger(__name__)

_EVENTS_BEFORE_ANOTHER_TRY = 10
# Before each message, for the turn that it answers. A notice or two may stand between.
_EVENTS_READ_BEFORE = 3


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
    # After a try has come to nothing, the event from which another may be made.
    _next_try: WeakKeyDictionary[LiveScene, int] = field(default_factory=WeakKeyDictionary)

    def is_due(self, live: LiveScene) -> bool:
        is_spending = live.scene.status.activity == "playing" and not live.outbox.blocked
        return (
            is_spending
            and live.scene.head >= self._next_try.get(live, 0)
            and facts_due(live.scene) is not None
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
            self._next_try[live] = live.scene.head + _EVENTS_BEFORE_ANOTHER_TRY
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
        seqs = {seq - back for seq in due.messages for back in range(_EVENTS_READ_BEFORE + 1)}
        # No other message: it is somebody else's, or one that they may have had forgotten.
        lines = [
            line
            for line in lines_of(scene, await live.events_at(sorted(seqs)))
            if line.seq in due.messages or (not line.author and line.seq > due.messages[0])
        ]
        names = dict.fromkeys(
            [
                scene.label(scene.people.by_id[due.member]),
                *(e.speaker for e in lines if e.author == due.member),
            ]
        )
        return await writer.fitting(partial(draw_facts, due, ", who also posts as ".join(names), lines))


async def share_memories(live: LiveScene) -> None:
    scene = live.scene
    head = scene.head
    pointers = {
        Pointer(seq, memory.persona, memory.member)
        for memory in scene.memories.all()
        for seq in (*memory.facts, *memory.messages)
    }
    await live.store.memories.set_for_scene(live.id, live.place.community_key, pointers)
    live.caches.memories_at = head


def _dropping_new_messages(scene: Scene, after: int) -> list[Event]:
    """What is said while memory is off isn't remembered when it is on again."""
    new = {each.member: tuple(seq for seq in each.messages if seq > after) for each in scene.memories.all()}
    return [Unremembered(member=member, seqs=seqs) for member, seqs in new.items() if seqs]
