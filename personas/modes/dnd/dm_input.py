"""Reading what a dungeon master types after a command. Every word is read, or the command is refused."""

import re
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

from personas.dice import Part, dice, read_advantage, read_parts
from personas.modes.dnd.engine.encounters import MOST_FOES, is_plural
from personas.modes.dnd.engine.world import Hero
from personas.modes.dnd.gm.actions import EASIEST, HARDEST
from personas.modes.dnd.gm.rulings import C
from personas.modes.dnd.srd.rulebook import (
    ABILITIES,
    DAMAGE_TYPES,
    POTION,
    SKILLS,
    named,
    rulebook,
    skill_named,
)
from personas.numbers import with_leading_digits
from personas.refusal import Refusal
from personas.text import folded, listing, one_line

GOLD = "gold"
_DIFFICULTIES = set(map(str, range(EASIEST, HARDEST + 1)))

_PARTY = re.compile(r"(?:the )?(?:whole )?(?:party|all|everyone|everybody)\b", re.IGNORECASE)
_JOINT = re.compile(r"[\s,&:]*(?:and\b)?\s*(?P<excepting>(?:except(?: for)?|but)\b)?\s*", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d][\w'’-]*")
_CHECK_WORDS = re.compile(
    r"\b(?:checks?|saves?|saving|throws?|rolls?|makes?|dc|difficulty|vs|against|at|for|an?|with|and|or|on)(?![a-z])"
    r"|\b(?:no|without) (?:dis)?adv\w*|\bto [^\d]*"
)
_VERB = re.compile(r"(?:(?:takes?|gets?|gains?|regains?|heals?|for|by|with) )*", re.IGNORECASE)
_GIFT = re.compile(
    r"""(?P<sign>-|\+(?=[ ]?[\dd]+[ ]?(?:gold|gp|$)))?[ ]?
        (?:(?P<dice>\d*d\d+(?:[ ]?[+-][ ]?(?:\d*d)?\d+)*)\b
          |(?P<number>\d{1,3}(?:,\d{3})+|\d+)(?!\d|[ -]?(?:ft|feet|foot|lbs?|m)\b)(?:[ ]?[x×](?=[ ]))?)?
        [ ]?(?:an?[ ]|the[ ])?(?P<item>.*?)(?:[ ][x×][ ]?(?P<times>\d+))?(?:[ ](?:each|apiece))?""",
    re.IGNORECASE | re.VERBOSE,
)
# Not within "1,000 gold" or "flint and steel".
_NEXT_GIFT = re.compile(
    r", (?:and )?| (?:and|&) (?=-?\d|d\d|an? |the |one |two |three |gold\b|potion)", re.IGNORECASE
)
_NOT_AN_ITEM = re.compile(
    r"^(?:[.,*/×+-](?!(?<=\+)\d )|\d+(?![\d -]*(?:ft|feet|foot|lbs?|m)\b)|[xk]\b)",
    re.IGNORECASE,
)
_LOSS = re.compile(r"(?:loses?|pays?|spends?|drops?|uses?|minus|remove|away) ", re.IGNORECASE)
_CAUSE = re.compile(r" (?:from|because of) an? (?!.*(?:\+|\bplus\b|\dd\d)).*", re.IGNORECASE)
_GROUP = re.compile(
    r"(?:(?P<before>\d*d\d+(?:\+\d+)?|\d+)(?: ?[x×])? )?(?P<name>.+?)(?: \(?[x×] ?(?P<after>\d+)\)?)?",
    re.IGNORECASE,
)


class Check(NamedTuple):
    """A check or a save that a dungeon master calls for."""

    # Each creature uses the one that it is best at.
    skills: list[str]
    # If it isn't the skill's usual one, as in "Strength (Intimidation)".
    ability: str | None
    is_save: bool
    difficulty: int | None
    # 1 for advantage and -1 for disadvantage.
    advantages: set[int]


class Gift(NamedTuple):
    """Gold or an item that a dungeon master gives or takes."""

    item: str
    # Dice, or a number.
    amount: str
    is_taken: bool


def targets_first(creatures: Sequence[C], typed: str) -> tuple[list[C], str]:
    """Those whom the text begins with, as in "Mira and Goblin 2" or "party except Mira", and the rest of it."""
    targets, rest = _targets(creatures, one_line(typed))
    if not targets:
        names = listing([each.name for each in creatures], "or")
        raise Refusal(f'"{typed[:40]}" doesn\'t begin with anybody here. Choose {names}, or "party".')
    return targets, rest[_matched(_VERB, rest) :]


def targets_anywhere(creatures: Sequence[C], typed: str) -> tuple[list[C], str]:
    """The whole party, if nobody is named."""
    typed = one_line(typed)
    for word in _WORD.finditer(typed):
        targets, rest = _targets(creatures, typed[word.start() :])
        if targets:
            return targets, f"{typed[: word.start()]} {rest}"
    return _targets(creatures, "party")[0], typed


def _targets(creatures: Sequence[C], text: str) -> tuple[list[C], str]:
    chosen: dict[str, C] = {}
    excepting, rest = False, text
    while found := _next_target(creatures, text):
        group, length = found
        if excepting:
            chosen = {key: each for key, each in chosen.items() if each not in group}
        else:
            chosen |= {each.id: each for each in group}
        rest = text[length:]
        joint = _JOINT.match(rest)
        assert joint
        text, excepting = rest[joint.end() :], excepting or bool(joint["excepting"])
    return list(chosen.values()), rest.lstrip(" ,:")


def _next_target(creatures: Sequence[C], text: str) -> tuple[list[C], int] | None:
    """Whom the first words name, and how long those words are."""
    for creature in sorted(creatures, key=lambda each: -len(each.name)):
        length = len(creature.name)
        if folded(text[:length]) == folded(creature.name) and not re.match(r"[\w'’]", text[length:]):
            return [creature], length
    if party := _PARTY.match(text):
        return [each for each in creatures if isinstance(each, Hero)], party.end()
    word = folded(text[: (length := _matched(_WORD, text))])
    if len(word) < 3:
        return None
    if plural := [each for each in creatures if word in _plurals(each.name)]:
        return plural, length
    alike = [each for each in creatures if word != "the" and word in folded(each.name).split()]
    if len(alike) > 1:
        raise Refusal(f"Which do you mean: {listing([each.name for each in alike], 'or')}?")
    return (alike, length) if alike else None


def _plurals(name: str) -> set[str]:
    words = folded(name).split()
    return {form for word in words for form in (f"{word}s", f"{word}es", f"{word.removesuffix('f')}ves")}


def read_check(typed: str) -> Check:
    advantages, text = read_advantage(folded(typed))
    if not (skills := list(dict.fromkeys(filter(None, map(skill_named, text.split(" or ")))))):
        raise Refusal(f'"{typed.strip()}" is no skill or ability. Try stealth, perception or dex save.')
    numbers = re.findall(r"(?:[+-] ?)?\d+", text)
    if len(numbers) > 1 or not all(each in _DIFFICULTIES for each in numbers):
        raise Refusal(
            f"A check takes one number, its difficulty from {EASIEST} to {HARDEST}. Bonuses come from the sheet."
        )
    abilities = [each for each in ABILITIES if named([each, each[:3]], text)]
    ability = abilities[0] if len(abilities) == 1 and set(skills) <= SKILLS.keys() else None
    known = {
        form for name in (*skills, ability or "") for form in (*name.split(), name.replace(" ", ""), name[:3])
    }
    if unread := [word for word in _WORD.findall(_CHECK_WORDS.sub(" ", text)) if word not in known]:
        raise Refusal(
            f'I don\'t know what "{unread[0]}" means here, so I rolled nothing. A check takes who rolls, one skill '
            'or ability (or a choice, with "or"), a difficulty, and advantage or disadvantage.'
        )
    is_save = "sav" in text and set(skills) <= set(ABILITIES)
    return Check(skills, ability, is_save, int(numbers[0]) if numbers else None, advantages)


def read_amount(creatures: Sequence[C], typed: str) -> list[Part]:
    """Hit points, with each part's label as its type of damage."""
    typed = with_leading_digits(_CAUSE.sub("", typed))
    if other := named([each.name for each in creatures], typed):
        raise Refusal(f"Put {other} before the amount. For another amount, give the command again.")
    parts = read_parts(typed)
    first = parts[0].notation
    if not any(map(str.isdecimal, typed)) or (parts[0].label and first == dice("0")):
        raise Refusal(f'`amount` must be a number or dice, such as 5 or 2d6, not "{typed}".')
    if first.modifier < 0 and not first.dice:
        raise Refusal(
            "`amount` can't be negative. `/dnd damage` takes hit points, and `/dnd heal` gives them."
        )
    for _, label in parts:
        if condition := named(rulebook().conditions, label):
            raise Refusal(f"For a condition, add `condition:{condition}` after the amount.")
        if named(["temp", "temporary", "thp"], label):
            raise Refusal("Greenroom keeps no temporary hit points, so I changed nothing.")
        if len(types := [kind for kind in DAMAGE_TYPES if named([kind], label)]) > 1:
            raise Refusal(f"Give each type its own amount, as in `3 {types[0]} + 2 {types[1]}`.")
    return [Part(notation, _damage_type(label)) for notation, label in parts]


def means_all(typed: str) -> bool:
    return bool(
        re.fullmatch(
            r"(?:back )?(?:up )?(?:to )?(?:full|fully|max|all)(?: health| hp| hit points)?", folded(typed)
        )
    )


def _damage_type(label: str) -> str:
    words = re.sub(r"\b(?:hit points?|points?|of|damage|dmg|hp|each)\b", "", label.lower())
    return named(DAMAGE_TYPES, label) or one_line(words)


def with_receivers_first(creatures: Sequence[C], typed: str) -> str:
    """From "a key to Bram", "Bram a key"."""
    what, _, who = one_line(typed).rpartition(" to ")
    targets, rest = _targets(creatures, who)
    return f"{who}: {what}" if what and targets and not rest and not _targets(creatures, what)[0] else typed


def read_gifts(party: Sequence[Hero], typed: str) -> list[Gift]:
    for name in (hero.name for hero in party):
        if any(
            form in folded(typed).replace("’", "'") for form in (f"{folded(name)}'s ", f"from {folded(name)}")
        ):
            raise Refusal(f"To move a thing, take it with `/dnd give {name} -1 THING`, and then give it.")
    return [_gift(each) for each in _NEXT_GIFT.split(typed.replace("−", "-").replace("–", "-"))]


def _gift(typed: str) -> Gift:
    loss = _matched(_LOSS, typed := typed.strip('"“” '))
    parts = _GIFT.fullmatch(with_leading_digits(typed[loss:]))
    assert parts
    amounts, item = (
        [each for each in parts.group("dice", "number", "times") if each],
        parts["item"].strip('"“”'),
    )
    if named(["split", "shared", "share", "between", "among"], item):
        raise Refusal("Each hero gets the whole amount, so give the share of one, such as `party 30 gold`.")
    if len(amounts) > 1 or not (amounts or item) or _NOT_AN_ITEM.search(item):
        raise Refusal(f'I can\'t tell how many "{typed}" is. Give one number or dice, such as 20 or 2d6+3.')
    if folded(item) in ("", "gold", "gp", "coins", "gold pieces", "gold coins", "gold piece", "gold coin"):
        item = GOLD
    elif re.fullmatch(r"(healing |health )?potions?( of healing)?", folded(item)):
        item = POTION
    return Gift(item, amounts[0].replace(",", "") if amounts else "1", bool(loss) or parts["sign"] == "-")


def read_groups(typed: str, random: Random) -> list[tuple[str, int]]:
    """Each kind of foe and how many, from "3 goblins and a wolf", "1d4 kobolds" or "goblin x2"."""
    groups = []
    for part in filter(None, map(one_line, re.split(r",|;|&|\band\b|(?<!\d)\+", typed))):
        found = _GROUP.fullmatch(with_leading_digits(part))
        assert found
        name, counts = found["name"], [each for each in found.group("before", "after") if each]
        if len(counts) > 1 or any(map(str.isdecimal, name)):
            raise Refusal(
                f'I can\'t read the numbers in "{part}". Give a count and a name, such as "3 goblins".'
            )
        if not counts and is_plural(name):
            raise Refusal(f'How many are "{part}"? Give a count, such as "3 goblins".')
        groups.append((name, dice(counts[0].lower()).roll(random).total if counts else 1))
    counts_each = [count for _, count in groups]
    if not groups or min(counts_each) < 1 or sum(counts_each) > MOST_FOES:
        raise Refusal(f'Name 1 to {MOST_FOES} foes, such as "3 goblins and a wolf".')
    return groups


def _matched(pattern: re.Pattern[str], text: str) -> int:
    return found.end() if (found := pattern.match(text)) else 0
