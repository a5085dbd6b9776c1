"""Communities have settings, and a command's message is its source only if it is known to be in the scene's thread."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

# Earlier versions didn't record where a command was typed. Reading a thread back takes a missing source as deleted.
_COMMANDS_ARE_COPIES = """
UPDATE events SET copy_of = source, source = NULL
WHERE source IS NOT NULL AND kind NOT IN ('said', 'briefed', 'remarked', 'reposted', 'reminded')
"""


def upgrade() -> None:
    op.create_table(
        "community_settings",
        sa.Column("community", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("person", sa.Text, nullable=False),
    )
    op.execute(_COMMANDS_ARE_COPIES)
