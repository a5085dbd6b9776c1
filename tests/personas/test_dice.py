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
        ("1d8 slashing + 2d6 fire", [5, 1, 2], "[5] + [1, 2]", 8, "slashing, fire"),
        ("1d8[slashing]+2d6[fire]", [5, 1, 2], "[5] + [1, 2]", 8, "slashing, fire"),
        ("1d8 (two-handed) + 3", [5], "[5] + 3", 8, "(two-handed)"),
        ("1d20 stealth +5", [14], "[14] + 5", 19, "stealth"),
        ("stealth +5", [14], "[14] + 5", 19, "stealth"),
        ("fireball: 2d6+1", [1, 2], "[1, 2] + 1", 4, "fireball:"),
        ("2d20 kh1 + 5", [4, 17], "[(4), 17] + 5", 22, ""),
        ("1d20 – 2", [14], "[14] - 2", 12, ""),
        ("4d6 k3", [3, 1, 6, 2], "[3, (1), 6, 2]", 11, ""),
        ("4d6 drop lowest", [3, 1, 6, 2], "[3, (1), 6, 2]", 11, ""),
        ("2d20 keep lowest", [4, 17], "[4, (17)]", 4, ""),
        ("2d20 keep low", [4, 17], "[4, (17)]", 4, ""),
        ("2d20 keep the lower", [4, 17], "[4, (17)]", 4, ""),
        ("4d6 keep 3", [3, 1, 6, 2], "[3, (1), 6, 2]", 11, ""),
        ("4d6d1", [3, 1, 6, 2], "[3, (1), 6, 2]", 11, ""),
        ("1D20+-1", [4], "[4] - 1", 3, ""),
        ("1d20+5 no advantage", [4], "[4] + 5", 9, "no advantage"),
        ("1d20 [lost my advantage]", [4], "[4]", 4, "lost my advantage"),
        ("1d20 [advantage]", [4, 17], "[(4), 17]", 17, ""),
        ("1d20+1 (adv)", [4, 17], "[(4), 17] + 1", 18, ""),
        ("1d20 plus five", [4], "[4] + 5", 9, ""),
        ("d20 minus 2", [4], "[4] - 2", 2, ""),
        ("2d20 disadvantage +1", [4, 17], "[4, (17)] + 1", 5, ""),
        ("2d6dh1", [4, 2], "[(4), 2]", 2, ""),
        ("2 d6 knife", [4, 2], "[4, 2]", 6, "knife"),
        ("d20 adv dis", [4], "[4]", 4, ""),
        ("1d20+3 vs 15", [4], "[4] + 3", 7, "vs 15"),
        ("1d20+3 [at goblin 2]", [4], "[4] + 3", 7, "at goblin 2"),
        ("1d20+3 # 2nd attack", [4], "[4] + 3", 7, "2nd attack"),
        ("1d20攻撃", [4], "[4]", 4, "攻撃"),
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
        *("2d20 lowest", "2d20 keep worst", "4d6 keep 3 lowest", "8d6 fire half", "2d6+1 crit", "2d6 d4"),
        *(
            "2d1, 3d1",
            "2d6 fire 1d6 cold",
            "1d20 stealth 5",
            "2d20 take the higher +3",
            "3d6 six times",
            "2d20+4 whichever I like",
            "2d6 fire x2",
            "1d20 + dex",
        ),
        *(
            "stealth +1d4",
            "2d6 fire / 2",
            "4d6 r1",
            "4d6 reroll ones",
            "(2d6+3)",
            "1к6",
            "1d6.5",
            "1d6 [fire",
        ),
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


LABELS = st.sampled_from(["", " fire", "[cold]", " sneak attack", " [goblin 2]", ", to-hit"])
TERMS = st.tuples(st.sampled_from(["+", " + ", "-", " – ", " −"]), st.integers(1, 9), st.booleans(), LABELS)


@given(LABELS, st.lists(TERMS, max_size=6))
def test_no_label_changes_a_total(label, terms):
    typed, total = f"1d1{label}", 1
    for sign, number, are_dice, label in terms:
        typed += f"{sign}{number}{'d1' * are_dice}{label}"
        total += number if "+" in sign else -number

    assert read_roll(typed)[0].roll(Random(0)).total == total
