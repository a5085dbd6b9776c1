"""Short and long rests."""

from personas.modes.dnd.engine.referee import Referee
from personas.modes.dnd.engine.world import Hero


def short_rest(referee: Referee) -> None:
    referee.say("🏕️ The party takes a short rest")
    for hero in referee.world.party:
        referee.calm(hero)
        healing = 0
        while hero.hit_dice and hero.hit_points + healing < hero.max_hp:
            hero.hit_dice -= 1
            healing += max(referee.roll(f"1d{hero.rules.hit_die}") + hero.modifier("constitution"), 1)
        if healing:
            referee.heal(hero, healing)
        if hero.rules.feature == "Arcane Recovery":
            _recover_slots(referee, hero)
        elif hero.rules.feature != "Favored Enemy":
            hero.uses = min(hero.uses + 1, hero.max_uses)


def long_rest(referee: Referee) -> None:
    referee.say("🏕️ The party takes a long rest · hit points, spell slots and features are restored")
    referee.world.long_rested = True
    for hero in referee.world.party:
        hero.hit_points, hero.hit_dice, hero.effects = hero.max_hp, hero.level, {}
        hero.slots, hero.uses = list(hero.max_slots), hero.max_uses
        hero.successes = hero.failures = 0


def rest_if_allowed(referee: Referee, *, is_long: bool) -> None:
    """The party has one long rest for each objective, unless a person who is dungeon master grants more."""
    if is_long and not referee.world.long_rested:
        long_rest(referee)
        return
    short_rest(referee)
    if is_long:
        referee.add("there is no time for another long one before the next objective")


def _recover_slots(referee: Referee, hero: Hero) -> None:
    levels = allowance = (hero.level + 1) // 2 if hero.uses else 0
    for level in range(len(hero.slots), 0, -1):
        while level <= levels and hero.slots[level - 1] < hero.max_slots[level - 1]:
            hero.slots[level - 1] += 1
            levels -= level
    if levels < allowance:
        hero.uses -= 1
        referee.add(f"{hero.name} uses Arcane Recovery")
