"""Scenes, their events, and the side tables for posts, receipts, caches, libraries and model calls."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "scenes",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("platform", sa.Text, nullable=False),
        sa.Column("community", sa.Text, nullable=False),
        sa.Column("channel", sa.Text, nullable=False),
        sa.Column("thread", sa.Text),
        sa.Column("card", sa.Text),
        sa.Column("indexed", sa.Integer, nullable=False),
        sa.Column("private", sa.Boolean, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("active_at", sa.Double, nullable=False),
        sa.Column("read_at", sa.Double, nullable=False),
        sa.Column("woken", sa.Integer, nullable=False),
        sa.Column("settled", sa.Integer, nullable=False),
        sa.Column("activity", sa.Text, nullable=False),
    )
    op.create_index("scenes_by_place", "scenes", ["platform", "community", "channel", "thread"])
    op.create_index("scenes_by_activity", "scenes", ["platform", "active_at"])
    awake = sa.text("woken > settled")
    op.create_index("scenes_awake", "scenes", ["platform"], sqlite_where=awake, postgresql_where=awake)
    op.create_table(
        "events",
        sa.Column("scene", sa.Text, sa.ForeignKey("scenes.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("author", sa.Text),
        sa.Column("source", sa.Text),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("data", sa.Text, nullable=False),
    )
    op.create_table(
        "posts",
        sa.Column("scene", sa.Text, sa.ForeignKey("scenes.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("part", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("message", sa.Text),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "receipts",
        sa.Column("channel", sa.Text, primary_key=True),
        sa.Column("message", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "snapshots",
        sa.Column("scene", sa.Text, sa.ForeignKey("scenes.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("seq", sa.Integer, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
    )
    op.create_table(
        "postings",
        sa.Column("scene", sa.Text, sa.ForeignKey("scenes.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("word", sa.Text, primary_key=True),
        sa.Column("seqs", sa.Text, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "shelves",
        sa.Column("community", sa.Text, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("creator", sa.Text, nullable=False),
        sa.Column("size", sa.Integer, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
        sa.Column("container", sa.LargeBinary),
    )
    op.create_table(
        "calls",
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("community", sa.Text, nullable=False),
        sa.Column("scene", sa.Text, nullable=False),
        sa.Column("purpose", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("input_tokens", sa.Integer, nullable=False),
        sa.Column("cache_read_tokens", sa.Integer, nullable=False),
        sa.Column("cache_write_tokens", sa.Integer, nullable=False),
        sa.Column("output_tokens", sa.Integer, nullable=False),
        sa.Column("estimated", sa.Boolean, nullable=False),
        sa.Column("dollars", sa.Double),
    )
    op.create_index("calls_by_time", "calls", ["at"])
    op.create_table(
        "extensions",
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("scene", sa.Text, nullable=False),
        sa.Column("dollars", sa.Double, nullable=False),
    )
