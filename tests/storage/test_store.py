import asyncio
import sqlite3
from contextlib import aclosing, closing
from unittest.mock import Mock

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text, update

from storage.dialects import open_dialect
from storage.errors import Conflict, DiskFull, StorageError
from storage.library import Item, Label
from storage.migrations import HEAD, _upgrade
from storage.records import (
    CallRecord,
    EventRecord,
    PostRecord,
    Rewrite,
    SceneRecord,
    SeenMessage,
    SegmentRecord,
    Snapshot,
)
from storage.store import Store
from storage.tables import metadata, scenes
from storage.usage_counters import Allowance
from tests.support.systems import PRIVATE_MODE, mode_of, needs_user_lookup


def event(seq, words=""):
    return EventRecord(seq, float(seq), "said", None, None, words, "{}")


def scene(name, thread=None, *, private=False, at=1.0):
    return SceneRecord(name, "discord", "guild", "channel", thread, private, at, at, at)


@pytest.fixture(params=["sqlite", "postgresql"])
def address(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/new/folder/log.db"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
async def store(address):
    async with aclosing(Store(address)) as store:
        await store.create(scene("a", "t1"), [event(1)])
        yield store


@pytest.fixture
async def rival(address):
    """The same database, as another process has it."""
    async with aclosing(Store(address)) as store:
        yield store


async def test_of_two_writers_at_one_sequence_number_one_wins_whole(store):
    outcomes = await asyncio.gather(
        store.append("a", [event(2, "first")]),
        store.append("a", [event(2, "second"), event(3, "second")], [SeenMessage("c", "m")]),
        store.create(scene("b"), [event(1)]),
        return_exceptions=True,
    )

    assert [type(outcome) for outcome in outcomes] == [type(None), Conflict, type(None)]
    assert await store.events("a", after=1, decode=lambda row: row.text) == ["first"]
    assert await store.seen("c", ["m"]) == set()
    assert await store.load("b")


async def test_an_update_sets_whichever_columns_it_is_given_and_writes_run_in_their_order(store):
    change, database = update(scenes).where(scenes.c.id == "a"), store._database

    await asyncio.gather(
        database.write([(change, {"activity": "paused"})]),
        database.write([(change, {"activity": "over", "card": "m1"})]),
        database.write([(change, {"activity": "resting"}), (change.values(erasures=7), {})]),
    )

    record = await store.record("a")
    assert (record.activity, record.card, record.erasures) == ("resting", "m1", 7)
    with pytest.raises(ValueError, match="no column or parameter colour"):
        database.write([(change, {"activity": "over", "colour": "red"})])


async def test_a_message_is_stored_once(store):
    await store.append("a", [event(2)], [SeenMessage("c", "m")])

    with pytest.raises(Conflict):
        await store.append("a", [event(3)], [SeenMessage("c", "m")])
    assert await store.seen("c", ["m", *map(str, range(1200))]) == {"m"}


async def test_the_messages_logged_since_a_time_are_listed_with_their_first_events(store):
    sources = {2: "old", 3: "m", 4: "m", 5: None}
    await store.append("a", [event(seq)._replace(at=seq * 10, source=id_) for seq, id_ in sources.items()])

    assert await store.sources("a", logged_since=25) == {"m": 3}
    assert await store.sources("a", logged_since=0) == {"old": 2, "m": 3}


async def test_a_wake_is_not_lost_to_a_late_settling(store):
    await asyncio.gather(store.append("a", [event(2)], wake=True), store.settle("a", 1, "resting", 2))
    assert await store.directory.scenes_to_revisit("discord", active_since=99) == ["a"]

    await store.settle("a", 2, "resting", 2)
    assert await store.directory.scenes_to_revisit("discord", active_since=99) == []
    assert await store.directory.scenes_to_revisit("discord", active_since=2) == ["a"]


async def test_a_process_that_thaws_cannot_settle_a_scene_that_has_moved_on(store):
    await store.append("a", [event(2)], wake=True)
    await store.settle("a", 2, "over", 2)

    await store.settle("a", 1, "resting", 3)

    record = await store.record("a")
    assert (record.settled, record.activity) == (2, "over")


async def test_a_channels_latest_scene_is_never_a_private_one(store):
    await store.create(scene("b", "t2", private=True, at=2), [event(1)])

    assert await store.directory.scene_at("discord", "guild", "channel", None) == "a"
    assert await store.directory.scene_at("discord", "guild", "channel", "t2") == "b"
    assert await store.directory.scene_at("discord", "other", "channel", "t2") is None


async def test_a_rejected_post_leaves_the_last_message_known(store):
    await store.posts.add("a", PostRecord(1, 0, "m1"))
    await store.posts.add("a", PostRecord(1, 1, None))

    stored = await store.load("a")

    assert (stored.last_post.part, stored.last_message) == (1, "m1")


async def test_text_stays_text_and_bytes_stay_bytes(store):
    awkward = "'); DROP TABLE events; -- %s %(scene)s :seq $1 \\' \\x00 日本語 🎲\n"
    item = Item(Label("persona", awkward, awkward, "1", 256), bytes(range(256)), None)

    await store.append("a", [event(2, awkward)], [SeenMessage(awkward, awkward)])
    await store.library.put("here", item, replacing=False)

    assert await store.events("a", after=1, decode=tuple) == [event(2, awkward)]
    assert await store.seen(awkward, [awkward]) == {awkward}
    assert await store.library.item("here", "persona", awkward) == item
    assert await store.library.labels("there") == []


async def test_a_scene_loads_from_its_snapshot_only_for_the_code_that_made_it(store):
    await store.append("a", [event(2), event(3)])
    for seq in (1, 2):
        await store.caches.save_snapshot("a", Snapshot(seq, "v1", "{}"))

    loads = [await store.load("a", version) for version in ("v1", "v2")]

    assert [[row.seq for row in stored.events] for stored in loads] == [[3], [1, 2, 3]]


async def test_an_erasure_rewrites_texts_and_drops_caches_in_one_write(store):
    await store.append("a", [event(2, "secret")._replace(author="ada")])
    await store.caches.save_snapshot("a", Snapshot(2, "v1", "secret"))
    kept, dropped = SegmentRecord(0, 1, b"kept"), SegmentRecord(1, 2, b"secret")
    for segment in (kept, dropped):
        await store.caches.save_segment("a", "v1", segment, erasures=0)
    assert await store.caches.segments("a", "v1") == (0, [kept, dropped])
    assert await store.erasures.scenes_with("discord", "guild", "ada") == [("a", "channel", "t1")]

    with pytest.raises(Conflict):
        await store.append("a", [event(2)], rewritten={2: Rewrite("lost")})
    await store.append("a", [event(3)], rewritten={2: Rewrite("", is_indexed=True)})
    await store.caches.save_segment("a", "v1", dropped, erasures=0)
    await store.erasures.scrub()

    stored = await store.load("a", "v1")
    assert (stored.snapshot, [row.text for row in stored.events]) == (None, [""] * 3)
    assert await store.caches.segments("a", "v1") == (1, [kept])


async def test_deleting_a_scene_takes_its_rows_and_refuses_more(store):
    await store.posts.add("a", PostRecord(1, 0, "m1"))

    await store.erasures.delete("a")

    assert (
        await store.load("a"),
        await store.posts.of_events("a", [1]),
        await store.directory.listing(),
    ) == (
        None,
        [],
        [],
    )
    with pytest.raises(Conflict):
        await store.append("a", [event(2)])


async def test_two_processes_never_take_more_than_an_allowance_between_them(store, rival):
    shared = Allowance(0, "bot", "", limit=25)
    own = [Allowance(0, "scene", name, limit=20) for name in "ab"]

    takings = (
        each.allowances.take(1, shared, mine)
        for _ in range(30)
        for each, mine in zip((store, rival), own, strict=True)
    )
    outcomes = await asyncio.gather(*takings, return_exceptions=True)

    first, *rest = await store.allowances.balances([shared, *own])
    assert (outcomes.count(None), first.used, sum(each.used for each in rest)) == (25, 25, 25)
    await rival.allowances.extend(shared, 1)
    await store.allowances.take(1, shared)
    await store.allowances.expire(before=1)
    assert await store.allowances.balances([shared]) == [(0, 25)]


async def test_spending_is_summed_by_scene(store):
    for dollars in (0.5, None):
        await store.spending.record(
            CallRecord(5, "here", "a", "turn", "m", 100, 60, 0, 20, False, dollars), []
        )

    assert await store.spending.spending(5, "here") == [("here", "a", 2, 200, 120, 40, 1)]
    assert await store.spending.spending(6) == []


async def test_a_name_is_claimed_by_one_process_at_a_time(store, rival):
    async with (
        store.locks.trying("x") as first,
        rival.locks.trying("x") as second,
        store.locks.trying("x") as again,
    ):
        assert (first, second, again) == (True, False, False)
    async with rival.locks.trying("x") as later:
        assert later


async def test_processes_that_start_together_make_one_schema(address):
    stores = await asyncio.gather(*(asyncio.to_thread(Store, address) for _ in range(4)))

    assert await stores[0]._database.rows(text("SELECT * FROM alembic_version")) == [(HEAD,)]
    for store in stores:
        await store.aclose()


def test_the_migrations_build_the_declared_schema(address):
    with closing(open_dialect(address)) as dialect, dialect.exclusively() as connection:
        _upgrade(connection)

        assert connection.scalar(text("SELECT version_num FROM alembic_version")) == HEAD
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


@pytest.mark.parametrize("address", ["sqlite"], indirect=True)
async def test_the_file_is_durable_and_private(store, tmp_path):
    def pragmas(connection):
        return [connection.scalar(text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous")]

    assert await store._database.read(pragmas) == ["wal", 2]
    assert {mode_of(file) for file in (tmp_path / "new/folder").iterdir()} == {PRIVATE_MODE}


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("My notes. " * 100)

    with pytest.raises(StorageError, match="not a database"):
        Store(f"sqlite:///{notes}")
    assert notes.read_text() == "My notes. " * 100


def test_a_database_from_a_later_version_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "later.db")) as later, later:
        later.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")

    with pytest.raises(StorageError, match="newer Greenroom"):
        Store(f"sqlite:///{tmp_path}/later.db")


async def test_the_check_fails_for_as_long_as_writes_do(store, monkeypatch):
    with monkeypatch.context() as full:
        full.setattr(store._database.driver, "commit", Mock(side_effect=DiskFull("Full.")))
        with pytest.raises(DiskFull):
            await store.append("a", [event(2)])
        with pytest.raises(DiskFull):
            await store.check()

    assert await store.check() is None


@pytest.mark.parametrize(
    ("address", "fix"),
    [
        ("postgresql://me:S3cret@Tail@127.0.0.1/db", "as %40"),
        pytest.param("sqlite:///~no-such-user/db", "start with ~/", marks=needs_user_lookup),
    ],
)
def test_a_mistyped_address_is_refused_without_being_quoted(address, fix):
    with pytest.raises(StorageError, match=fix) as refusal:
        Store(address)
    assert "Tail" not in str(refusal.value)


async def test_a_close_that_is_cancelled_still_commits_what_waits(address, rival):
    store = Store(address)
    writing = asyncio.create_task(store.create(scene("b"), [event(1)]))
    closing_ = asyncio.create_task(store.aclose())
    await asyncio.sleep(0)

    closing_.cancel()
    await asyncio.wait([writing, closing_])

    assert await rival.record("b")
