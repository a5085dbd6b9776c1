"""The log, and the way to everything else that Greenroom asks of its database."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, bindparam, column, func, insert, select, update

from storage import caches, erasures, library, posts, spending, usage_counters
from storage.community_settings import CommunitySettingRows
from storage.database import Database, Statement
from storage.locks import Locks
from storage.memories import MemoryRows
from storage.records import EventRecord, PostRecord, Rewrite, SceneRecord, SeenMessage, Snapshot
from storage.scene_directory import Directory
from storage.tables import events, scenes, seen_messages, snapshots

T = TypeVar("T")

_this_scene = scenes.c.id == bindparam("scene")

_ADD_SCENE, _ADD_EVENT, _ADD_SEEN = insert(scenes), insert(events), insert(seen_messages)
_UPDATE_SCENE = update(scenes).where(_this_scene)
# A process that froze must not overwrite what a later runner has noted.
_SETTLE = update(scenes).where(_this_scene, scenes.c.woken <= bindparam("head"))

_SNAPSHOT = select(snapshots.c.seq, snapshots.c.version, snapshots.c.state).where(
    snapshots.c.scene == bindparam("scene"), snapshots.c.version == bindparam("version")
)
_SCENE = select(scenes).where(_this_scene)
_EVENTS = (
    select(*(events.c[name] for name in EventRecord._fields))
    .where(events.c.scene == bindparam("scene"), events.c.seq > bindparam("after"))
    .order_by(events.c.seq)
)
_EVENTS_AT = _EVENTS.where(events.c.seq.in_(bindparam("some", expanding=True)))
_SOURCES = (
    select(events.c.source, func.min(events.c.seq))
    .where(events.c.scene == bindparam("scene"), events.c.source.is_not(None))
    .where(events.c.seq > posts.SEQ_BEFORE)
    .group_by(events.c.source)
)
_LAST_POST = posts.NEWEST_FIRST.limit(1)
_LAST_MESSAGE = posts.NEWEST_FIRST.where(column("message").is_not(None)).limit(1)
_SEEN = select(seen_messages.c.message).where(
    seen_messages.c.channel == bindparam("channel"),
    seen_messages.c.message.in_(bindparam("some", expanding=True)),
)


class StoredScene(NamedTuple):
    """What is needed to bring a scene into memory."""

    record: SceneRecord
    snapshot: Snapshot | None
    # Those after the snapshot.
    events: list[EventRecord]
    last_post: PostRecord | None
    last_message: str | None


class Store:
    """The database as the bot uses it."""

    def __init__(self, address: str) -> None:
        self._database = Database(address)
        self.directory = Directory(self._database)
        self.posts = posts.Posts(self._database)
        self.caches = caches.Caches(self._database)
        self.spending = spending.Spendings(self._database)
        self.allowances = usage_counters.Allowances(self._database)
        self.erasures = erasures.Erasures(self._database)
        self.community_settings = CommunitySettingRows(self._database)
        self.memories = MemoryRows(self._database)
        self.locks = Locks(self._database)
        dialect = self._database.dialect
        self.name, self.address, self.file = dialect.name, dialect.address, dialect.file
        # Whether other processes may be serving the same scenes.
        self.is_shared = self.file is None
        self.library = library.LibraryItems(self._database)

    async def aclose(self) -> None:
        await self._database.close()

    async def check(self) -> None:
        """Raise StorageError if the database can't be read, or still can't be written."""
        await self._database.rows(select(1))
        if self._database.last_write_failed:
            await self.allowances.probe()

    async def create(
        self, scene: SceneRecord, log: Sequence[EventRecord], seen: Sequence[SeenMessage] = ()
    ) -> None:
        await self._database.write([(_ADD_SCENE, scene._asdict()), *_additions(scene.id, log, seen)])

    async def append(
        self,
        scene: str,
        log: Sequence[EventRecord],
        seen: Sequence[SeenMessage] = (),
        *,
        wake: bool = False,
        rewritten: Mapping[int, Rewrite] | None = None,
        reworded: Sequence[int] = (),
    ) -> None:
        """Add events and mark messages as seen, or raise Conflict if any of them is there already.

        `rewritten` overwrites earlier events, and drops the caches that were made from them. `reworded` are earlier
        events that these give new words, so that they must be indexed again.
        """
        write = [*_additions(scene, log, seen), *erasures.rewriting(scene, rewritten or {})]
        write += erasures.unindexing(scene, reworded) if reworded else ()
        if wake and log:
            write.append((_UPDATE_SCENE, {"scene": scene, "woken": log[-1].seq, "active_at": log[-1].at}))
        await self._database.write(write)

    async def mark_seen(self, message: SeenMessage) -> None:
        await self._database.write([(_ADD_SEEN, message._asdict())])

    async def settle(self, scene: str, head: int, activity: str, active_at: float) -> None:
        """Note that nothing up to `head` needs any more work, unless a later event has woken the scene."""
        row = {"scene": scene, "head": head, "settled": head, "activity": activity, "active_at": active_at}
        await self._database.write([(_SETTLE, row)])

    async def set_aside(self, scene: str) -> None:
        """Its work can't be done here and now, so it no longer counts as playing."""
        if (record := await self.record(scene)) and record.woken > record.settled:
            await self.settle(scene, record.woken, "paused", record.active_at)

    async def mark_playing(self, scene: str) -> bool:
        """Whether it was marked so already."""
        if (record := await self.record(scene)) and record.activity == "playing":
            return True
        await self._database.write([(_UPDATE_SCENE, {"scene": scene, "activity": "playing"})])
        return False

    async def mark_read(self, scene: str, until: float) -> None:
        await self._database.write([(_UPDATE_SCENE, {"scene": scene, "read_at": until})])

    async def record(self, scene: str) -> SceneRecord | None:
        rows = await self._database.rows(_SCENE, scene=scene)
        return SceneRecord(*rows[0]) if rows else None

    async def load(self, scene: str, version: str = "", after: int = 0) -> StoredScene | None:
        """With the events after its snapshot, if it has one of that version, or else after `after`."""

        def query(connection: Connection) -> StoredScene | None:
            key = {"scene": scene}
            # The post first, so that the record has the thread and the card that it made.
            post = connection.execute(_LAST_POST, key).first()
            if (record := connection.execute(_SCENE, key).first()) is None:
                return None
            sent = post if post is None or post.message else connection.execute(_LAST_MESSAGE, key).first()
            saved = connection.execute(_SNAPSHOT, {**key, "version": version}).first() if version else None
            later = {**key, "after": saved.seq if saved else after}
            log = [EventRecord(*row) for row in connection.execute(_EVENTS, later)]
            return StoredScene(
                SceneRecord(*record),
                Snapshot(*saved) if saved else None,
                log,
                PostRecord(*post) if post else None,
                sent.message if sent else None,
            )

        return await self._database.read(query)

    async def events(self, scene: str, after: int = 0, *, decode: Callable[[EventRecord], T]) -> list[T]:
        """`decode` runs off the event loop."""
        rows = await self._database.rows(_EVENTS, scene=scene, after=after)
        return await asyncio.to_thread(lambda: [decode(EventRecord(*row)) for row in rows])

    async def events_between(
        self, scene: str, since: int, upto: int, kinds: Sequence[str], most: int, *, latest: bool = False
    ) -> list[EventRecord]:
        """The first `most` of those kinds after `since` and up to `upto`, or the latest. Either way, in order."""
        query = _EVENTS.where(events.c.seq <= upto, events.c.kind.in_(kinds)).limit(most)
        query = query.order_by(None).order_by(events.c.seq.desc()) if latest else query
        return sorted(EventRecord(*row) for row in await self._database.rows(query, scene=scene, after=since))

    async def events_at(self, scene: str, seqs: Sequence[int]) -> list[EventRecord]:
        return [
            EventRecord(*row) for row in await self._database.among(_EVENTS_AT, seqs, scene=scene, after=0)
        ]

    async def origins(self, scene: str) -> dict[int, str]:
        """For each event that came from a message, in this thread or another, that message's id."""
        message = func.coalesce(events.c.source, events.c.copy_of)
        query = select(events.c.seq, message).where(events.c.scene == scene, message.is_not(None))
        return dict(map(tuple, await self._database.rows(query)))

    async def sources(self, scene: str, logged_since: float) -> dict[str, int]:
        """For each message that was logged since a time, the first event that it became."""
        return dict(map(tuple, await self._database.rows(_SOURCES, scene=scene, since=logged_since)))

    async def seen(self, channel: str, messages: Sequence[str]) -> set[str]:
        """Those of the messages that have been dealt with."""
        return {message for (message,) in await self._database.among(_SEEN, messages, channel=channel)}


def _additions(
    scene: str, log: Sequence[EventRecord], seen: Sequence[SeenMessage]
) -> list[tuple[Statement, dict[str, Any]]]:
    return [
        *((_ADD_EVENT, {"scene": scene, **event._asdict()}) for event in log),
        *((_ADD_SEEN, message._asdict()) for message in seen),
    ]
