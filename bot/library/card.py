"""Character cards. Every persona is kept as one, whole, so that an export loses nothing."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from bot.library import png_and_charx
from bot.library.json_and_toml import Fields, as_fields, as_number, as_text, json_bytes, validated
from bot.library.lorebooks import entries_of, read_lorebook
from bot.library.macros import Macros
from personas.cast.invention import castable
from personas.cast.persona import EMOJI, LONGEST_TEXT, Persona, Profile
from personas.refusal import Refusal
from personas.text import shorten

# A profile's keys that the card format has too. The others go in our own extension.
_STANDARD = {
    "name": "name",
    "description": "description",
    "examples": "mes_example",
    "greeting": "first_mes",
    "instructions": "system_prompt",
}
_OURS = "greenroom"
_OUR_KEYS = ("emoji", "tagline", "picture", "model", "temperature")
_REQUIRED: Fields = {
    **dict.fromkeys((*_STANDARD.values(), "personality", "scenario", "post_history_instructions"), ""),
    **dict.fromkeys(("creator_notes", "creator", "character_version"), ""),
    **{key: [] for key in ("alternate_greetings", "tags")},
    "extensions": {},
}
_CHARACTER = ("description", "personality", "scenario", "first_mes", "mes_example", "system_prompt")
_UNUSED = ("alternate_greetings", "group_only_greetings", "regex_scripts")
# Authors put example chats in the description too. One runs until the next line of bracketed notes.
_EXAMPLE_CHAT = re.compile(r"<START>(.*?)(?=\n\[|\Z)", re.IGNORECASE | re.DOTALL)
_START = re.compile(r"<START>\n?", re.IGNORECASE)


class Reading(NamedTuple):
    """A persona as it was read from a card."""

    persona: Persona
    # What the card asks for that has no effect here.
    ignored: list[str]


@dataclass(frozen=True)
class Card:
    """A character card as its author wrote it, with the file that it came in."""

    # Version 2 or later, as its author wrote it.
    document: Fields
    # The PNG or CHARX that it came in.
    container: bytes | None = None

    @classmethod
    def of(cls, document: Fields, container: bytes | None = None) -> "Card":
        if not isinstance(document.get("data"), dict):
            document = {"spec": "chara_card_v2", "spec_version": "2.0", "data": _REQUIRED | document}
        card = cls(document, container)
        if not any(map(card.text, _CHARACTER)) and not (
            card.text("name") and card.data.get("character_book")
        ):
            raise Refusal("it is no character card: it has no description, personality or first message")
        return card

    @classmethod
    def from_profile(cls, profile: Profile) -> "Card":
        return cls.of({"description": profile.description}).edited(profile.model_dump(exclude_unset=True))

    @property
    def data(self) -> Fields:
        return as_fields(self.document["data"])

    @property
    def extensions(self) -> Fields:
        return as_fields(self.data.get("extensions"))

    @property
    def ours(self) -> Fields:
        return as_fields(self.extensions.get(_OURS))

    def text(self, key: str) -> str:
        # Many writers repeat version 1's fields at the top, and some fill in only those.
        return as_text(self.data.get(key)) or as_text(self.document.get(key))

    def edited(self, profile: Fields) -> "Card":
        """With these of a profile's keys changed."""
        standard = {_STANDARD[key]: value for key, value in profile.items() if key in _STANDARD}
        extensions = dict(self.extensions)
        if ours := {key: profile[key] for key in _OUR_KEYS if key in profile}:
            extensions[_OURS] = self.ours | ours
        if "talkativeness" in profile:
            extensions["talkativeness"] = str(profile["talkativeness"])
        return self._with({**standard, "extensions": extensions})

    def with_lore(self, book: Fields) -> "Card":
        """With a lorebook's entries added. One with the text of an old entry replaces it."""
        own, added = as_fields(self.data.get("character_book")), entries_of(book)
        replaced = {as_text(entry.get("content")) for entry in added}
        kept = [entry for entry in entries_of(own) if as_text(entry.get("content")) not in replaced]
        return self._with({"character_book": {"extensions": {}, **book, **own, "entries": [*kept, *added]}})

    def name(self, fallback: str) -> str:
        return (
            castable(self.text("name")) or castable(self.text("nickname")) or castable(fallback) or "Nameless"
        )

    def read(self, name: str) -> Reading:
        macros = Macros(castable(self.text("nickname")) or self.name(name))

        def prose(*parts: str) -> str:
            text = macros.expand("\n\n".join(filter(None, map(str.strip, parts)))[: 2 * LONGEST_TEXT])
            if len(text) > LONGEST_TEXT:
                ignored.add(f"a text's end, past {LONGEST_TEXT:,} characters")
            return shorten(text, LONGEST_TEXT)

        described, personality, scenario = map(self.text, ("description", "personality", "scenario"))
        examples = "\n".join([*_EXAMPLE_CHAT.findall(described), self.text("mes_example")])
        ignored = {key for key in _UNUSED if as_text(self.data.get(key) or self.extensions.get(key))}
        talkativeness = as_number(self.extensions.get("talkativeness", self.data.get("talkativeness")))
        in_name = EMOJI.search(name)
        fields = {
            "name": name,
            "description": prose(
                _EXAMPLE_CHAT.sub("", described),
                personality and f"Personality: {personality}",
                scenario and f"Background: {scenario}",
            )
            or f"You play this part: {name}.",
            "examples": prose(_START.sub("", examples)),
            "greeting": prose(self.text("first_mes")),
            "instructions": prose(
                self.text("system_prompt"),
                self.text("post_history_instructions"),
                as_text(as_fields(self.extensions.get("depth_prompt")).get("prompt")),
            ),
            "lore": read_lorebook(as_fields(self.data.get("character_book")), macros, ignored),
            **({} if talkativeness is None else {"talkativeness": min(max(talkativeness, 0), 1)}),
            **({"emoji": in_name[0]} if in_name else {}),
            **{key: self.ours[key] for key in _OUR_KEYS if self.ours.get(key) not in (None, "")},
        }
        return Reading(validated(Persona, fields), sorted(ignored) + sorted(macros.unknown)[:10])

    def portrait(self) -> bytes | None:
        with suppress(Refusal):
            return png_and_charx.portrait(self.container, self.data.get("assets")) if self.container else None
        return None

    def exported(self) -> tuple[str, bytes]:
        """A file's extension and content."""
        if self.container:
            return png_and_charx.repack(self.container, self.document)
        return "json", json_bytes(self.document)

    def _with(self, changes: Fields) -> "Card":
        repeated = {key: value for key, value in changes.items() if key in self.document and key in _REQUIRED}
        return replace(self, document={**self.document, **repeated, "data": self.data | changes})
