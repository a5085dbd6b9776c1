"""Finding scenes: by their place, and by whether they have work to do."""

from sqlalchemy import bindparam, select, union

from storage.database import Database
from storage.records import EventRecord, SceneRecord
from storage.tables import awake, events, scenes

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


class Directory:
    """The queries that find scenes."""

    def __init__(self, database: Database) -> None:
        self._database = database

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

    async def active_in(self, platform: str, community: str, channel: str, since: float) -> list[str]:
        """The scenes that the whole channel can read, and that are playing or have played since then."""
        query = _LATEST_IN_PUBLIC.limit(None).where(awake | (scenes.c.active_at >= since))
        rows = await self._database.rows(query, platform=platform, community=community, channel=channel)
        return [row.id for row in rows]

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
