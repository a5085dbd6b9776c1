"""The character sheet, and the commands with which a person who is dungeon master has the books kept."""

import re
from collections.abc import Callable
from random import Random
from typing import Annotated, Any, Literal, TypeVar

from personas.answers import Writer
from personas.dice import dice, read_parts
from personas.events import Event, Person
from personas.modes.dnd import cards, combat, encounters, heroes, magic, prompts, quest
from personas.modes.dnd.actions import EASIEST, HARDEST
from personas.modes.dnd.game import Game
from personas.modes.dnd.referee import Referee
from personas.modes.dnd.rulebook import ABILITIES, DAMAGE_TYPES, POTION, named, skill_named
from personas.modes.dnd.rulings import C, creature_named
from personas.modes.dnd.world import DM
from personas.modes.mode import Consultation, Move
from personas.options import Option, Options
from personas.prompt import language_rule
from personas.refusal import Refusal
from personas.scene import Scene
from personas.text import folded, listing, literal, one_line

Affliction = Literal[
    "blinded", "frightened", "invisible", "paralyzed", "poisoned", "prone", "restrained", "stunned"
]
_MOST_ITEMS, _MOST_GOLD = 30, 1_000_000

_GIFT = re.compile(
    r"(?P<minus>-)? ?(?:(?P<dice>\d*d\d+(?: ?[+-] ?(?:\d*d)?\d+)*)\b|(?P<number>\d{1,3}(?:,\d{3})+|\d+))?"
    r" ?(?:an? |the )?(?P<item>.*)",
    re.IGNORECASE,
)
Who = Annotated[str, Option('A hero or foe, or "party"', suggest="seats")]


class SheetOptions(Options):
    hero: Annotated[str | None, Option("Whose sheet, if not your own", suggest="seats")] = None


class CheckOptions(Options):
    skill: Annotated[str, Option('Such as "stealth", "dex save" or "Mira perception 15"')]
    who: Annotated[str | None, Option("Who rolls, if not the whole party", suggest="seats")] = None
    difficulty: Annotated[int, Option("The number to reach", least=EASIEST, most=HARDEST)] = 12
    edge: Annotated[Literal["advantage", "disadvantage"] | None, Option("Roll two dice")] = None


class FightOptions(Options):
    foes: Annotated[str, Option('Such as "3 goblins and a wolf". "end" ends a fight', most=200)]
    budget: Annotated[bool, Option("Cut the foes down to what the party can face")] = True


class AmountOptions(Options):
    who: Who
    amount: Annotated[str, Option('A number or dice, such as "5" or "2d6 fire"')]
    condition: Annotated[Affliction | None, Option("A condition that damage adds, or that healing ends")] = (
        None
    )


class GiveOptions(Options):
    who: Who
    what: Annotated[str, Option('Such as "20 gold" or "2 potions". A minus takes away', most=60)]


class RestOptions(Options):
    length: Annotated[Literal["short", "long"], Option("How long the party rests")] = "short"


def _check(referee: Referee, options: CheckOptions) -> None:
    if (skill := skill_named(options.skill)) is None:
        raise Refusal(f'"{options.skill}" is no skill or ability. Try stealth, perception or dex save.')
    creatures = referee.world.creatures
    within = creature_named(creatures, options.skill)
    rest = folded(options.skill).replace(folded(within.name) if within else "", "")
    typed = re.findall(r"(?:[+-] ?)?\d+", rest)
    if len(typed) > 1 or (typed and not (typed[0].isdecimal() and EASIEST <= int(typed[0]) <= HARDEST)):
        raise Refusal(
            f"A check takes one number, its difficulty from {EASIEST} to {HARDEST}. Bonuses come from the sheet."
        )
    difficulty = int(typed[0]) if typed else options.difficulty
    test = referee.save if "sav" in options.skill.lower() and skill in ABILITIES else referee.check
    for creature in _chosen(referee, creatures, options.who or (within.name if within else "party")):
        test(creature, skill, difficulty, {"advantage": 1, "disadvantage": -1, None: 0}[options.edge])


def _fight(referee: Referee, options: FightOptions) -> None:
    world = referee.world
    if (folded(options.foes) == "end") != (world.fight is not None):
        raise Refusal(
            "A fight is on. `/dnd fight end` ends it." if world.fight else "There is no fight to end."
        )
    if world.fight:
        combat.break_off(referee, "🏳️ The fight is over")
    elif groups := encounters.read_groups(options.foes):
        combat.begin(
            referee,
            foes := encounters.muster(world, groups, encounters.budget(world, "high"), capped=options.budget),
        )
        asked = encounters.muster(world, groups, encounters.budget(world, "high"), capped=False)
        if encounters.worth(foes) < encounters.worth(asked):
            referee.say("⚖️ The foes were cut down to what this party can face")
    else:
        raise Refusal('Name the foes, such as "3 goblins and a wolf".')


def _damage(referee: Referee, options: AmountOptions) -> None:
    targets, typed = _who_and_what(referee, referee.world.creatures, options.who, options.amount)
    harms = _amounts(referee, typed)
    for target in targets:
        referee.say(f"💥 {target.name}")
        if options.condition:
            referee.afflict(target, options.condition)
        if any(amount for amount, _ in harms) or not options.condition:
            referee.hurt_by(target, harms)
    combat.settle(referee)


def _heal(referee: Referee, options: AmountOptions) -> None:
    targets, typed = _who_and_what(referee, referee.world.creatures, options.who, options.amount)
    amount = max(sum(amount for amount, _ in _amounts(referee, typed)), 0)
    for target in targets:
        referee.say("💚 Healing")
        referee.heal(target, amount)
        if target.effects.pop(options.condition or "", None):
            referee.add(f"no longer {options.condition}")


