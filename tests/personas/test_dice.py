from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from personas.dice import read_roll
from personas.refusal import Refusal
from tests.personas.loaded_dice import LoadedDice


@pytest.mark.parametrize(
    ("typed", "faces", "working", "total", "label"),
    [
        ("2d20kh1+5", [4, 17], "[(4), 17] + 5", 22, ""),
        ("4d6dl1", [3, 1, 6, 1], "[3, 1, 6, (1)]", 10, ""),
        ("2D20KL1", [4, 17], "[4, (17)]", 4, ""),
        ("d%", [73], "[73]", 73, ""),
        ("1D20 + 5 stealth", [14], "[14] + 5", 19, "stealth"),
        ("adv", [4, 17], "[(4), 17]", 17, ""),
        ("d20-1 with disadvantage", [4, 17], "[4, (17)] - 1", 3, ""),
        ("+3", [10], "[10] + 3", 13, ""),
        ("2d6 - 1d4 + 2 fire damage", [1, 2, 4], "[1, 2] - [4] + 2", 1, "fire damage"),
        ("１ｄ６＋２", [3], "[3] + 2", 5, ""),
        ("dexterity", [9], "[9]", 9, "dexterity"),
    ],
)
def test_the_usual_notation_in_any_case(typed, faces, working, total, label):
    notation, read_label, _ = read_roll(typed)
    result = notation.roll(LoadedDice(*faces))

    assert (result.working, result.total, read_label) == (working, total, label)


@pytest.mark.parametrize(
    "typed",
    [
        "1000000d6",
        "1d99999999999999",
        "0d6",
        "1d0",
        "60d6+60d6",
        "2d6kh3",
        "1d6dl1",
        "2d6*3",
        "2d6+",
        "3d6!",
        "2d6 adv",
        "2d6 4",
    ],
)
def test_absurd_or_unreadable_dice_are_refused(typed):
    with pytest.raises(Refusal):
        read_roll(typed)


def test_a_d20_is_fair():
    random, (d20, _, _) = Random(1), read_roll("d20")
    counts = Counter(d20.roll(random).total for _ in range(20_000))

    assert sorted(counts) == list(range(1, 21))
    assert all(880 < count < 1120 for count in counts.values())


@given(st.text("0123456789dDkhl%+- adv", max_size=30))
def test_any_text_is_rolled_or_refused(typed):
    try:
        notation = read_roll(typed)[0]
    except Refusal:
        return
    assert abs(notation.roll(Random(0)).total) < 200_000
