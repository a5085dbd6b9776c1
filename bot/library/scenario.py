"""Scenario files: a scene's whole set-up, to be played again by name."""

from dataclasses import dataclass
from typing import Any

from pydantic import Field

from bot.library.json_and_toml import Fields, as_text, validated
from personas.cast.invention import LARGEST_CAST, castable, split_names
from personas.cast.persona import LONGEST_TEXT, Profile
from personas.log.events import SecretGiven
from personas.modes import MODES
from personas.modes.mode import Mode
from personas.modes.start_options import SceneOptions
from personas.refusal import Refusal
from personas.scene.options import Upload
from personas.text import distinct, folded, listing, one_line, shorten

# The name of the document that a scenario's `brief` becomes.
BRIEF = "The brief"
_OWN_KEYS = ("name", "about", "mode", "premise", "cast", "brief")


class Part(Profile):
    """One of a scenario's cast. With no description, it is cast by its name like any other."""

    description: str = Field(default="", max_length=LONGEST_TEXT)
    brief: str = Field(default="", max_length=SecretGiven.longest)


@dataclass(frozen=True)
class Scenario:
    """A scene's written set-up: its mode, options and cast."""

    name: str
    about: str
    mode: Mode[Any]
    # The mode's options, except its cast.
    given: Fields
    cast: list[Part]
    source: bytes
    # The id of the member whose words and secrets these are. Empty for the operator; None if it is built in.
    author: str | None = None

    def options(self, **more: object) -> SceneOptions:
        declared = self.mode.options.declared()
        names = {
            option.name: ", ".join(part.name for part in self.cast)
            for option in declared
            if option.suggest == "cast"
        }
        options: SceneOptions = self.mode.options.fill({**self.given, **names, **more})
        return options


def read_scenario(table: Fields, fallback_name: str, source: bytes) -> Scenario:
    if (mode := MODES.get(folded(as_text(table["mode"])))) is None:
        raise Refusal(f'"mode" must be {listing(list(MODES), "or")}')
    premise, *others = declared = mode.options.declared()
    keys = dict.fromkeys([*_OWN_KEYS, *(option.name for option in others if option.suggest != "cast")])
    if unknown := [key for key in table if key not in keys and key != premise.name]:
        raise Refusal(f'"{unknown[0][:60]}" is not one of the keys {listing(list(keys))}')
    given: Fields = {
        premise.name if key == "premise" else key: value if isinstance(value, bool) else as_text(value)
        for key, value in table.items()
        if key == "premise" or key not in _OWN_KEYS
    }
    if brief := as_text(table.get("brief")):
        given["brief"] = Upload(name=BRIEF, content=brief.encode())
    elif premise.borrowable and not given.get(premise.name):
        raise Refusal('"premise" is missing')
    if (cast := _cast(table.get("cast", []))) and not any(option.suggest == "cast" for option in declared):
        raise Refusal(f'the mode {mode.name} takes no "cast"')
    name = castable(as_text(table.get("name"))) or castable(fallback_name) or "Nameless"
    scenario = Scenario(name, shorten(one_line(as_text(table.get("about"))), 100), mode, given, cast, source)
    scenario.options()
    return scenario


def _cast(listed: object) -> list[Part]:
    match listed:
        case list():
            members = listed
        case dict():
            members = [listed]
        case _:
            members = split_names(as_text(listed))
    if len(members) > LARGEST_CAST:
        raise Refusal(f"its cast has more than {LARGEST_CAST} members")
    cast: list[Part] = []
    for number, member in enumerate(members, 1):
        try:
            part = validated(Part, member if isinstance(member, dict) else {"name": as_text(member)})
        except Refusal as refusal:
            raise Refusal(f"in member {number} of the cast, {refusal}") from None
        name = distinct(castable(part.name), (earlier.name for earlier in cast))
        cast.append(part.model_copy(update={"name": name}))
    return cast
