"""What personas remember of people across a community's scenes."""

from collections.abc import Set
from typing import NamedTuple

from sqlalchemy import bindparam, delete, insert, select, text

from storage.database import Database
from storage.erasures import owing_a_scrub
from storage.tables import events, memories, own_memories, scenes

# Of one person by one persona. Each has up to ten messages' facts, or one message.
MOST_READ = 400


class Pointer(NamedTuple):
    """An event of a scene's by which a persona remembers a person."""

    seq: int
    persona: str
    person: str
    dated_by: int


class MemoryRecord(NamedTuple):
    """A remembered event, with the place where it happened."""

    scene: str
    seq: int
    at: float
    kind: str
    text: str
    channel: str
    thread: str | None
    private: bool


class OwnMemory(NamedTuple):
    """What a person has asked a persona to remember."""

    persona: str
    at: float
    text: str


_IN_SCENE = select(*(memories.c[name] for name in Pointer._fields)).where(memories.c.scene == bindparam("of"))
_ADD = text(
    "INSERT INTO memories (scene, seq, persona, community, person, dated_by)"
    " VALUES (:of, :seq, :persona, :community, :person, :dated_by) ON CONFLICT DO NOTHING"
)
_DROP = delete(memories).where(
    memories.c.scene == bindparam("of"),
    memories.c.seq == bindparam("number"),
    memories.c.persona == bindparam("whose"),
)
_THEIRS = (memories.c.community == bindparam("community")) & (memories.c.person == bindparam("person"))
_dating = events.alias()
_LATEST = (
    select(events.c.scene, events.c.seq, _dating.c.at, events.c.kind, events.c.text)
    .add_columns(scenes.c.channel, scenes.c.thread, scenes.c.private)
    .select_from(memories)
    .join(events, (events.c.scene == memories.c.scene) & (events.c.seq == memories.c.seq))
    .join(_dating, (_dating.c.scene == memories.c.scene) & (_dating.c.seq == memories.c.dated_by))
    .join(scenes, scenes.c.id == memories.c.scene)
    .where(_THEIRS, memories.c.persona == bindparam("persona"), memories.c.scene != bindparam("besides"))
    .order_by(_dating.c.at.desc(), memories.c.dated_by.desc())
    .limit(MOST_READ)
)
_MET = select(memories.c.persona).where(_THEIRS).distinct()

_THEIR_OWN = (own_memories.c.community == bindparam("of")) & (own_memories.c.person == bindparam("whose"))
_OWN = select(own_memories.c.persona, own_memories.c.at, own_memories.c.text).where(_THEIR_OWN)
_ADD_OWN, _DROP_OWN = (
    insert(own_memories),
    delete(own_memories).where(_THEIR_OWN, own_memories.c.at == bindparam("time")),
)
_EXPIRE_OWN = delete(own_memories).where(own_memories.c.at < bindparam("before"))


class MemoryRows:
    """The tables of remembered events and of people's own memories."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def set_for_scene(self, scene: str, community: str, wanted: Set[Pointer]) -> None:
        stored = {Pointer(*row) for row in await self._database.rows(_IN_SCENE, of=scene)}
        if stored != wanted:
            await self._database.write(
                [
                    *((_DROP, {"of": scene, "number": e.seq, "whose": e.persona}) for e in stored - wanted),
                    *((_ADD, {"of": scene, "community": community, **e._asdict()}) for e in wanted - stored),
                ]
            )

    async def of(self, community: str, person: str, persona: str, besides: str = "") -> list[MemoryRecord]:
        """From every scene but `besides`, the earliest first."""
        rows = await self._database.rows(
            _LATEST, community=community, person=person, persona=persona, besides=besides
        )
        return [MemoryRecord(*row) for row in reversed(rows)]

    async def personas(self, community: str, person: str) -> list[str]:
        """Those that remember the person from any scene."""
        return [row.persona for row in await self._database.rows(_MET, community=community, person=person)]

    async def own(self, community: str, person: str, persona: str | None = None) -> list[OwnMemory]:
        """For one persona, or for all."""
        rows = await self._database.rows(_OWN, of=community, whose=person)
        return sorted(
            (OwnMemory(*row) for row in rows if persona in (None, row.persona)), key=lambda each: each.at
        )

    async def add_own(self, community: str, person: str, memory: OwnMemory) -> None:
        await self._database.write(
            [(_ADD_OWN, {"community": community, "person": person, **memory._asdict()})]
        )

    async def drop_own(self, community: str, person: str, dropped: list[OwnMemory]) -> None:
        if drops := [(_DROP_OWN, {"of": community, "whose": person, "time": each.at}) for each in dropped]:
            await self._database.write([*drops, owing_a_scrub()])

    async def expire_own(self, before: float) -> None:
        if await self._database.rows(select(own_memories.c.at).where(own_memories.c.at < before).limit(1)):
            await self._database.write([(_EXPIRE_OWN, {"before": before}), owing_a_scrub()])
