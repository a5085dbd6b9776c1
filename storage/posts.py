"""Which posts of which events have reached their threads, and as which messages."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam, func, insert, or_, select, update

from storage.database import Database, Statement
from storage.records import PostRecord
from storage.tables import events, posts, scenes

_ADD_POST = insert(posts)
_UPDATE_SCENE = update(scenes).where(scenes.c.id == bindparam("scene"))

NEWEST_FIRST = (
    select(posts.c.seq, posts.c.part, posts.c.message)
    .where(posts.c.scene == bindparam("scene"))
    .order_by(posts.c.seq.desc(), posts.c.part.desc())
)

# The last event before a time. Sought from the end, so that a long log isn't read.
SEQ_BEFORE = func.coalesce(
    select(events.c.seq)
    .where(events.c.scene == bindparam("scene"), events.c.at < bindparam("since"))
    .order_by(events.c.seq.desc())
    .limit(1)
    .correlate(None)
    .scalar_subquery(),
    0,
)


class Posts:
    """The table of delivered posts."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def add(self, scene: str, post: PostRecord, *, opens: bool = False, is_panel: bool = False) -> None:
        """Note that a post was delivered, and whether it opened the thread or is the status panel."""
        write: list[tuple[Statement, dict[str, Any]]] = [(_ADD_POST, {"scene": scene, **post._asdict()})]
        if opens:
            write.append((_UPDATE_SCENE, {"scene": scene, "thread": post.message}))
        if is_panel:
            write.append((_UPDATE_SCENE, {"scene": scene, "card": post.message}))
        await self._database.write(write)

    async def of_events(self, scene: str, seqs: Sequence[int]) -> list[str | None]:
        """Their messages, oldest first. None for a post whose id the platform never gave."""
        query = (
            select(posts.c.message)
            .where(posts.c.scene == scene, posts.c.seq.in_(bindparam("some", expanding=True)))
            .order_by(posts.c.seq, posts.c.part)
        )
        return [message for (message,) in await self._database.among(query, seqs)]

    async def message_of(self, scene: str, seq: int, part: int) -> str | None:
        rows = await self._database.rows(
            NEWEST_FIRST.where(posts.c.seq == seq, posts.c.part == part), scene=scene
        )
        return rows[0].message if rows else None

    async def since(self, scene: str, seq: int) -> set[str]:
        return {
            row.message
            for row in await self._database.rows(NEWEST_FIRST.where(posts.c.seq >= seq), scene=scene)
        }

    async def messages(self, scene: str, seqs: Sequence[int]) -> dict[int, str]:
        """The id of the message that each of these events came from, or was first posted as."""
        heard = select(events.c.seq, events.c.source).where(events.c.scene == scene, events.c.seq.in_(seqs))
        sent = select(posts.c.seq, posts.c.message).where(
            posts.c.scene == scene, posts.c.seq.in_(seqs), posts.c.part == 0
        )
        rows = [*await self._database.rows(heard), *await self._database.rows(sent)]
        return {seq: message for seq, message in rows if message}

    async def event_of(self, scene: str, message: str) -> int | None:
        """The first event that a message became, or the one that it was posted for."""
        heard = (
            select(events.c.seq)
            .where(events.c.scene == scene, events.c.source == message)
            .order_by(events.c.seq)
        )
        rows = await self._database.rows(heard.limit(1))
        return rows[0].seq if rows else min(await self.events_posted_as(scene, [message]), default=None)

    async def events_posted_as(self, scene: str, messages: Sequence[str]) -> set[int]:
        query = select(posts.c.seq).where(
            posts.c.scene == scene, posts.c.message.in_(bindparam("some", expanding=True))
        )
        return {seq for (seq,) in await self._database.among(query, messages)}

    async def of_turns(self, scene: str, logged_since: float) -> list[str]:
        """The messages of the personas' turns that were logged since a time."""
        query = select(posts.c.message).where(
            posts.c.scene == scene,
            posts.c.message.is_not(None),
            events.c.scene == scene,
            events.c.seq == posts.c.seq,
            events.c.seq > SEQ_BEFORE,
            events.c.kind.in_(("spoke", "reworded", "posted_again")),
            or_(events.c.text != "", events.c.kind == "posted_again"),
        )
        return [message for (message,) in await self._database.rows(query, scene=scene, since=logged_since)]
