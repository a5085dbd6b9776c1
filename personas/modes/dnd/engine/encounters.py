"""Choosing foes that a party can face."""

import re
from random import Random

from personas.modes.dnd.engine.world import Foe, World
from personas.modes.dnd.srd.rulebook import Hardship, named, rulebook, title
from personas.text import distinct, one_line, shorten

MOST_FOES = 8
_OTHER_NAMES = {"rat": "giant rat", "spider": "giant spider", "bat": "giant bat", "thug": "tough"}
_OTHER_NAMES |= {"bear": "brown bear", "dog": "mastiff", "hag": "green hag", "dragon": "red dragon wyrmling"}
_PLURALS = (("", ""), ("ies", "y"), ("ves", "f"), ("es", ""), ("s", ""))


def budget(world: World, hardship: Hardship) -> int:
    """The SRD's, less for a party under four: at its full figures, a lone hero nearly always dies."""
    full = sum(rulebook().budgets[hardship][hero.level - 1] for hero in world.party)
    return full * min(len(world.party) + 2, 6) // 6


def worth(foes: list[Foe]) -> int:
    return sum(rulebook().rating(foe.challenge).experience for foe in foes)


def build_encounter(
    world: World,
    groups: list[tuple[str, int]],
    allowance: int,
    *,
    capped: bool = True,
    at_full_strength: bool = False,
) -> list[Foe]:
    """As much of each (creature, count) as the allowance of experience buys. There is always at least one."""
    book, foes = rulebook(), list[Foe]()
    most = min(2 * len(world.party) + 1, MOST_FOES) if capped else MOST_FOES
    for number, (called, count) in enumerate(groups):
        name, kind = _identify(called)
        left = allowance - worth(foes)
        rating = book.rating(book.monsters[kind].challenge) if kind else None
        is_pushover = at_full_strength and rating is not None and rating.experience * 3 < left
        if rating is None or is_pushover or (capped and rating.experience > left):
            # A lesser or greater one of its kind keeps the story's name.
            share = left // (len(groups) - number) // (count if rating is None else 1)
            kind, rating = None, [book.ratings[0], *(r for r in book.ratings if r.experience <= share)][-1]
        affordable = left // rating.experience if capped else count
        count = max(min(count, affordable, most - len(foes)), 0 if foes else 1)
        hit_points = (book.monsters[kind] if kind else rating).hit_points
        for index in range(1, count + 1):
            taken = [creature.name for creature in (*world.heroes.values(), *foes)]
            foes.append(
                Foe(
                    id=f"foe{len(foes) + 1}",
                    name=distinct(f"{name} {index}" if count > 1 else name, taken),
                    kind=kind,
                    challenge=rating.challenge,
                    hit_points=hit_points,
                    max_hp=hit_points,
                )
            )
    return foes


def something_new(world: World, random: Random) -> str:
    book, allowance = rulebook(), max(budget(world, "low"), 25)
    fitting = [
        name
        for name, it in book.monsters.items()
        if it.challenge > 0 and book.rating(it.challenge).experience <= allowance
    ]
    return random.choice([name for name in fitting if title(name) not in world.fought] or fitting)


def is_plural(called: str) -> bool:
    """Whether it names several of a creature in the rulebook."""
    return _identify(called)[1] is not None and not named([*rulebook().monsters, *_OTHER_NAMES], called)


def _identify(called: str) -> tuple[str, str | None]:
    """What to call the creature, and its entry in the rulebook if it has one."""
    monsters = rulebook().monsters
    called = re.sub(r"(?i)^((the|an?|\d+|nearest|closest|another|some) )+", "", one_line(called)) or "Foe"
    for singular in (
        called.removesuffix(plural) + end for plural, end in _PLURALS if called.endswith(plural)
    ):
        if found := named(monsters, singular) or _OTHER_NAMES.get(named(_OTHER_NAMES, singular) or ""):
            return title(shorten(singular, 30)), found
    return title(shorten(called, 30)), None
