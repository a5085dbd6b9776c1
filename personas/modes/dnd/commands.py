"""The character sheet, and the commands with which a person who is dungeon master has the books kept."""

from collections.abc import Callable
from random import Random
from typing import Annotated, Any, Literal, TypeVar

from personas.llm.answers import Writer
from personas.log.events import Event, Person
from personas.modes.dnd import dm_input, sheets
from personas.modes.dnd.engine import combat, encounters, magic, quest, rests
from personas.modes.dnd.engine.referee import Referee
from personas.modes.dnd.engine.world import DM, Combatant, Hero
from personas.modes.dnd.game import Game
from personas.modes.dnd.gm import prompts
from personas.modes.dnd.gm.actions import EASIEST, HARDEST
from personas.modes.dnd.gm.rulings import C, creature_named
from personas.modes.dnd.srd.rulebook import named, title
from personas.modes.mode import ModeCommand, ModeQuery
from personas.refusal import Refusal
from personas.scene.options import Option, Options
from personas.scene.state import Scene
from personas.text import folded, listing, literal

Affliction = Literal[
    "blinded", "frightened", "invisible", "paralyzed", "poisoned", "prone", "restrained", "stunned"
]
_MOST_ITEMS, _MOST_GOLD = 30, 1_000_000

Who = Annotated[str, Option('A hero or foe, or "party"', suggest="seats")]


class SheetOptions(Options):
    hero: Annotated[str | None, Option("Whose sheet, if not your own", suggest="seats")] = None


class CheckOptions(Options):
    skill: Annotated[str, Option('Such as "stealth", "dex save" or "Mira perception 15"', prose=True)]
    who: Annotated[str | None, Option("Who rolls, if not the whole party", suggest="seats")] = None
    difficulty: Annotated[int, Option("The number to reach", least=EASIEST, most=HARDEST)] = 12
    edge: Annotated[Literal["advantage", "disadvantage"] | None, Option("Roll two dice")] = None


class FightOptions(Options):
    foes: Annotated[str, Option('Such as "3 goblins and a wolf". "end" ends a fight', most=200)]
    budget: Annotated[bool, Option("Cut the foes down to what the party can face")] = True


class AmountOptions(Options):
    who: Who
    amount: Annotated[str, Option('A number or dice, such as "5" or "2d6 fire"', borrowable=True)] = ""
    condition: Annotated[Affliction | None, Option("A condition that damage adds, or that healing ends")] = (
        None
    )


class GiveOptions(Options):
    who: Who
    what: Annotated[str, Option('Such as "20 gold" or "2 potions". A minus takes away', most=60)]


class RestOptions(Options):
    length: Annotated[Literal["short", "long"], Option("How long the party rests")] = "short"


def _check(referee: Referee, options: CheckOptions) -> None:
    creatures, both = referee.world.creatures, f"{options.who or ''} {options.skill}"
    targets, rest = (dm_input.targets_first if options.who else dm_input.targets_anywhere)(creatures, both)
    check = dm_input.read_check(f"{rest} {options.edge or ''}")
    difficulty, edge = check.difficulty or options.difficulty, sum(check.advantages)
    for creature in targets:
        if check.is_save:
            referee.save(creature, max(check.skills, key=creature.save_bonus), difficulty, edge)
        else:
            referee.check(
                creature, max(check.skills, key=creature.check_bonus), difficulty, edge, check.ability
            )


def _fight(referee: Referee, options: FightOptions) -> None:
    world = referee.world
    if (folded(options.foes) == "end") != (world.fight is not None):
        raise Refusal(
            "A fight is on. `/dnd fight end` ends it." if world.fight else "There is no fight to end."
        )
    if world.fight:
        combat.break_off(referee, "🏳️ The fight is over")
        return
    groups, budget = dm_input.read_groups(options.foes, referee.random), encounters.budget(world, "high")
    combat.begin(referee, foes := encounters.build_encounter(world, groups, budget, capped=options.budget))
    for kind in dict.fromkeys(foe.kind for foe in foes if foe.kind and not named([foe.kind], foe.name)):
        referee.say(f"📖 The rulebook's nearest creature is used: {title(kind)}")
    if encounters.worth(foes) < encounters.worth(
        encounters.build_encounter(world, groups, budget, capped=False)
    ):
        referee.say("⚖️ The foes were cut down to what this party can face")


def _damage(referee: Referee, options: AmountOptions) -> None:
    targets, harms = _targets_and_amounts(referee, options)
    for target in targets:
        referee.say(f"💥 {target.name}")
        if options.condition:
            referee.afflict(target, options.condition)
        if any(amount for amount, _ in harms) or not options.condition:
            referee.hurt_by(target, harms)
    combat.end_if_over(referee)


def _heal(referee: Referee, options: AmountOptions) -> None:
    targets, amounts = _targets_and_amounts(referee, options, is_healing=True)
    for target in targets:
        referee.say("💚 Healing")
        referee.heal(target, max(sum(amount for amount, _ in amounts), 0))
        if target.effects.pop(options.condition or "", None):
            referee.add(f"no longer {options.condition}")


