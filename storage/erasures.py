"""Removing words for good, and remembering whose must not come back."""

from collections.abc import Mapping

from sqlalchemy import bindparam, delete, func, insert, literal_column, select, update

from storage.database import Database, Statement, Write
from storage.tables import events, forgotten, postings, scenes, snapshots

_REWRITE = update(events).where(events.c.scene == bindparam("of"), events.c.seq == bindparam("number"))
_DROP_CACHES: tuple[Statement, ...] = (
    delete(snapshots).where(snapshots.c.scene == bindparam("of")),
    delete(postings).where(postings.c.scene == bindparam("of")),
    update(scenes).where(scenes.c.id == bindparam("of")).values(indexed=literal_column("0")),
)
_FORGET = insert(forgotten)
_DELETE_SCENE = delete(scenes).where(scenes.c.id == bindparam("of"))
WRITES = (_REWRITE, *_DROP_CACHES, _FORGET, _DELETE_SCENE)

_FORGOTTEN = (
    select(forgotten.c.person, func.max(forgotten.c.at))
    .where(forgotten.c.community == bindparam("community"))
    .group_by(forgotten.c.person)
)


class Erasures:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.scrub = database.scrub

    async def finish_scrubbing(self) -> None:
        """If the last try failed."""
        if self._database.is_scrub_owed:
            await self.scrub()

    async def forget(self, community: str, person: str, at: float) -> None:
        await self._database.write([(_FORGET, {"community": community, "person": person, "at": at})])

    async def forgotten(self, community: str) -> dict[str, float]:
        """For each person who asked, the time up to which their words are not to be read."""
        return {person: at for person, at in await self._database.rows(_FORGOTTEN, community=community)}  # noqa: C416

    async def scenes_with(self, platform: str, community: str, person: str) -> list[str]:
        took_part = select(events.c.seq).where(events.c.scene == scenes.c.id, events.c.author == person)
        query = select(scenes.c.id).where(
            scenes.c.platform == platform, scenes.c.community == community, took_part.exists()
        )
        return [row.id for row in await self._database.rows(query)]

    async def idle_scenes(self, since: float) -> list[str]:
        query = select(scenes.c.id).where(scenes.c.active_at < since)
        return [row.id for row in await self._database.rows(query)]

    async def drop_caches(self, scene: str) -> None:
        await self._database.write(_dropping_caches(scene))

    async def delete(self, scene: str) -> None:
        await self._database.write([(_DELETE_SCENE, {"of": scene})])


def rewriting(scene: str, texts: Mapping[int, str]) -> Write:
    rows = [(_REWRITE, {"of": scene, "number": seq, "text": text}) for seq, text in texts.items()]
    return [*rows, *_dropping_caches(scene)] if rows else []


def _dropping_caches(scene: str) -> Write:
    return [(statement, {"of": scene}) for statement in _DROP_CACHES]
