"""A fight from initiative to its end."""

from personas.modes.dnd.engine import quest
from personas.modes.dnd.engine.attacks import monster_turn
from personas.modes.dnd.engine.encounters import worth
from personas.modes.dnd.engine.referee import Referee
from personas.modes.dnd.engine.world import Combatant, Fight, Foe, Hero
from personas.text import listing

_EXPERIENCE_A_COIN = 10


def begin(referee: Referee, foes: list[Foe], *, climax: bool = False) -> None:
    world = referee.world
    fighters: list[Combatant] = [*world.party, *foes]
    rolls = [(referee.d20(each.modifier("dexterity")).total, each) for each in fighters]
    rolls.sort(key=lambda roll: -roll[0])
    world.fight = Fight(
        foes={foe.id: foe for foe in foes}, order=[each.id for _, each in rolls], climax=climax
    )
    world.fought = [*world.fought[-4:], foes[0].name.rstrip(" 0123456789")]
    referee.say(
        f"⚔️ {'The final fight' if climax else 'A fight'} begins: {listing([foe.name for foe in foes])}"
    )
    referee.say(f"🎲 Initiative · {', '.join(f'{each.name} {total}' for total, each in rolls)}")


def is_automatic(creature: Combatant | None) -> bool:
    """Whether code plays this creature's turn."""
    return creature is not None and (isinstance(creature, Foe) or creature.helpless)


def play_automatic_turns(referee: Referee) -> None:
    """Play turns until a hero can choose, or the round is over."""
    world = referee.world
    while (creature := world.in_turn) and is_automatic(creature):
        if isinstance(creature, Hero) and creature.dying:
            referee.death_save(creature)
        elif isinstance(creature, Foe) and not creature.helpless:
            monster_turn(referee, creature)
        elif creature.is_up:
            referee.say(f"💤 {creature.name} can't act")
        end_turn(referee)
        if world.fight and world.fight.turn == 0:
            return


def end_turn(referee: Referee) -> None:
    world = referee.world
    if creature := world.in_turn:
        for name, effect in list(creature.effects.items()):
            if creature.is_up and effect.save and referee.save(creature, effect.save, effect.difficulty):
                del creature.effects[name]
                referee.add(f"no longer {name}")
    end_if_over(referee)
    if fight := world.fight:
        fight.turn = (fight.turn + 1) % len(fight.order)
        fight.round += fight.turn == 0
        fight.bonus_action_used = False
        if creature := world.in_turn:
            referee.lapse(creature, "on its turn")


def end_if_over(referee: Referee) -> None:
    """End the fight, or the quest, if one side has nobody standing."""
    world = referee.world
    if not any(hero.is_up for hero in world.party):
        world.fight, world.outcome = None, "defeat"
        referee.say("💀 The whole party has fallen")
    elif (fight := world.fight) and not world.foes:
        coins = -(-worth(list(fight.foes.values())) // _EXPERIENCE_A_COIN // len(world.party))
        for hero in world.party:
            hero.gold += coins
        break_off(referee, f"🏆 The fight is won · {coins} gold each")
        if fight.climax:
            quest.meet_objective(referee)
    elif world.fight is None:
        _tend_the_fallen(referee)


def break_off(referee: Referee, line: str) -> None:
    world = referee.world
    world.fight, world.since_fight = None, 0
    referee.say(line)
    for hero in world.party:
        referee.calm(hero)
    _tend_the_fallen(referee)


def _tend_the_fallen(referee: Referee) -> None:
    """With no foe about, the party has time to bring its fallen round."""
    for hero in referee.world.party:
        if not hero.is_up:
            referee.say(f"🩹 {hero.name} is brought round")
            referee.heal(hero, 1)
