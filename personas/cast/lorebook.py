"""Lorebooks: entries that enter a persona's prompt when their keys come up."""

import re
from collections.abc import Callable, Sequence
from functools import cache, cached_property, lru_cache, partial
from typing import Annotated, Literal, Self

import re2
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from personas.llm.sections import Selection
from personas.text import find_word, folded, printable

MOST_ENTRIES = 5000
MOST_KEYS = 20_000
MOST_PATTERNS = 200
LONGEST_KEY = 200
DEFAULT_DEPTH = 4

# RE2 takes time in proportion to the text and to the compiled pattern, so these two bound a match.
_SCANNED_CHARACTERS = 4000
_PATTERN_BYTES = 8192
_PATTERN = re.compile(r"/(.+)/([gimsuy]*)", re.DOTALL)

Logic = Literal["any", "not all", "none", "all"]
_LOGIC: dict[Logic, Callable[[list[bool]], bool]] = {
    "any": any,
    "not all": lambda hits: not all(hits),
    "none": lambda hits: not any(hits),
    "all": all,
}


_Key = Annotated[str, AfterValidator(printable), Field(max_length=LONGEST_KEY)]
# Takes a key and whether its letter case matters, and says if the key is in the scanned text.
_Search = Callable[[str, bool], bool]


class Entry(BaseModel):
    """A passage of lore, and the keys that bring it into a prompt."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    content: Annotated[str, AfterValidator(printable)]
    # Words, or patterns between slashes.
    keys: tuple[_Key, ...] = ()
    secondary_keys: tuple[_Key, ...] = ()
    # How many of the secondary keys must come up as well.
    logic: Logic = "any"
    constant: bool = False
    case_sensitive: bool = False
    # Entries with a lower order come first in the prompt.
    order: int = 100
    # Entries with a lower priority are dropped first when not all fit.
    priority: int = 100

    def applies(self, search: _Search) -> bool:
        def comes_up(key: str) -> bool:
            return search(key if self.case_sensitive or is_pattern(key) else folded(key), self.case_sensitive)

        if self.constant or not any(map(comes_up, self.keys)):
            return self.constant
        return not self.secondary_keys or _LOGIC[self.logic](list(map(comes_up, self.secondary_keys)))


class Lorebook(BaseModel):
    """A persona's lore entries, with limits on how far back to search and how much to show."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    entries: tuple[Entry, ...] = Field(max_length=MOST_ENTRIES)
    # How many of the latest lines are searched.
    depth: int = Field(default=DEFAULT_DEPTH, ge=1)
    budget: int | None = Field(default=None, ge=1)

    @model_validator(mode="after")
    def _quick_to_search(self) -> Self:
        keys = [key for entry in self.entries for key in (*entry.keys, *entry.secondary_keys)]
        if len(keys) > MOST_KEYS or sum(map(is_pattern, keys)) > MOST_PATTERNS:
            raise ValueError(f"has more than {MOST_KEYS:,} keys or {MOST_PATTERNS} patterns")
        return self

    def applying(self, said: Sequence[str]) -> list[Entry]:
        """The entries that the latest of `said` bring up. The result is cached, so a thread can compute it early."""
        return self._applying_to("\n".join(said[-self.depth :])[-_SCANNED_CHARACTERS:])

    def chooser(self, said: Sequence[str]) -> Callable[[int], list[str]]:
        """Given a number of tokens, the entries that `said` brings up. Given more, it keeps those it had chosen."""
        entries = self.applying(said)
        selection = Selection(entry.content for entry in entries)

        def within(room: int) -> list[str]:
            room = min(room, self.budget or room)
            chosen = selection.within(room, longest=room - 1)
            return [chosen[index] for index in sorted(chosen, key=lambda index: entries[index].order)]

        return within

    @cached_property
    def _applying_to(self) -> Callable[[str], list[Entry]]:
        return lru_cache(maxsize=2)(partial(_applying, self.entries))


def _applying(entries: Sequence[Entry], text: str) -> list[Entry]:
    # Each key is looked for once, however many entries have it.
    search = cache(partial(_comes_up, text))
    found = (entry for entry in entries if entry.applies(search))
    return sorted(found, key=lambda entry: (not entry.constant, -entry.priority))


def _comes_up(text: str, key: str, exactly: bool) -> bool:
    if is_pattern(key):
        return bool((search := compiled(key)) and search(text))
    return find_word(key, text, any_case=not exactly) is not None


def is_pattern(key: str) -> bool:
    return _PATTERN.fullmatch(key) is not None


@lru_cache(maxsize=4 * MOST_PATTERNS)
def compiled(key: str) -> Callable[[str], object] | None:
    """The pattern's search. None if it is invalid, too large, or needs backtracking."""
    if (found := _PATTERN.fullmatch(key)) is None:
        return None
    options = re2.Options()
    options.max_mem, options.log_errors, options.never_capture = _PATTERN_BYTES, False, True
    flags = "".join(f"(?{flag})" for flag in "ims" if flag in found[2])
    try:
        search: Callable[[str], object] = re2.compile(flags + found[1], options).search
    except re2.error:
        return None
    return search
