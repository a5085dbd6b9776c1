"""Reading a transcript that somebody brings: ours, SillyTavern's, or a plain list."""

import json
import re
from collections.abc import Collection, Iterator
from typing import Any

from bot.transcripts import archive
from personas.carrying import Utterance, as_chat, imported
from personas.events import Event, Person
from personas.options import Upload
from personas.refusal import Refusal

MOST_ENTRIES = 50_000
_SPACE = re.compile(r"\s*")


def read_transcript(file: Upload, importer: Person, models: Collection[str]) -> list[Event]:
    """The log of a new scene."""
    text = file.decoded()
    try:
        values = list(_json_values(text))
        match values:
            case [{"format": archive.FORMAT} as document]:
                _limit(document.get("events"))
                log = archive.read(document)
            case [list(entries)]:
                log = as_chat(_utterances(entries), importer)
            case _:
                log = as_chat(_utterances(values), importer)
        return imported(log, importer, models)
    except Refusal as refusal:
        raise Refusal(f"I can't import {file.name}: {refusal}.") from None


def _json_values(text: str) -> Iterator[Any]:
    """One document, or one value after another."""
    decoder, position = json.JSONDecoder(strict=False), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise Refusal(
                f"it is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})"
            ) from None
        except (ValueError, RecursionError):
            raise Refusal("its JSON is nested too deeply, or has an absurd number") from None
        yield value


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
        if text.strip() and not _is_set(fields.get("is_system")):
            said.append(Utterance(name, text.strip(), _is_set(fields.get("is_user"))))
    if not said:
        raise Refusal("it has no messages")
    return said


def _is_set(flag: object) -> bool:
    return str(flag).lower() in ("true", "1")


def _limit(entries: object) -> None:
    if isinstance(entries, list) and len(entries) > MOST_ENTRIES:
        raise Refusal(f"it has more than {MOST_ENTRIES:,} entries")
