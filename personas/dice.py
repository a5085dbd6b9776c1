"""Dice notation: `2d20kh1+5`, `4d6dl1`, `d%`, `1d8 slashing + 2d6 fire`, `adv`. All of it is read, or none."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random
from typing import NamedTuple

from personas.numbers import with_leading_digits
from personas.refusal import Refusal
from personas.text import normalised

MOST_DICE, MOST_SIDES, LARGEST_NUMBER = 100, 1000, 10_000
LONGEST_ROLL = 200


_TERM = re.compile(
    r"""(?P<sign>[+-])?[ ]?
        (?:(?:(?P<count>\d+)[ ]?)?d(?P<sides>\d+|%)
           (?:[ ]?(?P<rule>kh|kl|dh|dl|k|(?<![ ])d(?=\d)|keep(?=[ ]\d+(?![ ](?:low|worst)))
                          |(?:keep|drop)[ ](?:the[ ])?(?:high|low)(?:est|er)?)(?:[ ]?(?P<amount>\d+))?)?
          |(?P<number>\d+))
        (?![a-z\d_%!])""",
    re.IGNORECASE | re.VERBOSE,
)
# Only a label that is set apart, or a number to beat, may hold a digit. Any other could be meant as arithmetic.
_LABEL = re.compile(
    r"""\[(?P<apart>[^\[\]]*)\] | \#(?P<comment>.*) | (?P<target>(?:vs|dc|ac)\.?[ ]?\d+\b)
      | (?P<word>(?:[^\s\d+\[\]\#-]|(?<=[^\W\d])-(?=[^\W\d]))+)""",
    re.IGNORECASE | re.VERBOSE,
)
# What other dice bots would act on, and a label would pass over.
_UNSUPPORTED = re.compile(
    r"[()*/×÷!<>=^%]+|\(?(?:reroll\w*|explod\w+|twice|thrice|times|half|halved|doubled?|crit|critical"
    r"|drop|keep|(?:high|low)e(?:st|r)|best|better|worst|worse|plus|minus|add|subtract)\)?",
    re.IGNORECASE,
)
_ADVANTAGE = re.compile(
    r"""(?:\bwith[ ]|\()?(?P<open>\[)?(?<![\w-])(?:(?P<up>adv|advantage)|dis|disadv|disadvantage)(?![\w-])(?(open)\])\)?
      | (?P<label>\[[^\[\]]*\] | \#.* | \b(?:no|not|without)[ ]\w+)""",
    re.IGNORECASE | re.VERBOSE,
)
_SIGN = re.compile(r"(\+ ?-|[+-]|plus\b|minus\b) ?", re.IGNORECASE)
_DASHES = dict.fromkeys(map(ord, "−‐‒–—―"), "-")


@dataclass(frozen=True)
class Dice:
    """One term of a roll, such as `4d6kh3`."""

    count: int
    sides: int
    keep: int
    highest: bool = True
    sign: int = 1


@dataclass(frozen=True)
class Result:
    """A roll's total, and the dice that made it."""

    total: int
    # The dice as they fell, such as "[17, (4)] + 5". Those in brackets were dropped.
    working: str


@dataclass(frozen=True)
class Notation:
    """What to roll: terms of dice, and a modifier."""

    dice: tuple[Dice, ...]
    modifier: int = 0

    def __str__(self) -> str:
        def term(dice: Dice) -> str:
            rule = f"k{'h' if dice.highest else 'l'}{dice.keep}" if dice.keep < dice.count else ""
            return f"{'+' if dice.sign > 0 else '-'}{dice.count}d{dice.sides}{rule}"

        return ("".join(map(term, self.dice)) + (f"{self.modifier:+}" if self.modifier else "")).lstrip("+")

    def __add__(self, other: "Notation | int") -> "Notation":
        if isinstance(other, int):
            return replace(self, modifier=self.modifier + other)
        return Notation(self.dice + other.dice, self.modifier + other.modifier)

    def doubled(self) -> "Notation":
        """Twice the dice, and the same modifier."""
        return replace(self, dice=tuple(replace(d, count=d.count * 2, keep=d.keep * 2) for d in self.dice))

    def roll(self, random: Random) -> Result:
        total, working = self.modifier, ""
        for dice in self.dice:
            faces = [random.randint(1, dice.sides) for _ in range(dice.count)]
            kept = set(sorted(range(dice.count), key=faces.__getitem__, reverse=dice.highest)[: dice.keep])
            total += dice.sign * sum(faces[index] for index in kept)
            shown = ", ".join(str(face) if index in kept else f"({face})" for index, face in enumerate(faces))
            working += f" {'+' if dice.sign > 0 else '-'} [{shown}]"
        return Result(total, (working + signed(self.modifier)).removeprefix(" + ").strip())


def signed(modifier: int) -> str:
    return f" {'+' if modifier > 0 else '-'} {abs(modifier)}" if modifier else ""


class Part(NamedTuple):
    """Terms with the label that they share, such as `2d6+3 fire`."""

    notation: Notation
    label: str = ""


@lru_cache(maxsize=256)
def dice(notation: str) -> Notation:
    """For the rules' own notation, which has no label."""
    [part] = read_parts(notation)
    return part.notation


def read_roll(typed: str) -> tuple[Notation, str, bool]:
    """What to roll (a d20 if no dice are named), its label, and whether it had any dice or number."""
    advantages, rest = read_advantage(typed)
    parts = read_parts(rest)
    notation = sum((part.notation for part in parts), Notation(()))
    explicit = bool(notation.dice or notation.modifier)
    if not notation.dice:
        notation = dice("1d20") + notation
    is_a_choice = any(each.sides == 20 and each.keep == each.count > 1 for each in notation.dice)
    if (
        is_a_choice
        and not advantages
        and any(part.label for part in parts)
        and not re.search("[\\[#]", typed)
    ):
        raise Refusal(
            "Do you mean to add those d20s? Keep one with `adv` or `dis`, or put the label in [brackets]."
        )
    spells_it_out = len(advantages) == 1 and notation.dice[0] == Dice(2, 20, 2)
    if advantages and notation.dice[0] != Dice(1, 20, 1) and not spells_it_out:
        raise Refusal("Advantage and disadvantage need a single d20.")
    # One of each cancel.
    if len(advantages) == 1:
        notation = replace(notation, dice=(Dice(2, 20, 1, highest=1 in advantages), *notation.dice[1:]))
    return notation, ", ".join(part.label for part in parts if part.label), explicit


def read_advantage(typed: str) -> tuple[set[int], str]:
    """1 if the text asks for advantage and -1 if for disadvantage, and the rest of it."""
    advantages = {1 if found["up"] else -1 for found in _ADVANTAGE.finditer(typed) if not found["label"]}
    return advantages, _ADVANTAGE.sub(lambda found: found["label"] or "", typed)


def read_parts(typed: str) -> list[Part]:
    """A label belongs to the terms before it. Terms after the last label belong to that one."""
    if len(typed) > LONGEST_ROLL:
        raise Refusal(f"A roll can have {LONGEST_ROLL} characters at most.")
    text = " ".join(normalised(typed).translate(_DASHES).split())
    parts, has_terms = [Part(Notation(()))], False
    while text := text.lstrip():
        (notation, label), text = parts[-1], _in_symbols(text)
        if term := _TERM.match(text):
            if not _is_joined(term, after_terms=has_terms, after_words=bool(label)):
                raise _unreadable(text)
            if label and has_terms:
                parts.append(Part(_value(term)))
            else:
                parts[-1] = Part(notation + _value(term), label)
            text, has_terms = text[term.end() :], True
        elif (words := _LABEL.match(text)) and not _UNSUPPORTED.fullmatch(words[0]):
            parts[-1] = Part(notation, f"{label} {words[words.lastgroup or 0]}".strip().lstrip(",;: "))
            text = text[words.end() :]
        else:
            raise _unreadable(text)
    if sum(each.count for part in parts for each in part.notation.dice) > MOST_DICE:
        raise Refusal(f"I roll at most {MOST_DICE} dice at once.")
    if len(parts) > 1 and not parts[-1].label:
        parts[-2:] = [Part(parts[-2].notation + parts[-1].notation, parts[-2].label)]
    return parts


def _in_symbols(text: str) -> str:
    """From "plus five" or "+-5" at its start, "+5" or "-5"."""
    if not (sign := _SIGN.match(text)):
        return text
    return ("+" if sign[1].lower() in ("+", "plus") else "-") + with_leading_digits(text[sign.end() :])


def _is_joined(term: re.Match[str], *, after_terms: bool, after_words: bool) -> bool:
    """Whether it is plain what the term has to do with what came before it."""
    if after_terms:
        return bool(term["sign"])
    # `fireball 8d6` and `stealth +5` are plain, but `goblin 2` and `stealth +1d4` are not.
    return not after_words or bool(term["sign"]) == bool(term["number"])


def _unreadable(rest: str) -> Refusal:
    return Refusal(
        f'I can\'t read "{rest[:40]}" as part of this roll, so I rolled nothing. Begin with dice, and join more with '
        "+ or -, as in `1d8+3 slashing + 2d6 fire`. Put any other words or numbers in [brackets]."
    )


def _value(term: re.Match[str]) -> Notation:
    sign = -1 if term["sign"] == "-" else 1
    if term["number"]:
        return Notation((), sign * _number(term["number"], LARGEST_NUMBER, "A number", least=0))
    return Notation((_dice(term, sign),))


def _dice(term: re.Match[str], sign: int) -> Dice:
    count = _number(term["count"] or "1", MOST_DICE, "The number of dice")
    sides = 100 if term["sides"] == "%" else _number(term["sides"], MOST_SIDES, "The number of sides")
    if not (rule := (term["rule"] or "").lower()):
        return Dice(count, sides, count, sign=sign)
    keeps = rule.startswith("k")
    amount = _number(term["amount"] or "1", count if keeps else count - 1, "The number kept or dropped")
    return Dice(
        count, sides, amount if keeps else count - amount, keeps != ("l" in rule or rule == "d"), sign
    )


def _number(digits: str, most: int, what: str, least: int = 1) -> int:
    if len(digits) > 9 or not least <= int(digits) <= most:
        raise Refusal(f"{what} must be from {least} to {most:,}.")
    return int(digits)
