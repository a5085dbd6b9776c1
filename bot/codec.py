"""Events to rows and back."""

from pydantic_core import from_json

from personas.events import KINDS, Event
from storage.records import EventRecord

_IN_COLUMNS = {"seq", "at", "text"}


def to_record(event: Event, source: str | None = None) -> EventRecord:
    # Defaults are written too, so that changing one never alters an old scene.
    data = event.model_dump_json(exclude=_IN_COLUMNS)
    return EventRecord(event.seq, event.at, event.kind, event.author, source, event.text, data)


def from_record(record: EventRecord) -> Event:
    fields = {**from_json(record.data), "seq": record.seq, "at": record.at, "text": record.text}
    return KINDS[record.kind].model_validate(fields)
