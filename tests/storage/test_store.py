import asyncio
import shutil
import sqlite3
import stat
from contextlib import aclosing, closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from storage.errors import Conflict, StorageError
from storage.migrations import HEAD
from storage.records import EventRecord, PostRecord, Receipt, SceneRecord
from storage.store import Store
from storage.tables import metadata
from tests.released.keep import HERE


def event(seq, words=""):
    return EventRecord(seq, float(seq), "said", None, None, words, "{}")


def scene(name, thread=None, *, private=False, at=1.0):
    return SceneRecord(name, "discord", "guild", "channel", thread, private, at, at, at)


@pytest.fixture
async def store(tmp_path):
    store = Store(f"sqlite:///{tmp_path}/new/folder/log.db")
    await store.create(scene("a", "t1"), [event(1)])
    yield store
    await store.aclose()


async def test_of_two_writers_at_one_sequence_number_one_wins_whole(store):
    outcomes = await asyncio.gather(
        store.append("a", [event(2, "first")]),
        store.append("a", [event(2, "second"), event(3, "second")], [Receipt("c", "m")]),
        store.create(scene("b"), [event(1)]),
        return_exceptions=True,
    )

    assert [type(outcome) for outcome in outcomes] == [type(None), Conflict, type(None)]
    assert await store.events("a", after=1, decode=lambda row: row.text) == ["first"]
    assert await store.seen("c", ["m"]) == set()
    assert await store.load("b")


async def test_a_message_is_stored_once(store):
    await store.append("a", [event(2)], [Receipt("c", "m")])

    with pytest.raises(Conflict):
        await store.append("a", [event(3)], [Receipt("c", "m")])
    assert await store.seen("c", ["m", *map(str, range(1200))]) == {"m"}


async def test_a_wake_is_not_lost_to_a_late_settling(store):
    await asyncio.gather(store.append("a", [event(2)], wake=True), store.settle("a", 1, "resting", 2))
    assert await store.scenes_to_revisit("discord", active_since=99) == ["a"]

    await store.settle("a", 2, "resting", 2)
    assert await store.scenes_to_revisit("discord", active_since=99) == []
    assert await store.scenes_to_revisit("discord", active_since=2) == ["a"]


async def test_a_channels_latest_scene_is_never_a_private_one(store):
    await store.create(scene("b", "t2", private=True, at=2), [event(1)])

    assert await store.scene_at("discord", "guild", "channel", None) == "a"
    assert await store.scene_at("discord", "guild", "channel", "t2") == "b"
    assert await store.scene_at("discord", "other", "channel", "t2") is None


async def test_a_rejected_post_leaves_the_last_message_known(store):
    await store.add_post("a", PostRecord(1, 0, "m1"))
    await store.add_post("a", PostRecord(1, 1, None))

    stored = await store.load("a")

    assert (stored.last_post.part, stored.last_message) == (1, "m1")


async def test_the_migrations_build_the_declared_schema(tmp_path):
    def check(connection):
        version = connection.scalar(text("SELECT version_num FROM alembic_version"))
        return version, compare_metadata(MigrationContext.configure(connection), metadata)

    shutil.copy(HERE / "0001.db", tmp_path)
    async with aclosing(Store(f"sqlite:///{tmp_path}/0001.db")) as store:
        assert await store._database.read(check) == (HEAD, [])


async def test_the_file_is_durable_and_private(store, tmp_path):
    def pragmas(connection):
        return [connection.scalar(text(f"PRAGMA {name}")) for name in ("journal_mode", "synchronous")]

    assert await store._database.read(pragmas) == ["wal", 2]
    assert {stat.S_IMODE(file.stat().st_mode) for file in (tmp_path / "new/folder").iterdir()} == {0o600}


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
