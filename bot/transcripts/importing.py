"""Reading a transcript that somebody brings: ours, SillyTavern's, or a plain list."""

from collections.abc import Callable, Collection
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from bot.library.json_and_toml import as_flag, json_values, text_of
from bot.transcripts import json_archive
from personas.log.events import LONGEST_MESSAGE, Event, Person
from personas.refusal import Refusal
from personas.rewrites.importing import Utterance, as_chat, imported
from personas.scene.options import Upload
from personas.text import with_plain_lines

MOST_ENTRIES = 50_000
_TIME_FORMS: tuple[Callable[[str], datetime], ...] = (
    lambda text: datetime.fromtimestamp(int(text) / 1000, UTC),
    datetime.fromisoformat,
    lambda text: datetime.strptime(f"{text}Z", "%B %d, %Y %I:%M%p%z"),
    lambda text: datetime.strptime(f"{text.partition('@')[0].strip()}Z", "%Y-%m-%d%z"),
)


def read_transcript(file: Upload, importer: Person, models: Collection[str]) -> list[Event]:
    """The log of a new scene."""
    try:
        if file.name.lower().endswith((".md", ".html")):
            raise Refusal("it is a page to read. `/scene export json` makes a file that can be imported")
        values = list(json_values(text_of(file.content)))
        match values:
            case [{"format": json_archive.FORMAT} as document]:
                _limit(document.get("events"))
                log = json_archive.read(document)
            case [list(entries)]:
                log = as_chat(_utterances(entries), importer)
            case _:
                log = as_chat(_utterances(values), importer)
        return imported(log, importer, models)
    except Refusal as refusal:
        raise Refusal(f"I can't import {file.name}: {refusal}.") from None


def _utterances(entries: list[Any]) -> list[Utterance]:
    _limit(entries)
    said = []
    for number, entry in enumerate(entries, 1):
        fields = (
            {key.strip().lower(): value for key, value in entry.items()} if isinstance(entry, dict) else {}
        )
        name, text = fields.get("name"), fields.get("mes", fields.get("text"))
        if number == 1 and text is None and fields.keys() & {"user_name", "chat_metadata"}:
            continue
        if not (isinstance(name, str) and isinstance(text, str)):
            raise Refusal(f'entry {number} needs a "name" and a "text", both strings')
        if len(text) > LONGEST_MESSAGE:
            raise Refusal(f"entry {number} has {len(text):,} characters, and the most is {LONGEST_MESSAGE:,}")
        if (text := with_plain_lines(text)) and not as_flag(fields.get("is_system")):
            said.append(Utterance(name, text, as_flag(fields.get("is_user")), _time(fields.get("send_date"))))
    if not said:
        raise Refusal("it has no messages")
    return said


def _time(written: object) -> float:
    """In one of the forms that SillyTavern has used, or else 0. A time with no zone is taken as UTC."""
    text = str(written)[:40].strip()
    for read in _TIME_FORMS:
        with suppress(ValueError, OverflowError, OSError):
            seconds = (time := read(text)).replace(tzinfo=time.tzinfo or UTC).timestamp()
            return seconds if 0 < seconds < 2**35 else 0
    return 0


def _limit(entries: object) -> None:
    if isinstance(entries, list) and len(entries) > MOST_ENTRIES:
        raise Refusal(f"it has more than {MOST_ENTRIES:,} entries")
