"""The rules that everything else is made of: d20 tests, damage, healing and conditions."""

from collections.abc import Iterable
from dataclasses import dataclass
from random import Random
from typing import Any

from personas.dice import Notation, dice, signed
from personas.modes.dnd.engine.world import Combatant, Effect, Foe, Hero, Ruled, World, difference
from personas.modes.dnd.srd.rulebook import SKILLS, Ending, rulebook, title

_PHYSICAL = ("bludgeoning", "piercing", "slashing")


@dataclass(frozen=True)
class Test:
    """The outcome of one d20 roll."""

    natural: int
    total: int
    # 1 is advantage and -1 disadvantage.
    advantage: int
    working: str


class Referee:
    """Works on a copy of the world, and notes what it does. `ruled` turns both into an event."""

    def __init__(self, state: dict[str, Any], random: Random) -> None:
        self._before = state
        self.world = World.model_validate(state)
        self.random = random
        self._lines: list[str] = []

    def ruled(self, **fields: Any) -> Ruled:
        changes = difference(self._before, self.world.model_dump(exclude_none=True))
        return Ruled(text="\n".join(self._lines), changes=changes, **fields)

    def say(self, line: str) -> None:
        self._lines.append(line)

    def add(self, detail: str) -> None:
        self._lines[-1] += f" · {detail}"

    def roll(self, notation: Notation | str) -> int:
        return max((dice(notation) if isinstance(notation, str) else notation).roll(self.random).total, 0)

    def d20(self, bonus: int, advantages: Iterable[int] = (), *, blessed: bool = False) -> Test:
        # However many there are of each, advantage and disadvantage cancel.
        sources = set(advantages)
        advantage = (1 in sources) - (-1 in sources)
        faces = [self.random.randint(1, 20) for _ in range(1 + abs(advantage))]
        natural, blessing = max(faces) if advantage > 0 else min(faces), self.roll("1d4") if blessed else 0
        note = (
            f" ({'advantage' if advantage > 0 else 'disadvantage'}: {faces[0]}, {faces[1]})"
            if advantage
            else ""
        )
        total = natural + bonus + blessing
        return Test(
            natural, total, advantage, f"{natural}{note}{signed(bonus) or ' + 0'}{signed(blessing)} = {total}"
        )

    def check(
        self, who: Combatant, skill: str, difficulty: int, advantage: int = 0, ability: str | None = None
    ) -> bool:
        usual = SKILLS.get(skill, skill)
        ability = ability or usual
        bonus = who.check_bonus(skill) - who.modifier(usual) + who.modifier(ability)
        fury = "raging" in who.effects and ability == "strength"
        test = self.d20(bonus, [advantage, fury, *(c.checks for c in who.conditions)])
        what = title(skill) if ability == usual else f"{title(ability)} ({title(skill)})"
        return self._report(who, what, test, difficulty)

    def save(self, who: Combatant, ability: str, difficulty: int, advantage: int = 0) -> bool:
        if who.helpless and ability in ("strength", "dexterity"):
            self.say(f"🎲 {who.name} · {title(ability)} save · helpless · failure")
            return False
        advantages = [advantage, "raging" in who.effects and ability == "strength"]
        advantages += [condition.dexterity_saves for condition in who.conditions if ability == "dexterity"]
        test = self.d20(who.save_bonus(ability), advantages, blessed="blessed" in who.effects)
        return self._report(who, f"{title(ability)} save", test, difficulty)

    def hurt(self, target: Combatant, amount: int, kind: str = "", *, critical: bool = False) -> None:
        """Adds to the last line, which says what did the harm."""
        self.hurt_by(target, [(amount, kind)], critical=critical)

    def hurt_by(self, target: Combatant, harms: Iterable[tuple[int, str]], *, critical: bool = False) -> None:
        """One blow of several types of damage, each of which meets its own resistance."""
        taken = [(_after_resistance(target, amount, kind), kind) for amount, kind in harms]
        if (amount := sum(part for part, _ in taken)) < 0:
            amount, taken = 0, [(0, taken[0][1])]
        shown = " + ".join(f"{part} {kind}".strip() for part, kind in taken)
        self.add(f"{shown.replace('+ -', '- ')} damage")
        was_up, excess = target.is_up, amount - target.hit_points
        target.hit_points = max(-excess, 0)
        if not amount:
            return
        self.lapse(target, "on damage")
        if target.is_up:
            self.add(f"{target.name} {target.hit_points}/{target.max_hp}")
            self._keep_concentrating(target, amount)
        elif isinstance(target, Foe):
            self.add(f"{target.name} falls")
        else:
            self._fall(target, 3 if excess >= target.max_hp else 0 if was_up else 1 + critical)

    def heal(self, target: Combatant, amount: int) -> None:
        """Adds to the last line, which says what did the healing."""
        gained = min(amount, target.max_hp - target.hit_points)
        target.hit_points += gained
        self.add(f"{target.name} regains {gained}: {target.hit_points}/{target.max_hp}")
        if isinstance(target, Hero) and target.is_up:
            target.successes = target.failures = 0
            self.lapse(target, "on healing")

    def afflict(self, target: Combatant, condition: str, effect: Effect | None = None) -> None:
        if isinstance(target, Foe) and condition in target.rules.immune_to:
            self.add(f"{target.name} can't be {condition}")
        elif target.is_up:
            target.effects[condition] = effect or Effect()
            self.add(f"{target.name}: {condition}")
            if target.helpless:
                self.end_concentration(target)

    def lapse(self, bearer: Combatant, ending: Ending | None) -> None:
        conditions = rulebook().conditions
        bearer.effects = {name: it for name, it in bearer.effects.items() if conditions[name].ends != ending}

    def calm(self, hero: Hero) -> None:
        """End what lasts only for a fight."""
        conditions = rulebook().conditions
        lasting = ("on healing", "on a long rest")
        hero.effects = {name: it for name, it in hero.effects.items() if conditions[name].ends in lasting}

    def end_concentration(self, caster: Combatant) -> None:
        for creature in self.world.creatures:
            creature.effects = {
                name: it for name, it in creature.effects.items() if it.concentration_of != caster.id
            }

    def death_save(self, hero: Hero) -> None:
        natural = self.random.randint(1, 20)
        self.say(f"🎲 {hero.name} · Death save {natural} vs 10 · {'success' if natural >= 10 else 'failure'}")
        if natural == 20:
            self.heal(hero, 1)
            return
        hero.successes += natural >= 10
        hero.failures = min(hero.failures + (natural < 10) + (natural == 1), 3)
        self.add(f"{hero.name} is {death_status(hero)}")

    def _report(self, who: Combatant, what: str, test: Test, difficulty: int) -> bool:
        passed = test.total >= difficulty
        self.say(
            f"🎲 {who.name} · {what} {test.working} vs {difficulty} · {'success' if passed else 'failure'}"
        )
        return passed

    def _fall(self, hero: Hero, failures: int) -> None:
        self.calm(hero)
        self.end_concentration(hero)
        hero.effects["unconscious"] = Effect()
        if hero.successes >= 3:
            hero.successes = hero.failures = 0
        hero.failures = min(hero.failures + failures, 3)
        self.add(f"{hero.name} is {death_status(hero)}")

    def _keep_concentrating(self, caster: Combatant, damage: int) -> None:
        upheld = (
            effect.concentration_of
            for creature in self.world.creatures
            for effect in creature.effects.values()
        )
        if caster.id in upheld and not self.save(caster, "constitution", min(max(damage // 2, 10), 30)):
            self.end_concentration(caster)
            self.add("loses concentration")


def death_status(hero: Hero) -> str:
    """Of a hero with no hit points."""
    if hero.dying:
        return f"down ({hero.successes} saved, {hero.failures} failed)"
    return "dead" if hero.dead else "stable"


def _after_resistance(target: Combatant, amount: int, kind: str) -> int:
    if isinstance(target, Hero):
        return amount // 2 if "raging" in target.effects and kind in _PHYSICAL else amount
    if kind in target.rules.immune_to:
        return 0
    return (
        amount // 2
        if kind in target.rules.resists
        else amount * 2
        if kind in target.rules.weak_to
        else amount
    )
