"""Spells, signature features and potions. Each raises Refusal before it changes anything, or happens."""

from personas.dice import Notation, dice
from personas.modes.dnd.engine.attacks import Strike, weakest
from personas.modes.dnd.engine.referee import Referee
from personas.modes.dnd.engine.world import Combatant, Effect, Foe, Hero
from personas.modes.dnd.srd.rulebook import POTION, Attack, Spell, rulebook
from personas.refusal import Refusal


def cast(referee: Referee, hero: Hero, name: str, target: Combatant | None) -> None:
    spell = rulebook().spells[name]
    if "raging" in hero.effects:
        raise Refusal(f"{hero.name} can't cast spells in a rage")
    targets = _targets(referee, hero, spell, target)
    level, cost = _pay(hero, name, spell)
    referee.say(f"✨ {hero.name} casts {name}{cost}")
    referee.lapse(hero, "on attacking")
    if spell.concentration:
        referee.end_concentration(hero)
    modifier = hero.modifier(hero.rules.casting)
    effect = Effect(concentration_of=hero.id if spell.concentration else None)
    if spell.roll == "attack":
        damage = str(_dice(spell.damage, spell, hero, level))
        attack = Attack(
            name=name, bonus=modifier + hero.proficiency, damage=damage, kind=spell.kind, ranged=True
        )
        rays = spell.rays + (level - spell.level if spell.rays > 1 else 0)
        for victim in targets[:1] * rays:
            foe = victim if victim.is_up else weakest(referee)
            if foe and Strike(referee, hero, foe, attack).make() and spell.effect:
                referee.afflict(foe, spell.effect, effect)
        return
    if spell.roll:
        effect.save, effect.difficulty = spell.roll, 8 + modifier + hero.proficiency
    # An area's damage or healing is rolled once for everybody in it.
    amount = referee.roll(_dice(spell.damage or spell.healing, spell, hero, level))
    for each in targets:
        _affect(referee, spell, each, amount + (modifier if spell.healing else 0), effect)


def use_feature(referee: Referee, hero: Hero, target: Combatant | None) -> bool:
    """Whether it took only a bonus action."""
    feature = hero.rules.feature
    if feature not in ("Second Wind", "Rage", "Divine Spark"):
        raise Refusal(f"{feature} applies by itself")
    if not hero.uses:
        raise Refusal(f"{hero.name} has no use of {feature} left")
    if feature == "Rage" and "raging" in hero.effects:
        raise Refusal(f"{hero.name} is raging already")
    hero.uses -= 1
    referee.say(f"✨ {hero.name} uses {feature} ({hero.uses} left)")
    if feature == "Second Wind":
        referee.heal(hero, referee.roll("1d10") + hero.level)
    elif feature == "Rage":
        referee.afflict(hero, "raging")
    else:
        power = referee.roll("1d8") + hero.modifier("wisdom")
        if isinstance(target, Foe):
            saved = referee.save(target, "constitution", 8 + hero.modifier("wisdom") + hero.proficiency)
            referee.hurt(target, power // 2 if saved else power, "radiant")
        else:
            referee.heal(target or _neediest(referee)[0], power)
    return feature != "Divine Spark"


def drink_potion(referee: Referee, hero: Hero, target: Combatant | None) -> None:
    drinker = target if isinstance(target, Hero) else hero
    if POTION not in hero.items:
        raise Refusal(f"{hero.name} has no {POTION}")
    if drinker.hit_points == drinker.max_hp:
        raise Refusal(f"{drinker.name} is unhurt, so {hero.name} keeps the potion")
    give(hero, POTION, -1)
    referee.say(f"🧪 {hero.name} uses a {POTION}")
    referee.heal(drinker, referee.roll("2d4+2"))


def give(hero: Hero, item: str, count: int) -> None:
    hero.items[item] = hero.items.get(item, 0) + count
    if hero.items[item] <= 0:
        del hero.items[item]


def _affect(referee: Referee, spell: Spell, target: Combatant, amount: int, effect: Effect) -> None:
    if spell.humanoids_only and not (isinstance(target, Foe) and target.rules.humanoid):
        referee.add(f"{target.name} is no humanoid, and is unaffected")
        return
    saved = effect.save is not None and referee.save(target, effect.save, effect.difficulty)
    if spell.damage and (spell.half or not saved):
        referee.hurt(target, amount // 2 if saved else amount, spell.kind)
    if spell.healing:
        referee.heal(target, amount)
    if spell.effect and not saved:
        referee.afflict(target, spell.effect, effect.model_copy())
    if cured := next((condition for condition in spell.cures if condition in target.effects), None):
        del target.effects[cured]
        referee.add(f"{target.name} is no longer {cured}")
    if spell.stabilises and isinstance(target, Hero) and target.dying:
        target.successes, target.failures = 3, 0
        referee.add(f"{target.name} is stable")


def _targets(referee: Referee, hero: Hero, spell: Spell, target: Combatant | None) -> list[Combatant]:
    """The one aimed at, if it is on the right side, then as many others as the spell reaches."""
    if spell.aimed == "self":
        return [hero]
    side: list[Combatant] = [*referee.world.foes] if spell.aimed == "foes" else [*_neediest(referee)]
    if target is None and spell.aimed == "allies" and spell.effect:
        target = hero
    return sorted(side, key=lambda creature: creature is not target)[: spell.reach]


def _neediest(referee: Referee) -> list[Hero]:
    return sorted(referee.world.party, key=lambda hero: hero.hit_points / hero.max_hp)


def _pay(hero: Hero, name: str, spell: Spell) -> tuple[int, str]:
    """Spend the lowest slot that will do. Returns the level of the casting, and a note of its cost."""
    if spell.level == 0:
        return 0, ""
    if name == "Hunter's Mark" and hero.rules.feature == "Favored Enemy" and hero.uses:
        hero.uses -= 1
        return spell.level, f" (Favored Enemy, {hero.uses} left)"
    for level in range(spell.level, len(hero.slots) + 1):
        if hero.slots[level - 1]:
            hero.slots[level - 1] -= 1
            return level, f" (level {level} slot, {hero.slots[level - 1]} left)"
    raise Refusal(f"{hero.name} has no spell slot left for {name}")


def _dice(base: str | None, spell: Spell, hero: Hero, level: int) -> Notation:
    notation = dice(base or "0")
    for _ in range(level - spell.level if spell.upcast else 0):
        notation += dice(spell.upcast or "0")
    return notation.doubled() if spell.level == 0 and hero.level >= 5 else notation
