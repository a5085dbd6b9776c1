"""Forks know which messages they have copied, and the old words of edited and deleted messages are overwritten."""

import json
import re
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

# A fork's events keep their numbers and times.
_FIND_ORIGINALS = """
UPDATE events SET copy_of = (
    SELECT min(original.source) FROM scenes mine JOIN scenes other USING (platform, community, channel)
    JOIN events original ON original.scene = other.id AND original.seq = events.seq
    WHERE mine.id = events.scene AND original.at = events.at AND original.author = events.author
) WHERE source IS NULL AND kind IN ('said', 'briefed', 'reposted')
    AND scene IN (SELECT scene FROM events WHERE kind = 'carried')
"""
_AMENDMENTS = """
SELECT platform, community, channel, scene, at, text, data FROM events JOIN scenes ON scenes.id = events.scene
WHERE kind = 'amended' ORDER BY at, seq
"""
_MESSAGE = "SELECT coalesce(source, copy_of) FROM events WHERE scene = :scene AND seq = :target"
_HOLDERS = """
SELECT scene, seq, kind, text FROM events JOIN scenes ON scenes.id = events.scene
WHERE (source = :message OR copy_of = :message OR (scene = :scene AND seq = :target)) AND kind IN ('said', 'briefed')
    AND platform = :platform AND community = :community AND channel = :channel
"""
_AFFECTED = """
SELECT seq, at, kind, text, data FROM events
WHERE scene = :scene AND kind IN ('opened', 'amended', 'digested', 'reported', 'filed', 'world_built')
"""
_EMPTY_WORLD = """UPDATE events SET text = '', data = '{"gallery": []}' WHERE scene = :scene AND seq = :seq"""


def upgrade() -> None:
    op.add_column("events", sa.Column("copy_of", sa.Text))
    op.execute(_FIND_ORIGINALS)
    for column in ("source", "copy_of"):
        is_set = sa.text(f"{column} IS NOT NULL")
        op.create_index(
            f"events_by_{column}", "events", [column], sqlite_where=is_set, postgresql_where=is_set
        )
    op.create_table("scrubs_due", sa.Column("id", sa.Text, primary_key=True))

    latest = {}
    for amended in _run(_AMENDMENTS).mappings().all():
        key = {"scene": amended["scene"], "target": json.loads(amended["data"])["target"]}
        message = _run(_MESSAGE, **key).scalar()
        for held in _run(_HOLDERS, **{**amended, **key, "message": message}).all():
            known_since = amended["at"] if held.scene == amended["scene"] else None
            latest[held.scene, held.seq] = held.kind, held.text, amended["text"], known_since
    for (scene, seq), (kind, old, new, known_since) in latest.items():
        # Words that were forgotten since stay so.
        _overwrite(scene, seq, kind, old, old and new, known_since)
    if latest:
        _run("INSERT INTO scrubs_due (id) VALUES ('0003')")


def _overwrite(scene: str, target: int, kind: str, old: str, new: str, known_since: float | None) -> None:
    """A scene that knew of the change made its later digests and reports from the new words."""
    set_text = "UPDATE events SET text = :text WHERE scene = :scene AND seq = :seq"
    _run(set_text, scene=scene, seq=target, text=new)
    for event in _run(_AFFECTED, scene=scene).all():
        data = json.loads(event.data)
        if event.kind == "opened":
            # Only a brief's first message can have been borrowed as the premise.
            if (target, kind) == (2, "briefed") and old and old.startswith(event.text.removesuffix("…")):
                _run(set_text, scene=scene, seq=event.seq, text=new[:300] or "(deleted)")
        elif event.kind == "amended":
            if data["target"] == target:
                _run(set_text, scene=scene, seq=event.seq, text=new)
        elif data.get("upto", event.seq) >= target and (known_since is None or event.at < known_since):
            if event.kind != "world_built":
                _run(set_text, scene=scene, seq=event.seq, text="")
            elif (_words(old) - _words(new)) & _words(f"{event.text} {_characters(data)}"):
                _run(_EMPTY_WORLD, scene=scene, seq=event.seq)
    for table in ("snapshots", "postings"):
        _run(f"DELETE FROM {table} WHERE scene = :scene", scene=scene)
    _run("UPDATE scenes SET indexed = 0 WHERE id = :scene", scene=scene)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{5,}|\d+", text.lower()))


def _characters(world: dict[str, Any]) -> str:
    return " ".join(f"{each['name']} {each['description']}" for each in world.get("gallery", ()))


def _run(sql: str, **parameters: object) -> sa.CursorResult[*tuple[Any, ...]]:
    return op.get_bind().execute(sa.text(sql), parameters)
