"""What a model may propose for an action, and the plain reading that code falls back on."""

import re
from collections.abc import Sequence
from typing import Literal, TypeVar

from pydantic import Field, field_validator

from personas.llm.answers import Answer
from personas.modes.dnd.engine.world import Combatant, Hero
from personas.modes.dnd.srd.rulebook import ABILITIES, SKILLS, named, skill_named
from personas.text import find_word

Kind = Literal[
    "none", "check", "save", "attack", "spell", "item", "feature", "rest", "fight", "pay", "dodge", "flee"
]

_VIOLENCE = re.compile(
    r"\b(attack|strike|hit|stab|slash|swing|shoot|charge|smash|lunge|cleave|punch|kill|fire at)(s|es|ing)?\b",
    re.I,
)
_CASTING = re.compile(r"\bcast(?:s|ing)? (?!an? |the |my |about|around|off|aside|out)(\w+)", re.I)
_SKILL_VERBS = {
    "stealth": "sneak|hide|creep",
    "athletics": "climb|jump|swim|force|lift|push",
    "perception": "look|listen|search|watch",
    "investigation": "study|examine|inspect",
    "persuasion": "persuade|convince|plead",
    "survival": "track|follow",
}


class Ruling(Answer):
    """A model's reading of a hero's action."""

    kind: Kind = Field(
        description="none: talk, or anything that just works. check: a risky attempt. "
        "save: resisting a danger. feature: the class feature. "
        "fight: enemies attack the party now. pay: spending gold."
    )
    skill: str = Field(
        default="perception",
        description="For a check or save.",
        json_schema_extra={"enum": [*SKILLS, *ABILITIES]},
    )
    difficulty: int = Field(default=12, description="10 easy, 15 hard, 20 very hard.", ge=0, le=30)
    edge: Literal["none", "advantage", "disadvantage"] = Field(
        default="none", description="For a check, and only if earned."
    )
    name: str = Field(
        default="",
        description="The weapon, spell or item, in English; short or long for a rest.",
        max_length=40,
    )
    target: str = Field(
        default="", description="Who it is aimed at; for a fight, the kind of enemy.", max_length=40
    )
    number: int = Field(default=1, description="How many enemies, or how much gold.", ge=0, le=9999)
    objective_met: bool = Field(
        default=False, description="True only if success completes the current objective."
    )

    @field_validator("skill")
    @classmethod
    def _known_skill(cls, skill: str) -> str:
        return skill_named(skill) or "perception"

    @property
    def advantage(self) -> int:
        return {"advantage": 1, "disadvantage": -1}.get(self.edge, 0)


def is_violent(action: str) -> bool:
    return _VIOLENCE.search(action) is not None


def plain_reading(hero: Hero, action: str, *, fighting: bool) -> Ruling | None:
    """What an action says in so many English words, if it does."""
    if "?" in action:
        return None
    casting = _CASTING.search(action)
    # "Sleep" and "Bless" are also ordinary words.
    if (spell := named(hero.spells, action)) and (casting or " " in spell):
        return Ruling(kind="spell", name=spell)
    if casting:
        return Ruling(kind="spell", name=casting[1][:40])
    if re.search(r"(?i)\b(drink|quaff|swallow|feed|pour|use)s?\b.{0,200}\bpotion", action):
        return Ruling(kind="item", name="potion")
    if paying := re.search(
        r"(?i)\bI (?:give|pay|hand|offer|toss)\b.{0,200}?(\d{1,4}) (?:gold|gp|coins)", action
    ):
        return Ruling(kind="pay", number=int(paying[1]), name="potion" * ("potion" in action.lower()))
    if hero.max_uses and named([hero.rules.feature], action):
        return Ruling(kind="feature")
    return Ruling(kind="attack") if fighting and is_violent(action) else None


def as_mundane(ruling: Ruling, action: str) -> Ruling:
    """For a ruling about a spell or an item that the action never spoke of."""
    skill = next(
        (skill for skill, verbs in _SKILL_VERBS.items() if re.search(rf"(?i)\b({verbs})", action)), None
    )
    return ruling.model_copy(update={"kind": "check", "skill": skill} if skill else {"kind": "none"})


C = TypeVar("C", bound=Combatant)


def creature_named(creatures: Sequence[C], *texts: str) -> C | None:
    """The first creature that one of the texts names: in full, or else by one word of its name."""
    for text in texts:
        if full := named((creature.name for creature in creatures), text):
            return next(creature for creature in creatures if creature.name == full)
        for creature in creatures:
            words = (word for word in creature.name.split() if len(word) > 3)
            if any(find_word(form, text) is not None for word in words for form in (word, f"{word}s")):
                return creature
    return None
