"""The limits that live input meets, for a log that comes from a file."""

import re
from collections.abc import Iterator, Sequence

from personas.actions.notes import MOST_NOTES
from personas.cast.persona import Persona
from personas.documents.document import MOST_CHARACTERS, MOST_DOCUMENTS
from personas.llm.settings import checked
from personas.log import events as ev
from personas.log.events import Event
from personas.refusal import Refusal
from personas.scene.state import Scene

# Far past any real scene, and far below what the database can count to.
_LAST_SEQ = 100_000_000
# For all but an event's text and its personas, which have limits of their own.
_LONGEST_FIELD, _MOST_ITEMS = 1000, 200
_MOST_ROUNDS = 2000
_BASE64 = re.compile("[A-Za-z0-9+/]*+={0,2}")


def check_events(log: Sequence[Event]) -> None:
    if log[-1].seq > _LAST_SEQ:
        raise Refusal(f"its events are numbered past {_LAST_SEQ:,}")
    earlier: set[int] = set()
    for event in log:
        if problem := next(_problems(event, earlier), None):
            raise Refusal(f"its event {event.seq} ({event.kind}) {problem}")
        earlier.add(event.seq)


def check_scene(scene: Scene) -> None:
    counts = {
        "notes": (len(scene.story.notes), MOST_NOTES),
        "documents": (len(scene.story.documents), MOST_DOCUMENTS),
        "characters in its documents": (
            sum(len(each.text) for each in scene.story.documents),
            MOST_CHARACTERS,
        ),
        "seats": (len(scene.seats), _MOST_ITEMS),
        "rounds left": (scene.rounds.left or 0, _MOST_ROUNDS),
    }
    for name, (count, most) in counts.items():
        if count > most:
            raise Refusal(f"it has {count:,} {name}, and the most is {most:,}")


def _problems(event: Event, earlier: set[int]) -> Iterator[str]:
    if len(event.text) > event.longest:
        yield f"has {len(event.text):,} characters, and the most is {event.longest:,}"
    if isinstance(event, ev.Opened) and earlier:
        yield "opens the scene a second time"
    if isinstance(event, ev.Revised) and event.target not in earlier:
        yield "changes an event that isn't there"
    if isinstance(event, ev.OfStretch) and not 0 <= event.since < event.upto < event.seq:
        yield "covers no stretch of the story before it"
    if isinstance(event, ev.PictureAttached) and not _is_base64(event.content):
        yield "has a picture that is not in base64"
    if isinstance(event, ev.Configured) and event.text:
        checked(event.setting, event.text)
    # A retraction's list is emptied on the way in.
    fields = ((name, value) for name, value in event if name not in ("text", "seqs"))
    yield from (f'has too much in "{name}"' for name, value in fields if _is_too_large(value))


def _is_base64(text: str) -> bool:
    return len(text) % 4 == 0 and _BASE64.fullmatch(text) is not None


def _is_too_large(value: object) -> bool:
    match value:
        case Persona():
            return False
        case str():
            return len(value) > _LONGEST_FIELD
        case ev.Frozen():
            return any(_is_too_large(field) for _, field in value)
        case dict():
            return _is_too_large(list(value)) or _is_too_large(list(value.values()))
        case tuple() | list():
            return len(value) > _MOST_ITEMS or any(map(_is_too_large, value))
    return False
