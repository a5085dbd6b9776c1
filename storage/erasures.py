"""Removing words for good, and remembering whose must not come back."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from uuid import uuid4

from sqlalchemy import bindparam, delete, func, insert, select, update

from storage.database import Database, Statement, Write
from storage.records import Rewrite
from storage.tables import events, forgotten, scenes, scrubs_due, segments, snapshots

_REWRITE = update(events).where(events.c.scene == bindparam("of"), events.c.seq == bindparam("number"))
_DROP_SNAPSHOT = delete(snapshots).where(snapshots.c.scene == bindparam("of"))
_COUNT_ERASURE = update(scenes).where(scenes.c.id == bindparam("of")).values(erasures=scenes.c.erasures + 1)
_DROP_SEGMENT = delete(segments).where(
    segments.c.scene == bindparam("of"),
    segments.c.since < bindparam("seq"),
    segments.c.upto >= bindparam("seq"),
)
_FORGET = insert(forgotten)
_DELETE_SCENE = delete(scenes).where(scenes.c.id == bindparam("of"))
_OWE_SCRUB, _SCRUBBED = insert(scrubs_due), delete(scrubs_due).where(scrubs_due.c.id == bindparam("done"))

_FORGOTTEN = (
    select(forgotten.c.person, func.max(forgotten.c.at))
    .where(forgotten.c.community == bindparam("community"))
    .group_by(forgotten.c.person)
)
_IN_CHANNEL = select(scenes.c.id).where(
    scenes.c.id == events.c.scene,
    *(scenes.c[name] == bindparam(name) for name in ("platform", "community", "channel")),
)
_HOLDERS = [
    select(message, events.c.scene, events.c.seq, events.c.author).where(
        message.in_(bindparam("some", expanding=True)), _IN_CHANNEL.exists()
    )
    for message in (events.c.copy_of, events.c.source)
]


class Holder(NamedTuple):
    """An event that came from a message."""

    message: str
    scene: str
    seq: int
    author: str | None


class Erasures:
    """The queries and writes that erase words."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def scrub(self) -> None:
        """Return when nothing that was erased before this call can be found in the database's files."""
        if due := await self._database.rows(select(scrubs_due.c.id)):
            await self._database.scrub()
            await self._database.write([(_SCRUBBED, {"done": row.id}) for row in due])

    async def forget(self, community: str, person: str, at: float) -> None:
        await self._database.write([(_FORGET, {"community": community, "person": person, "at": at})])

    async def forgotten(self, community: str) -> dict[str, float]:
        """For each person who asked, the time up to which their words are not to be read."""
        return {person: at for person, at in await self._database.rows(_FORGOTTEN, community=community)}  # noqa: C416

    async def scenes_with(
        self, platform: str, community: str, person: str
    ) -> list[tuple[str, str, str | None]]:
        """The id, channel and thread of each."""
        took_part = select(events.c.seq).where(events.c.scene == scenes.c.id, events.c.author == person)
        query = select(scenes.c.id, scenes.c.channel, scenes.c.thread).where(
            scenes.c.platform == platform, scenes.c.community == community, took_part.exists()
        )
        return [(row.id, row.channel, row.thread) for row in await self._database.rows(query)]

    async def holders(
        self, platform: str, community: str, channel: str, messages: Sequence[str]
    ) -> list[Holder]:
        """The copies first."""
        place = {"platform": platform, "community": community, "channel": channel}
        return [
            Holder(*row) for query in _HOLDERS for row in await self._database.among(query, messages, **place)
        ]

    async def idle_scenes(self, since: float) -> list[str]:
        query = select(scenes.c.id).where(scenes.c.active_at < since)
        return [row.id for row in await self._database.rows(query)]

    async def drop_snapshot(self, scene: str) -> None:
        await self._database.write([(_DROP_SNAPSHOT, {"of": scene}), owing_a_scrub()])

    async def delete(self, scene: str) -> None:
        await self._database.write([(_DELETE_SCENE, {"of": scene}), owing_a_scrub()])


def rewriting(scene: str, changes: Mapping[int, Rewrite]) -> Write:
    write: list[tuple[Statement, dict[str, Any]]] = []
    for seq, (text, data, _) in changes.items():
        columns = {"text": text} if data is None else {"text": text, "data": data}
        write.append((_REWRITE, {"of": scene, "number": seq, **columns}))
    if write:
        write += [(_DROP_SNAPSHOT, {"of": scene}), owing_a_scrub()]
        write += unindexing(scene, [seq for seq, each in changes.items() if each.is_indexed])
    return write


def unindexing(scene: str, seqs: Sequence[int]) -> Write:
    return [(_COUNT_ERASURE, {"of": scene}), *((_DROP_SEGMENT, {"of": scene, "seq": seq}) for seq in seqs)]


def owing_a_scrub() -> tuple[Statement, dict[str, Any]]:
    return _OWE_SCRUB, {"id": uuid4().hex}
