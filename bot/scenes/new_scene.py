"""A scene that is about to be stored."""

import secrets
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from bot.chat.platform import Place
from bot.scenes.codec import to_record
from bot.tasks import off_the_loop
from personas.log.events import Event
from storage.records import EventRecord, SceneRecord

# Nothing that is easily misread when an id is typed.
_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"
# What the database takes for an event besides its text and data.
_ROW_BYTES = 80


def new_scene_id() -> str:
    return "".join(secrets.choice(_ID_LETTERS) for _ in range(10))


@dataclass(frozen=True)
class Origins:
    """The messages that a new scene was made from, by their ids."""

    # All that were read, so that none is taken in again.
    read: Sequence[str] = ()
    # By event: the message in the scene's own thread that it is; or the message elsewhere that it is a copy of.
    sources: Mapping[int, str] = field(default_factory=dict)
    copies: Mapping[int, str] = field(default_factory=dict)


@dataclass
class FirstEvents:
    """A new scene's events while they are gathered, with the messages that they come from, as in `Origins`."""

    events: list[Event]
    sources: dict[int, str]
    copies: dict[int, str] = field(default_factory=dict)

    def add(self, event: Event, message: str | None = None, *, is_in_thread: bool = False) -> None:
        self.events.append(event)
        if message:
            (self.sources if is_in_thread else self.copies)[len(self.events)] = message


@dataclass(frozen=True)
class NewScene:
    """A scene's record and first events, encoded for the database."""

    place: Place
    record: SceneRecord
    log: list[Event]
    rows: list[EventRecord]
    read: Sequence[str]
    # In bytes.
    size: int

    @classmethod
    async def of(
        cls, scene_id: str, place: Place, events: Sequence[Event], origins: Origins, started_by: str
    ) -> "NewScene":
        now = time.time()
        where = place.platform, place.community, place.channel, place.thread, place.private
        record = SceneRecord(scene_id, *where, now, now, now, started_by=started_by)

        def encoded() -> "NewScene":
            # Events from another thread keep their numbers and times.
            log = [
                event.model_copy(update={"seq": event.seq or seq, "at": min(event.at or now, now)})
                for seq, event in enumerate(events, 1)
            ]
            rows = [
                to_record(each, origins.sources.get(each.seq), origins.copies.get(each.seq)) for each in log
            ]
            size = sum(len(row.text.encode()) + len(row.data.encode()) + _ROW_BYTES for row in rows)
            return cls(place, record, log, rows, origins.read, size)

        return await off_the_loop(encoded, len(events))
