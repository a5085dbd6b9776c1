"""Allowances that processes share, people who are forgotten, and who started each scene."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_DAY = 24 * 3600
_SPENT = "coalesce(dollars, (input_tokens + output_tokens) * 2e-6)"
_CARRY_OVER = f"""
INSERT INTO allowances (period, scope, owner, used, extension)
SELECT :today, scope, owner, sum(used), sum(extension) FROM (
    SELECT at, 'scene' AS scope, scene AS owner, {_SPENT} AS used, 0.0 AS extension FROM calls
    UNION ALL SELECT at, 'community', community, {_SPENT}, 0.0 FROM calls
    UNION ALL SELECT at, 'bot', '', {_SPENT}, 0.0 FROM calls
    UNION ALL SELECT at, 'scene', scene, 0.0, dollars FROM extensions
) AS entries WHERE at >= :today GROUP BY scope, owner
"""


def upgrade() -> None:
    op.create_table(
        "allowances",
        sa.Column("period", sa.Double, primary_key=True),
        sa.Column("scope", sa.Text, primary_key=True),
        sa.Column("owner", sa.Text, primary_key=True),
        sa.Column("used", sa.Double, nullable=False),
        sa.Column("extension", sa.Double, nullable=False),
        sa.Column("cap", sa.Double),
        sa.CheckConstraint("used <= cap + extension", "within_cap"),
        sqlite_with_rowid=False,
    )
    op.execute(sa.text(_CARRY_OVER).bindparams(today=time.time() // _DAY * _DAY))
    op.drop_table("extensions")

    op.create_table(
        "forgotten",
        sa.Column("community", sa.Text, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_index("forgotten_by_community", "forgotten", ["community"])

    op.add_column("scenes", sa.Column("started_by", sa.Text))
    op.execute(
        "UPDATE scenes SET started_by = (SELECT author FROM events WHERE scene = scenes.id AND seq = 1)"
    )
    op.drop_index("scenes_awake", "scenes")
    awake = sa.text("woken > settled")
    op.create_index(
        "scenes_awake", "scenes", ["platform", "community"], sqlite_where=awake, postgresql_where=awake
    )
