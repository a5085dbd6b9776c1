"""Events to rows and back."""

from collections.abc import Iterable

from pydantic_core import from_json

from personas.log.events import KINDS, Event
from personas.memory.segment import is_indexed
from storage.records import EventRecord, Rewrite

_IN_COLUMNS = {"seq", "at", "text"}


def to_record(event: Event, source: str | None = None, copy_of: str | None = None) -> EventRecord:
    # Defaults are written too, so that changing one never alters an old scene.
    data = event.model_dump_json(exclude=_IN_COLUMNS)
    return EventRecord(event.seq, event.at, event.kind, event.author, source, event.text, data, copy_of)


def from_record(record: EventRecord) -> Event:
    fields = {**from_json(record.data), "seq": record.seq, "at": record.at, "text": record.text}
    return KINDS[record.kind].model_validate(fields)


def rewrites(log: Iterable[Event], changed: Iterable[Event]) -> dict[int, Rewrite]:
    """An event's mechanics are written again only if they have changed."""
    before = {event.seq: event for event in log}

    def rewrite(event: Event) -> Rewrite:
        only_words = before[event.seq].model_copy(update={"text": event.text}) == event
        data = None if only_words else to_record(event).data
        return Rewrite(event.text, data, is_indexed(before[event.seq]) or is_indexed(event))

    return {event.seq: rewrite(event) for event in changed}
