"""The status panel and the character sheet."""

from personas.modes.dnd.engine.attacks import weapon_attack
from personas.modes.dnd.engine.referee import death_status
from personas.modes.dnd.engine.world import Combatant, Hero, World
from personas.modes.dnd.srd.rulebook import ABILITIES, title
from personas.scene.posts import Bar, Heading, Part, Text
from personas.text import literal, shorten


def status_panel(world: World, whose_turn: str) -> list[Part]:
    parts: list[Part] = [Heading("The party"), *(_health(hero, world) for hero in world.heroes.values())]
    if world.fight:
        parts += [Heading(f"Fight, round {world.fight.round}"), *(_health(foe, world) for foe in world.foes)]
    else:
        parts.append(Heading("Objectives"))
        parts += [Text(f"✅ {shorten(met, 60)}") for met in world.objectives[: world.objectives_met]]
    # Those still ahead would give the story away.
    if (left := len(world.objectives) - world.objectives_met) and not world.outcome:
        parts.append(Text(f"🧭 {world.objective}" + (f" (then {left - 1} more)" if left > 1 else "")))
    return [*parts, Heading(world.outcome.title()) if world.outcome else Text(whose_turn)]


def sheet(hero: Hero) -> str:
    rules = hero.rules
    attacks = (weapon_attack(hero, weapon) for weapon in rules.weapons)
    uses = f" ({hero.uses} of {hero.max_uses} uses)" if any(rules.uses) else ""
    slots = zip(hero.slots, hero.max_slots, strict=True)
    items = (
        f"{literal(item)} ×{count}" if count > 1 else literal(item) for item, count in hero.items.items()
    )
    rows = {
        "Saves": ", ".join(f"{title(ability)} {hero.save_bonus(ability):+}" for ability in rules.saves),
        "Skills": ", ".join(f"{title(skill)} {hero.check_bonus(skill):+}" for skill in rules.skills),
        "Attacks": ", ".join(f"{attack.name} {attack.bonus:+} ({attack.damage})" for attack in attacks),
        "Feature": f"{rules.feature}{uses}" + (", Extra Attack" if rules.attacks[hero.level - 1] > 1 else ""),
        "Spells": ", ".join(hero.spells),
        "Slots": ", ".join(f"level {n}: {left} of {most}" for n, (left, most) in enumerate(slots, 1)),
        "Carrying": ", ".join([f"{hero.gold} gold", *items]),
        "Conditions": ", ".join(hero.effects) if hero.is_up else death_status(hero),
    }
    return "\n".join(
        [
            f"{rules.emoji} **{literal(hero.name)}**, level {hero.level} {hero.character_class}",
            f"HP {hero.hit_points}/{hero.max_hp} · AC {hero.armour} · Hit dice {hero.hit_dice}",
            " · ".join(f"{ability[:3].upper()} {hero.modifier(ability):+}" for ability in ABILITIES),
            *(f"**{heading}:** {row}" for heading, row in rows.items() if row),
        ]
    )


def _health(creature: Combatant, world: World) -> Bar:
    notes = (
        (death_status(creature),)
        if isinstance(creature, Hero) and not creature.is_up
        else tuple(creature.effects)
    )
    name = shorten(creature.name, 24)
    return Bar(name, creature.hit_points, creature.max_hp, notes, highlighted=creature is world.in_turn)
