"""The keyword index is kept in segments, and personas remember people. The old index was a cache, and is dropped."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def _scene_key() -> sa.Column[str]:
    return sa.Column("scene", sa.Text, sa.ForeignKey("scenes.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.drop_table("postings")
    op.execute('ALTER TABLE scenes RENAME COLUMN "indexed" TO erasures')
    op.create_table(
        "segments",
        _scene_key(),
        sa.Column("since", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("upto", sa.Integer, nullable=False),
        sa.Column("version", sa.Text, nullable=False),
        sa.Column("content", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "memories",
        _scene_key(),
        sa.Column("seq", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("persona", sa.Text, primary_key=True),
        sa.Column("community", sa.Text, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("dated_by", sa.Integer, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("memories_by_person", "memories", ["community", "person", "persona"])
    op.create_table(
        "own_memories",
        sa.Column("community", sa.Text, primary_key=True),
        sa.Column("person", sa.Text, primary_key=True),
        sa.Column("persona", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, primary_key=True),
        sa.Column("text", sa.Text, nullable=False),
    )
