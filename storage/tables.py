"""The schema. A change here needs a migration."""

from sqlalchemy import (
    Boolean,
    CheckConstraint,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

metadata = MetaData()


def _scene_key() -> Column[str]:
    return Column("scene", Text, ForeignKey("scenes.id", ondelete="CASCADE"), primary_key=True)


scenes = Table(
    "scenes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("platform", Text, nullable=False),
    Column("community", Text, nullable=False),
    Column("channel", Text, nullable=False),
    # Null until the opening message has its thread.
    Column("thread", Text),
    Column("private", Boolean, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("active_at", Double, nullable=False),
    # Every message sent in the thread before this time has been seen.
    Column("read_at", Double, nullable=False),
    # A scene has work to do while woken > settled. Both are sequence numbers.
    Column("woken", Integer, nullable=False),
    Column("settled", Integer, nullable=False),
    # As of `settled`. Among several processes, "playing" also means that a runner has it or was cut short.
    Column("activity", Text, nullable=False),
    # The id of the status panel's message, if the mode has one.
    Column("card", Text),
    # It grows whenever words change, so that an index which was made from the old ones is not stored after that.
    Column("erasures", Integer, nullable=False),
    Column("started_by", Text),
    Index("scenes_by_place", "platform", "community", "channel", "thread"),
    Index("scenes_by_activity", "platform", "active_at"),
)
awake = scenes.c.woken > scenes.c.settled
Index("scenes_awake", scenes.c.platform, scenes.c.community, sqlite_where=awake, postgresql_where=awake)

events = Table(
    "events",
    metadata,
    _scene_key(),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("at", Double, nullable=False),
    Column("kind", Text, nullable=False),
    # The person who did it, and the platform's id of their message.
    Column("author", Text),
    Column("source", Text),
    Column("text", Text, nullable=False),
    # JSON: the mechanics and the audience.
    Column("data", Text, nullable=False),
    # The id of a message outside the scene's thread whose words it has, as in a fork.
    Column("copy_of", Text),
)
for _message in (events.c.source, events.c.copy_of):
    _is_set = _message.is_not(None)
    Index(f"events_by_{_message.name}", _message, sqlite_where=_is_set, postgresql_where=_is_set)

# The outbox's other half: which posts of which events have reached the thread.
posts = Table(
    "posts",
    metadata,
    _scene_key(),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("part", Integer, primary_key=True, autoincrement=False),
    # Null if the platform refused the post.
    Column("message", Text),
    sqlite_with_rowid=False,
)

# Incoming messages that have been dealt with, so that none counts twice.
seen_messages = Table(
    "receipts",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("message", Text, primary_key=True),
    sqlite_with_rowid=False,
)

# Two caches.
snapshots = Table(
    "snapshots",
    metadata,
    _scene_key(),
    Column("seq", Integer, nullable=False),
    Column("version", Text, nullable=False),
    Column("state", Text, nullable=False),
)

# The keyword index of the events after `since`, up to `upto`.
segments = Table(
    "segments",
    metadata,
    _scene_key(),
    Column("since", Integer, primary_key=True, autoincrement=False),
    Column("upto", Integer, nullable=False),
    Column("version", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
)

# The events that a persona remembers a person by in other scenes. Their words stay in `events`.
memories = Table(
    "memories",
    metadata,
    _scene_key(),
    Column("seq", Integer, primary_key=True, autoincrement=False),
    Column("persona", Text, primary_key=True),
    Column("community", Text, nullable=False),
    Column("person", Text, nullable=False),
    # The event whose time it has. Facts may be drawn long after their messages.
    Column("dated_by", Integer, nullable=False),
    Index("memories_by_person", "community", "person", "persona"),
    sqlite_with_rowid=False,
)

# What people have asked a persona to remember, with `/memory edit`.
own_memories = Table(
    "own_memories",
    metadata,
    Column("community", Text, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("persona", Text, primary_key=True),
    Column("at", Double, primary_key=True),
    Column("text", Text, nullable=False),
)

# A community's own personas and scenarios.
library_items = Table(
    "shelves",
    metadata,
    Column("community", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    # The name, in the form in which names are compared.
    Column("key", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("creator", Text, nullable=False),
    Column("size", Integer, nullable=False),
    # A card's JSON or a scenario's TOML, and the PNG or CHARX that a card came in.
    Column("content", LargeBinary, nullable=False),
    Column("container", LargeBinary),
)

community_settings = Table(
    "community_settings",
    metadata,
    Column("community", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("value", Text, nullable=False),
    # The moderator who set it.
    Column("person", Text, nullable=False),
)

# Every model call. No foreign key: money stays spent when its scene is gone.
calls = Table(
    "calls",
    metadata,
    Column("at", Double, nullable=False),
    Column("community", Text, nullable=False),
    Column("scene", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("model", Text, nullable=False),
    # Includes the two cache counts.
    Column("input_tokens", Integer, nullable=False),
    Column("cache_read_tokens", Integer, nullable=False),
    Column("cache_write_tokens", Integer, nullable=False),
    Column("output_tokens", Integer, nullable=False),
    Column("estimated", Boolean, nullable=False),
    # Null if the price is unknown.
    Column("dollars", Double),
    Index("calls_by_time", "at"),
)

# How much of something a scope's owner has used in the period that began at `period`.
allowances = Table(
    "allowances",
    metadata,
    Column("period", Double, primary_key=True),
    Column("scope", Text, primary_key=True),
    Column("owner", Text, primary_key=True),
    Column("used", Double, nullable=False),
    Column("extension", Double, nullable=False),
    # The limit that the latest change had to keep within, if it had one.
    Column("cap", Double),
    CheckConstraint("used <= cap + extension", "within_cap"),
    sqlite_with_rowid=False,
)

# What these people wrote before `at` is never read from a thread again.
forgotten = Table(
    "forgotten",
    metadata,
    Column("community", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("at", Double, nullable=False),
    Index("forgotten_by_community", "community"),
)

# One row for each write that erased words, until they are gone from the database's files too.
scrubs_due = Table("scrubs_due", metadata, Column("id", Text, primary_key=True))
