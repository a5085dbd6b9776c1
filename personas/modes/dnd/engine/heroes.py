"""Making heroes, raising their level and resting them."""

from personas.modes.dnd.engine.world import Hero
from personas.modes.dnd.srd.rulebook import ABILITIES, POTION, rulebook

LARGEST_PARTY = 8
_STARTING_GOLD = 15


def new_hero(seat: str, name: str, character_class: str, level: int = 1) -> Hero:
    rules = rulebook().classes[character_class]
    hit_points = rules.hit_die + rules.abilities[ABILITIES.index("constitution")]
    hero = Hero(
        id=seat,
        name=name,
        character_class=character_class,
        level=1,
        hit_points=hit_points,
        max_hp=hit_points,
        hit_dice=1,
        slots=list(rules.slots[0]),
        uses=rules.uses[0],
        gold=_STARTING_GOLD,
        items=dict.fromkeys((*rules.gear, POTION), 1),
    )
    while hero.level < level:
        level_up(hero)
    return hero


def level_up(hero: Hero) -> None:
    spent_slots = [most - left for most, left in zip(hero.max_slots, hero.slots, strict=True)]
    spent_uses = hero.max_uses - hero.uses
    hero.level += 1
    gain = hero.rules.hit_die // 2 + 1 + hero.modifier("constitution")
    hero.max_hp += gain
    hero.hit_points += gain if hero.is_up else 0
    hero.hit_dice += 1
    hero.slots = [most - spent for most, spent in zip(hero.max_slots, [*spent_slots, 0], strict=False)]
    hero.uses = hero.max_uses - spent_uses
