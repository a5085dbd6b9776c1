"""Two caches, made from a scene's log and safe to drop: its state, and its keyword index."""

from sqlalchemy import Connection, bindparam, delete, insert, select, text, update

from storage.database import Database
from storage.records import SegmentRecord, Snapshot
from storage.tables import scenes, segments, snapshots

_ADD_SNAPSHOT = insert(snapshots)
_DROP_SNAPSHOT = delete(snapshots).where(snapshots.c.scene == bindparam("of"))

_ERASURES = select(scenes.c.erasures).where(scenes.c.id == bindparam("scene"))
_SEGMENTS = (
    select(segments.c.since, segments.c.upto, segments.c.content)
    .where(segments.c.scene == bindparam("scene"), segments.c.version == bindparam("version"))
    .order_by(segments.c.since)
)
# On PostgreSQL it waits for an erasure that is under way, so that the next statements see that.
_LOCK_SCENE = update(scenes).where(scenes.c.id == bindparam("of")).values(erasures=scenes.c.erasures)
_DROP_OVERLAPPING = delete(segments).where(
    segments.c.scene == bindparam("of"),
    segments.c.since < bindparam("last"),
    segments.c.upto > bindparam("first"),
)
_ADD_SEGMENT = text(
    "INSERT INTO segments (scene, since, upto, version, content)"
    " SELECT id, :since, :upto, :version, :content FROM scenes WHERE id = :of AND erasures = :erasures"
)


class Caches:
    """The tables of snapshots and of the keyword index."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def save_snapshot(self, scene: str, snapshot: Snapshot) -> None:
        await self._database.write(
            [(_DROP_SNAPSHOT, {"of": scene}), (_ADD_SNAPSHOT, {"scene": scene, **snapshot._asdict()})]
        )

    async def segments(self, scene: str, version: str) -> tuple[int, list[SegmentRecord]]:
        """The scene's count of erasures, and its segments in order."""

        def query(connection: Connection) -> tuple[int, list[SegmentRecord]]:
            erasures = connection.scalar(_ERASURES, {"scene": scene}) or 0
            rows = connection.execute(_SEGMENTS, {"scene": scene, "version": version})
            return erasures, [SegmentRecord(*row) for row in rows]

        return await self._database.read(query)

    async def save_segment(self, scene: str, version: str, segment: SegmentRecord, erasures: int) -> None:
        """In place of any that it overlaps. It is not stored if the count of erasures has moved."""
        await self._database.write(
            [
                (_LOCK_SCENE, {"of": scene}),
                (_DROP_OVERLAPPING, {"of": scene, "first": segment.since, "last": segment.upto}),
                (_ADD_SEGMENT, {"of": scene, "version": version, "erasures": erasures, **segment._asdict()}),
            ]
        )
