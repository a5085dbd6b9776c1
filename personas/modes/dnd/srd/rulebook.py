"""The rules' numbers, read from the data files, and finding an entry by what somebody called it."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import Any, Literal, get_args

from pydantic import ConfigDict

from personas.log.events import Frozen
from personas.text import find_word, folded

ClassName = Literal["fighter", "rogue", "wizard", "cleric", "ranger", "barbarian"]
CLASS_NAMES: tuple[ClassName, ...] = get_args(ClassName)
Hardship = Literal["low", "moderate", "high"]

ABILITIES = ("strength", "dexterity", "constitution", "intelligence", "wisdom", "charisma")
SKILLS = {
    "athletics": "strength",
    **dict.fromkeys(("acrobatics", "sleight of hand", "stealth"), "dexterity"),
    **dict.fromkeys(("arcana", "history", "investigation", "nature", "religion"), "intelligence"),
    **dict.fromkeys(("animal handling", "insight", "medicine", "perception", "survival"), "wisdom"),
    **dict.fromkeys(("deception", "intimidation", "performance", "persuasion"), "charisma"),
}
DAMAGE_TYPES = (
    *("acid", "bludgeoning", "cold", "fire", "force", "lightning", "necrotic"),
    *("piercing", "poison", "psychic", "radiant", "slashing", "thunder"),
)
TOP_LEVEL = 5
POTION = "Potion of Healing"


class Entry(Frozen):
    """One item of the rulebook's data."""

    model_config = ConfigDict(extra="forbid")


class Attack(Entry):
    """A monster's attack."""

    name: str
    bonus: int
    damage: str
    kind: str
    ranged: bool = False
    times: int = 1
    inflicts: str | None = None


class Breath(Entry):
    """A monster's breath weapon."""

    name: str
    save: str
    difficulty: int
    damage: str
    kind: str


class Monster(Entry):
    """A monster's stat block."""

    challenge: float
    armour: int
    hit_points: int
    abilities: tuple[int, ...]
    attacks: tuple[Attack, ...]
    breath: Breath | None = None
    humanoid: bool = False
    resists: tuple[str, ...] = ()
    weak_to: tuple[str, ...] = ()
    immune_to: tuple[str, ...] = ()


class Rating(Entry):
    """The usual numbers for a challenge rating."""

    challenge: float
    experience: int
    armour: int
    hit_points: int
    bonus: int
    damage: str
    times: int

    def monster(self) -> Monster:
        attack = Attack(
            name="Attack", bonus=self.bonus, damage=self.damage, kind="slashing", times=self.times
        )
        body = self.bonus - 2
        return Monster(
            challenge=self.challenge,
            armour=self.armour,
            hit_points=self.hit_points,
            abilities=(body, 1, max(body - 1, 0), 0, 0, 0),
            attacks=(attack,),
        )


class Weapon(Entry):
    """A hero's weapon."""

    name: str
    ability: str
    damage: str
    kind: str
    ranged: bool = False
    extra_damage: int = 0


class HeroClass(Entry):
    """A character class, level by level."""

    emoji: str
    hit_die: int
    armour: int
    abilities: tuple[int, ...]
    primary: str
    saves: tuple[str, ...]
    skills: tuple[str, ...]
    expertise: tuple[str, ...] = ()
    weapons: tuple[Weapon, ...]
    attacks: tuple[int, ...] = (1,) * TOP_LEVEL
    feature: str
    uses: tuple[int, ...] = (0,) * TOP_LEVEL
    casting: str = "intelligence"
    slots: tuple[tuple[int, ...], ...] = ((),) * TOP_LEVEL
    spells: tuple[str, ...] = ()
    gear: tuple[str, ...]


class Spell(Entry):
    """A spell's level and effects."""

    level: int
    aimed: Literal["foes", "allies", "self"] = "foes"
    # "attack", or the ability with which the target saves. None always works.
    roll: str | None = None
    damage: str | None = None
    kind: str = ""
    half: bool = False
    healing: str | None = None
    upcast: str | None = None
    effect: str | None = None
    cures: tuple[str, ...] = ()
    stabilises: bool = False
    reach: int = 1
    rays: int = 1
    humanoids_only: bool = False
    concentration: bool = False
    # A bonus action.
    quick: bool = False


Ending = Literal[
    "on attacking", "on being attacked", "on damage", "on healing", "on its turn", "on a long rest"
]


class Condition(Entry):
    """What a condition does to rolls, and when it ends."""

    attacks: int = 0
    attacked: int = 0
    checks: int = 0
    dexterity_saves: int = 0
    armour: int = 0
    helpless: bool = False
    exposed: bool = False
    ends: Ending | None = None


class Rulebook(Entry):
    """All the classes, spells, monsters and conditions, by name."""

    classes: dict[str, HeroClass]
    spells: dict[str, Spell]
    monsters: dict[str, Monster]
    conditions: dict[str, Condition]
    ratings: tuple[Rating, ...]
    budgets: dict[Hardship, tuple[int, ...]]

    def rating(self, challenge: float) -> Rating:
        return next(rating for rating in self.ratings if rating.challenge == challenge)


@cache
def rulebook() -> Rulebook:
    def read(name: str) -> dict[str, Any]:
        return tomllib.loads((files(__package__) / f"{name}.toml").read_text("utf-8"))

    tables = {name: read(name) for name in ("classes", "spells", "monsters", "conditions")}
    return Rulebook(**tables, **read("challenges"))


def named(names: Iterable[str], text: str) -> str | None:
    """The longest of the names that the text has, however it is spaced: "firebolt" is "Fire Bolt"."""
    words = re.sub(r"['’]", "", folded(text))

    def is_there(name: str) -> bool:
        bare = folded(name).replace("'", "").replace("’", "")
        return any(
            form in words and find_word(form, words) is not None for form in (bare, bare.replace(" ", ""))
        )

    return max(filter(is_there, names), key=len, default=None)


def skill_named(text: str) -> str | None:
    """A skill, or an ability by its name or its first three letters."""
    short = {ability[:3]: ability for ability in ABILITIES}
    return named(SKILLS, text) or named(ABILITIES, text) or short.get(named(short, text) or "")


def title(name: str) -> str:
    return " ".join(word if word == "of" else word[:1].upper() + word[1:] for word in name.split())
