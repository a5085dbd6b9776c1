"""Everything that Greenroom asks of its database."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import Connection, Executable, bindparam, delete, func, insert, select, union, update

from storage import accounts, allowances, erasures, shelves
from storage.claims import Claims
from storage.database import Database, Statement
from storage.records import EventRecord, PostRecord, Receipt, SceneRecord, Snapshot
from storage.tables import awake, events, postings, posts, receipts, scenes, snapshots

T = TypeVar("T")

_this_scene = scenes.c.id == bindparam("scene")

_ADD_SCENE = insert(scenes)
_ADD_EVENT = insert(events)
_ADD_POST = insert(posts)
_ADD_RECEIPT = insert(receipts)
_ADD_SNAPSHOT = insert(snapshots)
_DROP_SNAPSHOT = delete(snapshots).where(snapshots.c.scene == bindparam("of"))
_ADD_POSTING = insert(postings)
_DROP_POSTING = delete(postings).where(
    postings.c.scene == bindparam("of"), postings.c.word == bindparam("dropped")
)
# An update sets the columns that its parameters name, so each purpose has a statement of its own.
_UPDATES: list[Statement] = [update(scenes).where(_this_scene) for _ in range(7)]
_WAKE, _SETTLE, _SET_THREAD, _SET_CARD, _MARK_READ, _MARK_INDEXED, _MARK_PLAYING = _UPDATES
_WRITES: tuple[Statement, ...] = (
    *(_ADD_SCENE, _ADD_EVENT, _ADD_POST, _ADD_RECEIPT),
    *(_DROP_SNAPSHOT, _ADD_SNAPSHOT, _DROP_POSTING, _ADD_POSTING, *_UPDATES),
    # After the caches' writes, so that an erasure also removes those that share its commit.
    *erasures.WRITES,
    *shelves.WRITES,
    *accounts.WRITES,
    # Last, because every process waits for these rows.
    *allowances.WRITES,
)

_SNAPSHOT = select(snapshots.c.seq, snapshots.c.version, snapshots.c.state).where(
    snapshots.c.scene == bindparam("scene"), snapshots.c.version == bindparam("version")
)
_POSTINGS = select(postings.c.word, postings.c.seqs).where(
    postings.c.scene == bindparam("scene"), postings.c.word.in_(bindparam("some", expanding=True))
)
_SCENE = select(scenes).where(_this_scene)
_EVENTS = (
    select(*(events.c[name] for name in EventRecord._fields))
    .where(events.c.scene == bindparam("scene"), events.c.seq > bindparam("after"))
    .order_by(events.c.seq)
)
_POSTS_NEWEST_FIRST = (
    select(posts.c.seq, posts.c.part, posts.c.message)
    .where(posts.c.scene == bindparam("scene"))
    .order_by(posts.c.seq.desc(), posts.c.part.desc())
)
_LAST_POST = _POSTS_NEWEST_FIRST.limit(1)
_LAST_MESSAGE = _POSTS_NEWEST_FIRST.where(posts.c.message.is_not(None)).limit(1)
_LATEST_IN_CHANNEL = (
    select(scenes.c.id)
    .where(*(scenes.c[name] == bindparam(name) for name in ("platform", "community", "channel")))
    .order_by(scenes.c.created_at.desc())
    .limit(1)
)
_LATEST_IN_THREAD = _LATEST_IN_CHANNEL.where(scenes.c.thread == bindparam("thread"))
_LATEST_IN_PUBLIC = _LATEST_IN_CHANNEL.where(~scenes.c.private)
_OPENING = _LATEST_IN_CHANNEL.where(scenes.c.thread.is_(None), awake)
_AWAKE = select(scenes).where(
    scenes.c.platform == bindparam("platform"), scenes.c.community == bindparam("community"), awake
)
_RECEIPTS = select(receipts.c.message).where(
    receipts.c.channel == bindparam("channel"), receipts.c.message.in_(bindparam("some", expanding=True))
)
_MOST_PARAMETERS = 500


class StoredScene(NamedTuple):
    record: SceneRecord
    snapshot: Snapshot | None
    # Those after the snapshot.
    events: list[EventRecord]
    last_post: PostRecord | None
    last_message: str | None


class Store:
    def __init__(self, address: str) -> None:
        self._database = Database(address, _WRITES)
        self.accounts = accounts.Accounts(self._database)
        self.allowances = allowances.Allowances(self._database)
        self.erasures = erasures.Erasures(self._database)
        self.claims = Claims(self._database)
        dialect = self._database.dialect
        self.name, self.address, self.file = dialect.name, dialect.address, dialect.file
        # Whether other processes may be serving the same scenes.
        self.is_shared = self.file is None
        self.check = self._database.check
        self.shelves = shelves.Shelves(self._database)

    async def aclose(self) -> None:
        await self._database.close()

    async def create(
        self, scene: SceneRecord, log: Sequence[EventRecord], seen: Sequence[Receipt] = ()
    ) -> None:
        await self._database.write([(_ADD_SCENE, scene._asdict()), *_additions(scene.id, log, seen)])

    async def append(
        self,
        scene: str,
        log: Sequence[EventRecord],
        seen: Sequence[Receipt] = (),
        *,
        wake: bool = False,
        rewritten: Mapping[int, str] | None = None,
    ) -> None:
        """Add events and receipts, or raise Conflict if any of them is there already.

        `rewritten` replaces the texts of earlier events, and drops the caches that were made from them.
        """
        write = [*_additions(scene, log, seen), *erasures.rewriting(scene, rewritten or {})]
        if wake and log:
            write.append((_WAKE, {"scene": scene, "woken": log[-1].seq, "active_at": log[-1].at}))
        await self._database.write(write)

    async def add_receipt(self, receipt: Receipt) -> None:
        await self._database.write([(_ADD_RECEIPT, receipt._asdict())])

    async def settle(self, scene: str, head: int, activity: str, now: float) -> None:
        """Note that nothing up to `head` needs any more work."""
        row = {"scene": scene, "settled": head, "activity": activity, "active_at": now}
        await self._database.write([(_SETTLE, row)])

    async def mark_playing(self, scene: str) -> bool:
        """Whether it was marked so already."""
        if (record := await self.record(scene)) and record.activity == "playing":
            return True
        await self._database.write([(_MARK_PLAYING, {"scene": scene, "activity": "playing"})])
        return False

    async def add_post(
        self, scene: str, post: PostRecord, *, opens: bool = False, is_card: bool = False
    ) -> None:
        """Note that a post was delivered, and whether it opened the thread or is the status card."""
        write: list[tuple[Statement, dict[str, Any]]] = [(_ADD_POST, {"scene": scene, **post._asdict()})]
        if opens:
            write.append((_SET_THREAD, {"scene": scene, "thread": post.message}))
        if is_card:
            write.append((_SET_CARD, {"scene": scene, "card": post.message}))
        await self._database.write(write)

    async def mark_read(self, scene: str, until: float) -> None:
        await self._database.write([(_MARK_READ, {"scene": scene, "read_at": until})])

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
        key = {"scene": scene, "after": after}
        return await self._database.read(
            lambda connection: [decode(EventRecord(*row)) for row in connection.execute(_EVENTS, key)]
        )

    async def events_at(self, scene: str, seqs: Sequence[int]) -> list[EventRecord]:
        rows = (
            await self._database.rows(_EVENTS.where(events.c.seq.in_(seqs)), scene=scene, after=0)
            if seqs
            else ()
        )
        return [EventRecord(*row) for row in rows]

    async def event_from(self, scene: str, message: str) -> int | None:
        """The first event that a platform's message became."""
        query = select(func.min(events.c.seq)).where(events.c.scene == scene, events.c.source == message)
        seq: int | None = (await self._database.rows(query))[0][0]
        return seq

    async def posted_messages(self, scene: str, seqs: Sequence[int]) -> list[str]:
        query = select(posts.c.message).where(
            posts.c.scene == scene, posts.c.seq.in_(bindparam("some", expanding=True))
        )
        return [message for (message,) in await self._among(query, seqs) if message]

    async def message_of(self, scene: str, seq: int, part: int) -> str | None:
        rows = await self._database.rows(
            _POSTS_NEWEST_FIRST.where(posts.c.seq == seq, posts.c.part == part), scene=scene
        )
        return rows[0].message if rows else None

    async def posted_since(self, scene: str, seq: int) -> set[str]:
        return {
            row.message
            for row in await self._database.rows(_POSTS_NEWEST_FIRST.where(posts.c.seq >= seq), scene=scene)
        }

    async def save_snapshot(self, scene: str, snapshot: Snapshot) -> None:
        await self._database.write(
            [(_DROP_SNAPSHOT, {"of": scene}), (_ADD_SNAPSHOT, {"scene": scene, **snapshot._asdict()})]
        )

    async def postings(self, scene: str, words: Sequence[str]) -> dict[str, list[int]]:
        return {
            word: list(map(int, seqs.split()))
            for word, seqs in await self._among(_POSTINGS, words, scene=scene)
        }

    async def set_postings(self, scene: str, rows: Mapping[str, Sequence[int]], upto: int) -> None:
        write: list[tuple[Statement, dict[str, Any]]] = [(_MARK_INDEXED, {"scene": scene, "indexed": upto})]
        for word, seqs in rows.items():
            write.append((_DROP_POSTING, {"of": scene, "dropped": word}))
            write.append((_ADD_POSTING, {"scene": scene, "word": word, "seqs": " ".join(map(str, seqs))}))
        await self._database.write(write)

    async def messages(self, scene: str, seqs: Sequence[int]) -> dict[int, str]:
        """The id of the message that each of these events came from, or was first posted as."""
        heard = select(events.c.seq, events.c.source).where(events.c.scene == scene, events.c.seq.in_(seqs))
        sent = select(posts.c.seq, posts.c.message).where(
            posts.c.scene == scene, posts.c.seq.in_(seqs), posts.c.part == 0
        )
        rows = [*await self._database.rows(heard), *await self._database.rows(sent)]
        return {seq: message for seq, message in rows if message}

    async def scene_at(self, platform: str, community: str, channel: str, thread: str | None) -> str | None:
        """The latest scene in a thread; with no thread, the latest that the whole channel can read."""
        place = {"platform": platform, "community": community, "channel": channel, "thread": thread}
        rows = await self._database.rows(_LATEST_IN_THREAD if thread else _LATEST_IN_PUBLIC, **place)
        return rows[0].id if rows else None

    async def awake_in(self, platform: str, community: str) -> list[SceneRecord]:
        return [
            SceneRecord(*row)
            for row in await self._database.rows(_AWAKE, platform=platform, community=community)
        ]

    async def awake_on(self, platform: str) -> list[str]:
        return [
            row.id
            for row in await self._database.rows(
                select(scenes.c.id).where(scenes.c.platform == platform, awake)
            )
        ]

    async def is_opening_in(self, platform: str, community: str, channel: str) -> bool:
        """Whether a scene there has yet to learn which thread is its own."""
        return bool(
            await self._database.rows(_OPENING, platform=platform, community=community, channel=channel)
        )

    async def scenes_to_revisit(self, platform: str, active_since: float) -> list[str]:
        """Scenes with work to do or recent activity, the most recent first."""
        here = select(scenes.c.id, scenes.c.active_at).where(scenes.c.platform == platform)
        recent = here.where(scenes.c.active_at >= active_since, scenes.c.activity != "over")
        query = union(here.where(awake), recent).order_by(scenes.c.active_at.desc())
        return [row.id for row in await self._database.rows(query)]

    async def listing(self) -> list[tuple[SceneRecord, EventRecord]]:
        """Every scene with its first event, the most recently active first."""
        query = (
            select(scenes, *(events.c[name] for name in EventRecord._fields))
            .join(events, (events.c.scene == scenes.c.id) & (events.c.seq == 1))
            .order_by(scenes.c.active_at.desc())
        )
        split = len(SceneRecord._fields)
        rows = await self._database.rows(query)
        return [(SceneRecord(*row[:split]), EventRecord(*row[split:])) for row in rows]

    async def seen(self, channel: str, messages: Sequence[str]) -> set[str]:
        """Those of the messages that have a receipt."""
        return {message for (message,) in await self._among(_RECEIPTS, messages, channel=channel)}

    async def _among(self, query: Executable, values: Sequence[object], **parameters: object) -> list[Any]:
        """The rows of a query whose parameter `some` is a list, which may be longer than SQL allows."""
        parts = (
            values[start : start + _MOST_PARAMETERS] for start in range(0, len(values), _MOST_PARAMETERS)
        )
        return [row for some in parts for row in await self._database.rows(query, some=some, **parameters)]


def _additions(
    scene: str, log: Sequence[EventRecord], seen: Sequence[Receipt]
) -> list[tuple[Statement, dict[str, Any]]]:
    return [
        *((_ADD_EVENT, {"scene": scene, **event._asdict()}) for event in log),
        *((_ADD_RECEIPT, receipt._asdict()) for receipt in seen),
    ]
