"""The state of a game. The log records each change to it as an outcome, so a replay rolls nothing.

These classes are a stored format, like the events.
"""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from personas.log.events import Announced, Person
from personas.modes.dnd.srd.rulebook import (
    ABILITIES,
    SKILLS,
    TOP_LEVEL,
    Condition,
    HeroClass,
    Monster,
    rulebook,
)

DM = "dm"
# Bounds are for games that come from a file, and lie above all that play can reach.
_MOST = 200


class Mutable(BaseModel):
    """A part of a game's state. An alias is the name under which a field is stored."""

    model_config = ConfigDict(defer_build=True, validate_by_name=True, serialize_by_alias=True)


class Effect(Mutable):
    """A condition on a creature, and how it can end."""

    # The caster whose concentration keeps it up.
    concentration_of: str | None = Field(default=None, alias="upheld_by")
    # The bearer repeats this save at the end of each of its turns.
    save: str | None = None
    difficulty: int = 0


class Creature(Mutable):
    """What heroes and foes have in common."""

    # A hero's is its seat's.
    id: str
    name: str
    hit_points: int
    max_hp: int = Field(alias="most_hit_points", ge=1, le=10_000)
    effects: dict[str, Effect] = Field(default_factory=dict)

    @property
    def is_up(self) -> bool:
        return self.hit_points > 0

    @property
    def conditions(self) -> list[Condition]:
        return [rulebook().conditions[name] for name in self.effects]

    @property
    def helpless(self) -> bool:
        return not self.is_up or any(condition.helpless for condition in self.conditions)


class Hero(Creature):
    """A member of the party, with what is on their sheet."""

    character_class: str = Field(alias="calling")
    level: int = Field(ge=1, le=TOP_LEVEL)
    hit_dice: int = Field(ge=0, le=TOP_LEVEL)
    # What is left of each level's spell slots, and of the signature feature.
    slots: list[int]
    uses: int
    gold: int
    items: dict[str, int] = Field(max_length=_MOST)
    successes: int = 0
    failures: int = 0

    @property
    def rules(self) -> HeroClass:
        return rulebook().classes[self.character_class]

    @property
    def dead(self) -> bool:
        return self.failures >= 3

    @property
    def dying(self) -> bool:
        return not self.is_up and not self.dead and self.successes < 3

    @property
    def proficiency(self) -> int:
        return 2 + (self.level - 1) // 4

    @property
    def armour(self) -> int:
        nimbler = self.level >= 4 and self.rules.primary == "dexterity"
        return self.rules.armour + nimbler + sum(condition.armour for condition in self.conditions)

    @property
    def max_slots(self) -> tuple[int, ...]:
        return self.rules.slots[self.level - 1]

    @property
    def max_uses(self) -> int:
        return self.rules.uses[self.level - 1]

    @property
    def spells(self) -> list[str]:
        return [name for name in self.rules.spells if rulebook().spells[name].level <= len(self.max_slots)]

    def modifier(self, ability: str) -> int:
        return self.rules.abilities[ABILITIES.index(ability)] + (
            self.level >= 4 and ability == self.rules.primary
        )

    def check_bonus(self, skill: str) -> int:
        training = (skill in self.rules.skills) + (skill in self.rules.expertise)
        return self.modifier(SKILLS.get(skill, skill)) + self.proficiency * training

    def save_bonus(self, ability: str) -> int:
        return self.modifier(ability) + self.proficiency * (ability in self.rules.saves)


class Foe(Creature):
    """A monster in a fight."""

    # Its entry in the rulebook. Without one, it has the usual numbers for its challenge rating.
    kind: str | None = None
    challenge: float
    has_breath: bool = True

    @property
    def rules(self) -> Monster:
        return rulebook().monsters[self.kind] if self.kind else rulebook().rating(self.challenge).monster()

    @property
    def armour(self) -> int:
        return self.rules.armour

    def modifier(self, ability: str) -> int:
        return self.rules.abilities[ABILITIES.index(ability)]

    def check_bonus(self, skill: str) -> int:
        return self.modifier(SKILLS.get(skill, skill))

    def save_bonus(self, ability: str) -> int:
        return self.modifier(ability)


Combatant = Hero | Foe


class Fight(Mutable):
    """A fight's foes, initiative order and round."""

    foes: dict[str, Foe] = Field(max_length=_MOST)
    order: list[str]
    turn: int = 0
    round: int = 1
    bonus_action_used: bool = False
    climax: bool = False


class World(Mutable):
    """The whole state of a game: the party, the quest and any fight."""

    heroes: dict[str, Hero] = Field(max_length=_MOST)
    objectives: list[str]
    villain: str
    objectives_met: int = 0
    fight: Fight | None = None
    outcome: Literal["victory", "defeat"] | None = None
    # Actions outside fights since the last objective and since the last fight, which pace the quest.
    since_objective: int = 0
    since_fight: int = 0
    fought: list[str] = []
    long_rested: bool = False
    just_had_advantage: bool = False

    @property
    def party(self) -> list[Hero]:
        return [hero for hero in self.heroes.values() if not hero.dead]

    @property
    def foes(self) -> list[Foe]:
        return [foe for foe in self.fight.foes.values() if foe.is_up] if self.fight else []

    @property
    def creatures(self) -> list[Combatant]:
        return [*self.party, *self.foes]

    @property
    def in_turn(self) -> Combatant | None:
        if self.fight is None:
            return None
        key = self.fight.order[self.fight.turn]
        return self.heroes.get(key) or self.fight.foes[key]

    @property
    def objective(self) -> str:
        return self.objectives[min(self.objectives_met, len(self.objectives) - 1)]

    @property
    def on_last_objective(self) -> bool:
        return self.objectives_met >= len(self.objectives) - 1


class Ruled(Announced, kind="dnd_ruled"):
    """Code applied the rules. The text is what it rolled and what came of it."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    # A JSON merge patch of the World.
    changes: dict[str, Any]
    # The dungeon master, if it was their command.
    person: Person | None = None
    # The sequence number of the action that this rules on.
    action: int | None = Field(default=None, alias="settles")
    # Whether the story has something new to tell.
    needs_telling: bool = True


def difference(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    patch: dict[str, Any] = dict.fromkeys(sorted(before.keys() - after.keys()))
    for key, value in after.items():
        if (old := before.get(key)) != value:
            patch[key] = (
                difference(old, value) if isinstance(old, dict) and isinstance(value, dict) else value
            )
    return patch


def patched(state: dict[str, Any], patch: dict[str, Any]) -> dict[str, Any]:
    merged = {**state}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = patched(state.get(key, {}), value) if isinstance(value, dict) else value
    return merged