def _give(referee: Referee, options: GiveOptions) -> None:
    receivers, what = _who_and_what(referee, referee.world.party, options.who, options.what)
    parts = _GIFT.fullmatch(what.replace("−", "-").replace("–", "-"))
    assert parts
    count = referee.roll(parts["dice"]) if parts["dice"] else int((parts["number"] or "1").replace(",", ""))
    count, item = -count if parts["minus"] else count, parts["item"] or "gold"
    if re.match(r"[\d.,+*/×-]|[xk]\b", item):
        raise Refusal(f'I can\'t tell how many "{what}" is. Give one number or dice, such as 20 or 2d6+3.')
    is_gold = folded(item) in ("gold", "gp", "coins", "gold pieces", "gold coins")
    if re.fullmatch(r"(healing |health )?potions?( of healing)?", folded(item)):
        item = POTION
    for hero in receivers:
        item = next((owned for owned in hero.items if folded(owned) == folded(item)), item)
        held = hero.gold if is_gold else hero.items.get(item, 0)
        if not 0 <= held + count <= _MOST_GOLD:
            raise Refusal(f"{hero.name} has {held} of that, and can't have {held + count:,}.")
        if not (is_gold or held) and len(hero.items) >= _MOST_ITEMS:
            raise Refusal(f"{hero.name} can't carry more than {_MOST_ITEMS} kinds of thing.")
        if is_gold:
            hero.gold += count
        else:
            magic.give(hero, item, count)
        referee.say(
            f"🎁 {hero.name} {'gains' if count > 0 else 'loses'} {abs(count)} {'gold' if is_gold else item}"
        )


def _rest(referee: Referee, options: RestOptions) -> None:
    _require_peace(referee)
    (heroes.long_rest if options.length == "long" else heroes.short_rest)(referee)


def _milestone(referee: Referee, _options: Options) -> None:
    _require_peace(referee)
    quest.meet_objective(referee)


async def _sheet(scene: Scene, person: Person, options: SheetOptions, _writer: Writer) -> str:
    party = list(_game(scene).world.heroes.values())
    seat = scene.seat_of(person)
    if options.hero:
        return cards.sheet(_one_of(party, options.hero))
    return "\n\n".join(map(cards.sheet, [hero for hero in party if seat and hero.id == seat.id] or party))


async def _suggest(scene: Scene, person: Person, _options: Options, writer: Writer) -> str:
    world, language = _led_by(scene, person).world, language_rule(scene.opened.language, "the quest")
    ideas = await writer.write(prompts.suggestions(scene, world, language, writer.room))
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


def _who_and_what(referee: Referee, creatures: list[C], who: str, what: str) -> tuple[list[C], str]:
    """Typed without quotation marks, "Goblin 2 5" arrives as "Goblin" and "2 5"."""
    both = one_line(f"{who} {what}")
    for creature in sorted(creatures, key=lambda creature: -len(creature.name)):
        if both.lower().startswith(f"{creature.name.lower()} "):
            return [creature], both[len(creature.name) + 1 :]
    return _chosen(referee, creatures, who), one_line(what)


def _chosen(referee: Referee, creatures: list[C], who: str) -> list[C]:
    if folded(who) in ("party", "all", "everyone", "everybody"):
        return [creature for creature in creatures if creature.id in referee.world.heroes]
    return [_one_of(creatures, who)]


def _one_of(creatures: list[C], who: str) -> C:
    if (creature := creature_named(creatures, who)) is None:
        raise Refusal(f'There is no "{who}" here. Choose {listing([each.name for each in creatures], "or")}.')
    return creature


def _amounts(referee: Referee, typed: str) -> list[tuple[int, str]]:
    """Each part, rolled, with its type of damage."""
    parts = read_parts(typed)
    if not any(map(str.isdecimal, typed)) or (parts[0].label and parts[0].notation == dice("0")):
        raise Refusal(f'`amount` must be a number or dice, such as 5 or 2d6, not "{typed}".')
    return [
        (notation.roll(referee.random).total, named(DAMAGE_TYPES, label) or label.lower())
        for notation, label in parts
    ]


OptionsT = TypeVar("OptionsT", bound=Options)


def _bookkeeping(
    name: str, about: str, options: type[OptionsT], rules: Callable[[Referee, OptionsT], None]
) -> Move[OptionsT]:
    def decide(scene: Scene, person: Person, given: OptionsT, random: Random) -> list[Event]:
        return _led_by(scene, person).rule(lambda referee: rules(referee, given), random, person=person)

    return Move(f"dnd {name}", about, options, decide)


COMMANDS: tuple[Move[Any] | Consultation[Any], ...] = (
    Consultation("sheet", "Show a hero's character sheet", SheetOptions, _sheet),
    _bookkeeping("check", "As dungeon master, call for a check or a save", CheckOptions, _check),
    _bookkeeping("fight", "As dungeon master, begin or end a fight", FightOptions, _fight),
    _bookkeeping("damage", "As dungeon master, deal damage", AmountOptions, _damage),
    _bookkeeping("heal", "As dungeon master, restore hit points", AmountOptions, _heal),
    _bookkeeping("give", "As dungeon master, give or take gold and items", GiveOptions, _give),
    _bookkeeping("rest", "As dungeon master, let the party rest", RestOptions, _rest),
    _bookkeeping("milestone", "As dungeon master, declare the objective met", Options, _milestone),
    Consultation("dnd suggest", "As dungeon master, get ideas in private", Options, _suggest),
)
