"""Telling what a file holds, and reading a folder of them."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import NamedTuple

from bot.documents.limits import LARGEST_FILE
from bot.library import png_and_charx
from bot.library.card import Card
from bot.library.json_and_toml import Fields, json_object, text_of, toml_table, validated
from bot.library.lorebooks import book_in
from bot.library.scenario import Scenario, read_scenario
from personas.cast.persona import Persona, Profile
from personas.refusal import Refusal
from personas.text import folded

_OURS = Path(__file__).parent
_SUFFIXES = (".toml", ".json", ".png", ".apng", ".charx")


class LooseLore(NamedTuple):
    """A lorebook that belongs to no persona yet."""

    book: Fields


def read_file(
    name: str, content: bytes, decode: Callable[[bytes], str] = text_of
) -> Card | LooseLore | Scenario:
    """Its content decides, since a name may have been changed. A refusal starts with "it"."""
    if png_and_charx.is_container(content):
        return Card.of(png_and_charx.unpack(content), content)
    if (text := decode(content))[:1000].lstrip().startswith("{") or name.lower().endswith(".json"):
        document = json_object(text)
        return Card.of(document) if (book := book_in(document)) is None else LooseLore(book)
    if "mode" in (table := toml_table(text)):
        return read_scenario(table, PurePath(name).stem, content)
    return Card.from_profile(validated(Profile, table))


def read_path(path: Path) -> Card | LooseLore | Scenario:
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise Refusal("it is larger than 20 MB")
        # Ours are known to be UTF-8, and telling encodings apart takes 35 MB that most processes never need.
        return read_file(
            path.name, path.read_bytes(), bytes.decode if path.parent.parent == _OURS else text_of
        )
    except OSError as error:
        raise Refusal(f"I can't read it ({error.strerror})") from None


@dataclass
class Stock:
    """What every community has, by folded name. A card's picture stays on disk until it is asked for."""

    personas: dict[str, Persona] = field(default_factory=dict)
    paths: dict[str, Path] = field(default_factory=dict)
    scenarios: dict[str, Scenario] = field(default_factory=dict)

    def add_folder(self, folder: Path, check_model: Callable[[str | None], object]) -> list[str]:
        """Returns a sentence on each file that had to be skipped."""
        try:
            paths = sorted(folder.iterdir())
        except OSError as error:
            raise Refusal(f"I can't read the GREENROOM_PERSONAS folder {folder}: {error.strerror}.") from None
        skipped = []
        for path in paths:
            try:
                if path.suffix.lower() in _SUFFIXES and not path.name.startswith("."):
                    self._add(path, check_model)
            except Refusal as refusal:
                skipped.append(f"Skipped {path}: {str(refusal).rstrip('.')}.")
        return skipped

    def _add(self, path: Path, check_model: Callable[[str | None], object]) -> None:
        match read_path(path):
            case Card() as card:
                persona = card.read(card.name(path.stem)).persona
                check_model(persona.model)
                key = folded(persona.name)
                if (earlier := self.paths.get(key)) and earlier.parent == path.parent:
                    raise Refusal(f"{earlier.name} has the name {persona.name} already")
                self.personas[key], self.paths[key] = persona, path
            case Scenario() as scenario:
                for part in scenario.cast:
                    check_model(part.model)
                is_built_in = path.parent.parent == _OURS
                self.scenarios[folded(scenario.name)] = replace(scenario, author=None if is_built_in else "")
            case LooseLore():
                raise Refusal("it is a lorebook, which `/persona import` adds to a persona")


def load_stock(folder: Path | None, check_model: Callable[[str | None], object]) -> tuple[Stock, list[str]]:
    """Ours, then the operator's, and a sentence on each file that had to be skipped."""
    stock = Stock()
    folders = [_OURS / "personas", _OURS / "scenarios", *([folder] if folder else [])]
    return stock, [sentence for each in folders for sentence in stock.add_folder(each, check_model)]