def _targets_and_amounts(
    referee: Referee, options: AmountOptions, *, is_healing: bool = False
) -> tuple[list[Combatant], list[tuple[int, str]]]:
    """Each amount is rolled, and comes with its type of damage."""
    creatures = referee.world.creatures
    # Typed without quotation marks, "Goblin 2 5" arrives as "Goblin" and "2 5".
    targets, rest = dm_input.targets_first(creatures, f"{options.who} {options.amount}")
    if is_healing and dm_input.means_all(rest):
        return targets, [(max(each.max_hp for each in targets), "")]
    parts = dm_input.read_amount(creatures, rest or ("0" if options.condition else ""))
    return targets, [(notation.roll(referee.random).total, kind) for notation, kind in parts]


def _give(referee: Referee, options: GiveOptions) -> None:
    party = referee.world.party
    receivers, rest = dm_input.targets_first(
        party, dm_input.with_receivers_first(party, f"{options.who} {options.what}")
    )
    for gift in dm_input.read_gifts(party, rest):
        count = int(gift.amount) if gift.amount.isdecimal() else referee.roll(gift.amount)
        for hero in receivers:
            _hand_to(referee, hero, gift.item, -count if gift.is_taken else count)


def _hand_to(referee: Referee, hero: Hero, item: str, count: int) -> None:
    forms = {folded(item), folded(item).removesuffix("s"), f"{folded(item)}s"}
    item = next((owned for owned in hero.items if folded(owned) in forms and item != dm_input.GOLD), item)
    held = hero.gold if item == dm_input.GOLD else hero.items.get(item, 0)
    if held + count < 0:
        raise Refusal(f"{hero.name} has {held:,} of that, and can't lose {-count:,}.")
    if held + count > _MOST_GOLD:
        raise Refusal(f"{hero.name} can't have more than {_MOST_GOLD:,} of anything.")
    if item == dm_input.GOLD:
        hero.gold += count
    elif held or len(hero.items) < _MOST_ITEMS:
        magic.give(hero, item, count)
    else:
        raise Refusal(f"{hero.name} can't carry more than {_MOST_ITEMS} kinds of thing.")
    times = " ×" if item[0] in "+0123456789" else ""
    referee.say(f"🎁 {hero.name} {'gains' if count > 0 else 'loses'} {abs(count)}{times} {item}")


def _rest(referee: Referee, options: RestOptions) -> None:
    _require_peace(referee)
    (rests.long_rest if options.length == "long" else rests.short_rest)(referee)


def _milestone(referee: Referee, _options: Options) -> None:
    _require_peace(referee)
    quest.meet_objective(referee)


async def _sheet(scene: Scene, person: Person, options: SheetOptions, _writer: Writer) -> str:
    seat = scene.seat_of(person)
    party = list(_game(scene).seen_from(seat).heroes.values())
    if options.hero:
        return sheets.sheet(_one_of(party, options.hero))
    return "\n\n".join(map(sheets.sheet, [hero for hero in party if seat and hero.id == seat.id] or party))


async def _suggest(scene: Scene, person: Person, _options: Options, writer: Writer) -> str:
    world = _led_by(scene, person).world
    ideas = await writer.write(prompts.suggestions(scene, world, writer.context))
    ahead = "; ".join(world.objectives[world.objectives_met :])
    return f"{ideas}\n\n**Objectives ahead:** {literal(ahead)}\n**Villain:** {literal(world.villain)}"


def _game(scene: Scene) -> Game:
    if not isinstance(scene.play, Game):
        raise Refusal("That works in a game that was started with `/dnd start`.")
    return scene.play


def _led_by(scene: Scene, person: Person) -> Game:
    game, seat = _game(scene), scene.seat_of(person)
    if seat is None or seat.id != DM:
        raise Refusal("Only the dungeon master can do that. A player just says what they do.")
    if game.world.outcome:
        raise Refusal("The quest is over. Tell its epilogue.")
    return game


def _require_peace(referee: Referee) -> None:
    if referee.world.fight:
        raise Refusal("Not during a fight. `/dnd fight end` ends it.")


def _one_of(creatures: list[C], who: str) -> C:
    if (creature := creature_named(creatures, who)) is None:
        raise Refusal(f'There is no "{who}" here. Choose {listing([each.name for each in creatures], "or")}.')
    return creature


OptionsT = TypeVar("OptionsT", bound=Options)


def _bookkeeping(
    name: str, about: str, options: type[OptionsT], rules: Callable[[Referee, OptionsT], None]
) -> ModeCommand[OptionsT]:
    def decide(scene: Scene, person: Person, given: OptionsT, random: Random) -> list[Event]:
        return _led_by(scene, person).rule(lambda referee: rules(referee, given), random, person=person)

    return ModeCommand(f"dnd {name}", about, options, decide)


COMMANDS: tuple[ModeCommand[Any] | ModeQuery[Any], ...] = (
    ModeQuery("sheet", "Show a hero's character sheet", SheetOptions, _sheet),
    _bookkeeping("check", "As dungeon master, call for a check or a save", CheckOptions, _check),
    _bookkeeping("fight", "As dungeon master, begin or end a fight", FightOptions, _fight),
    _bookkeeping("damage", "As dungeon master, deal damage", AmountOptions, _damage),
    _bookkeeping("heal", "As dungeon master, restore hit points", AmountOptions, _heal),
    _bookkeeping("give", "As dungeon master, give or take gold and items", GiveOptions, _give),
    _bookkeeping("rest", "As dungeon master, let the party rest", RestOptions, _rest),
    _bookkeeping("milestone", "As dungeon master, declare the objective met", Options, _milestone),
    ModeQuery("dnd suggest", "As dungeon master, get ideas in private", Options, _suggest),
)
