"""Moving through the objectives. Each is a milestone, and the last is the victory."""

from personas.modes.dnd.engine.heroes import level_up
from personas.modes.dnd.engine.magic import give
from personas.modes.dnd.engine.referee import Referee
from personas.modes.dnd.srd.rulebook import POTION, TOP_LEVEL


def meet_objective(referee: Referee) -> None:
    world = referee.world
    referee.say(f"⭐ Objective met: {world.objective}")
    if world.on_last_objective:
        world.outcome = "victory"
    world.objectives_met += 1
    world.since_objective, world.long_rested = 0, False
    if world.outcome:
        return
    for hero in world.party:
        if hero.level < TOP_LEVEL:
            level_up(hero)
    finder = min(world.party, key=lambda hero: hero.items.get(POTION, 0))
    give(finder, POTION, 1)
    referee.say(f"🎖️ The party reaches level {world.party[0].level} · {finder.name} finds a {POTION}")
    referee.say(f"🧭 Next: {world.objective}")
