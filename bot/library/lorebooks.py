"""Reading a lorebook: a card's own, or SillyTavern's World Info."""

import re
from typing import get_args

from bot.library.json_and_toml import Fields, as_fields, as_flag, as_number, as_text, validated
from bot.library.macros import Macros
from personas.cast.lorebook import (
    DEFAULT_DEPTH,
    LONGEST_KEY,
    MOST_ENTRIES,
    MOST_KEYS,
    Entry,
    Logic,
    Lorebook,
    compiled,
    is_pattern,
)
from personas.refusal import Refusal

_RENAMED = {"key": "keys", "keysecondary": "secondary_keys", "order": "insertion_order", "uid": "id"}
_IN_THE_SPEC = ("content", "comment", "constant", "selective", "name", "priority", *_RENAMED.values())
_UNUSED = ("sticky", "cooldown", "delay", "group", "vectorized", "scan_depth", "scanDepth")
_LOGICS: dict[float | None, Logic] = dict(enumerate(get_args(Logic)))
_DECORATOR = re.compile(r"^@@.*\n?", re.MULTILINE)
_SPECIAL = re.compile(r"[\\^$|*+?\[]")
_LONGEST_BOOK = 4_000_000


def book_in(document: Fields) -> Fields | None:
    """The lorebook that a file holds instead of a card."""
    book = as_fields(document.get("data")) if document.get("spec") == "lorebook_v3" else document
    return book if isinstance(book.get("entries"), dict | list) else None


def entries_of(book: Fields) -> list[Fields]:
    """In the shape that a card keeps them."""
    entries = book.get("entries")
    by_id = sorted(as_fields(entries).items(), key=lambda pair: (len(pair[0]), pair[0]))
    listed = [entry for _, entry in by_id] or entries
    if not isinstance(listed, list):
        return []
    if len(listed) > MOST_ENTRIES:
        raise Refusal(f"its lorebook has more than {MOST_ENTRIES:,} entries")
    return [_as_in_a_card(entry) if "key" in entry else entry for entry in listed if isinstance(entry, dict)]


def read_lorebook(book: Fields, macros: Macros, ignored: set[str]) -> Lorebook | None:
    """Adds to `ignored` the names of the settings that will have no effect."""
    enabled = [entry for entry in entries_of(book) if as_flag(entry.get("enabled"), True)]
    if sum(len(as_text(entry.get("content"))) for entry in enabled) > _LONGEST_BOOK:
        raise Refusal(f"its lorebook has more than {_LONGEST_BOOK:,} characters")
    if (
        sum(len(_listed(entry.get(name))) for entry in enabled for name in ("keys", "secondary_keys"))
        > MOST_KEYS
    ):
        raise Refusal(f"its lorebook has more than {MOST_KEYS:,} keys")
    if not (entries := [read for entry in enabled if (read := _entry(entry, macros, ignored)).content]):
        return None
    if as_flag(book.get("recursive_scanning")):
        ignored.add("recursive_scanning")
    depth, budget = (max(int(as_number(book.get(key)) or 0), 0) for key in ("scan_depth", "token_budget"))
    lorebook = validated(
        Lorebook, {"entries": entries, "depth": depth or DEFAULT_DEPTH, "budget": budget or None}
    )
    keys = (key for entry in entries for key in (*entry.keys, *entry.secondary_keys))
    if any(is_pattern(key) and not compiled(key) for key in keys):
        ignored.add("patterns that are invalid, huge or look around")
    return lorebook


def _as_in_a_card(entry: Fields) -> Fields:
    renamed = {_RENAMED.get(key, key): value for key, value in entry.items()}
    return {
        **{key: value for key, value in renamed.items() if key in _IN_THE_SPEC},
        "enabled": not as_flag(entry.get("disable")) and as_flag(entry.get("enabled"), True),
        "case_sensitive": as_flag(entry.get("caseSensitive", entry.get("case_sensitive"))),
        "extensions": {
            **as_fields(entry.get("extensions")),
            **{key: value for key, value in renamed.items() if key not in (*_IN_THE_SPEC, "extensions")},
        },
    }


def _entry(fields: Fields, macros: Macros, ignored: set[str]) -> Entry:
    extra, content = as_fields(fields.get("extensions")), as_text(fields.get("content"))
    ignored.update(name for name in _UNUSED if extra.get(name) not in (None, False, "", "0"))
    if as_flag(extra.get("useProbability"), True) and as_number(extra.get("probability")) not in (None, 100):
        ignored.add("probability")
    if as_number(extra.get("position")) not in (None, 0, 1):
        ignored.add("position")
    if _DECORATOR.search(content):
        ignored.add("@@ decorators")
    order = 100 if (given := as_number(fields.get("insertion_order"))) is None else int(given)
    case_sensitive = as_flag(fields.get("case_sensitive")) or as_flag(extra.get("case_sensitive"))

    def keys(name: str) -> tuple[str, ...]:
        words = [macros.expand(key[: 2 * LONGEST_KEY]) for key in _listed(fields.get(name)) if key]
        if as_flag(fields.get("use_regex")):
            # SillyTavern sets this on every entry, plain words included.
            flags = "" if case_sensitive else "i"
            words = [
                f"/{word}/{flags}" if _SPECIAL.search(word) and not is_pattern(word) else word
                for word in words
            ]
        if any(len(word) > LONGEST_KEY for word in words):
            ignored.add(f"keys of over {LONGEST_KEY} characters")
        return tuple(word for word in words if len(word) <= LONGEST_KEY)

    return Entry(
        content=macros.expand(_DECORATOR.sub("", content)),
        keys=keys("keys"),
        secondary_keys=keys("secondary_keys") if as_flag(fields.get("selective"), True) else (),
        logic=_LOGICS.get(as_number(extra.get("selectiveLogic")), "any"),
        constant=as_flag(fields.get("constant")),
        case_sensitive=case_sensitive,
        order=order,
        priority=order if (priority := as_number(fields.get("priority"))) is None else int(priority),
    )


def _listed(keys: object) -> list[str]:
    if isinstance(keys, list):
        return list(map(as_text, keys[: MOST_KEYS + 1]))
    text = as_text(keys)
    return [text] if is_pattern(text) else [key.strip() for key in text.split(",", MOST_KEYS) if key]
