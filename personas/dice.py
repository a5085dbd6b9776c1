"""Dice notation: `2d20kh1+5`, `4d6dl1`, `d%`, `1D20 + 5 stealth`, `adv`."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random

from personas.refusal import Refusal

MOST_DICE, MOST_SIDES, LARGEST_NUMBER = 100, 1000, 10_000

_TERM = re.compile(
    r"""\s*(?P<sign>[+-])?\s*
        (?:(?P<count>\d*)d(?P<sides>\d+|%)(?:(?P<rule>kh|kl|dh|dl|k)(?P<amount>\d*))?|(?P<number>\d+))
        (?![\w%])""",
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_EDGE = re.compile(r"(?:\bwith )?\b(?:(adv|advantage)|dis|disadv|disadvantage)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Dice:
    count: int
    sides: int
    keep: int
    highest: bool = True
    sign: int = 1


@dataclass(frozen=True)
class Result:
    total: int
    # The dice as they fell, such as "[17, (4)] + 5". Those in brackets were dropped.
    working: str


@dataclass(frozen=True)
class Notation:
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


@lru_cache(maxsize=256)
def dice(notation: str) -> Notation:
    """For the rules' own notation, which has no label."""
    parsed, rest = _terms(notation)
    assert not rest, notation
    return parsed


def read_roll(typed: str) -> tuple[Notation, str, bool]:
    """What to roll (a d20 if no dice are named), its label, and whether it had any dice or number."""
    text = unicodedata.normalize("NFKC", typed).replace("−", "-")
    edge = _EDGE.search(text)
    notation, label = _terms(_EDGE.sub("", text).strip())
    if re.match(r"[-+*/x×!(]\s*[\d(d]|[-+*/!(]|\d*d[\d%]|\d", label, re.IGNORECASE):
        raise Refusal(f'I can\'t read "{label[:40]}" as dice. Try `2d6+3`, `2d20kh1`, `4d6dl1` or `d%`.')
    explicit = bool(notation.dice or notation.modifier)
    if not notation.dice:
        notation = dice("1d20") + notation
    if edge:
        if notation.dice[0] != Dice(1, 20, 1):
            raise Refusal("Advantage and disadvantage need a single d20.")
        notation = replace(notation, dice=(Dice(2, 20, 1, highest=bool(edge[1])), *notation.dice[1:]))
    return notation, " ".join(label.split()), explicit


def _terms(text: str) -> tuple[Notation, str]:
    notation, position = Notation(()), 0
    while (term := _TERM.match(text, position)) and (term["sign"] or not position):
        sign, position = -1 if term["sign"] == "-" else 1, term.end()
        if term["number"]:
            notation += sign * _number(term["number"], LARGEST_NUMBER, "A number", least=0)
        else:
            notation += Notation((_dice(term, sign),))
        if sum(each.count for each in notation.dice) > MOST_DICE:
            raise Refusal(f"I roll at most {MOST_DICE} dice at once.")
    return notation, text[position:].strip()


def _dice(term: re.Match[str], sign: int) -> Dice:
    count = _number(term["count"] or "1", MOST_DICE, "The number of dice")
    sides = 100 if term["sides"] == "%" else _number(term["sides"], MOST_SIDES, "The number of sides")
    if not (rule := (term["rule"] or "").lower()):
        return Dice(count, sides, count, sign=sign)
    keeps = rule.startswith("k")
    amount = _number(term["amount"] or "1", count if keeps else count - 1, "The number kept or dropped")
    return Dice(count, sides, amount if keeps else count - amount, rule in ("kh", "k", "dl"), sign)


def _number(digits: str, most: int, what: str, least: int = 1) -> int:
    if len(digits) > 9 or not least <= int(digits) <= most:
        raise Refusal(f"{what} must be from {least} to {most:,}.")
    return int(digits)
