"""Two caches, made from a scene's log and safe to drop: its state, and its keywords."""

from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import bindparam, delete, insert, select, update

from storage.database import Database, Statement
from storage.records import Snapshot
from storage.tables import postings, scenes, snapshots

_ADD_SNAPSHOT = insert(snapshots)
_DROP_SNAPSHOT = delete(snapshots).where(snapshots.c.scene == bindparam("of"))
_ADD_POSTING = insert(postings)
_DROP_POSTING = delete(postings).where(
    postings.c.scene == bindparam("of"), postings.c.word == bindparam("dropped")
)
_MARK_INDEXED = update(scenes).where(scenes.c.id == bindparam("scene"))

_POSTINGS = select(postings.c.word, postings.c.seqs).where(
    postings.c.scene == bindparam("scene"), postings.c.word.in_(bindparam("some", expanding=True))
)


class Caches:
    """The tables of snapshots and keywords."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def save_snapshot(self, scene: str, snapshot: Snapshot) -> None:
        await self._database.write(
            [(_DROP_SNAPSHOT, {"of": scene}), (_ADD_SNAPSHOT, {"scene": scene, **snapshot._asdict()})]
        )

    async def postings(self, scene: str, words: Sequence[str]) -> dict[str, list[int]]:
        return {
            word: list(map(int, seqs.split()))
            for word, seqs in await self._database.among(_POSTINGS, words, scene=scene)
        }

    async def set_postings(self, scene: str, rows: Mapping[str, Sequence[int]], upto: int) -> None:
        write: list[tuple[Statement, dict[str, Any]]] = [(_MARK_INDEXED, {"scene": scene, "indexed": upto})]
        write += ((_DROP_POSTING, {"of": scene, "dropped": word}) for word in rows)
        for word, seqs in rows.items():
            write.append((_ADD_POSTING, {"scene": scene, "word": word, "seqs": " ".join(map(str, seqs))}))
        await self._database.write(write)
