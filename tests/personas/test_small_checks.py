import json
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from personas.llm.replies import Flaw, draft_so_far
from personas.llm.small_checks import cleaned
from personas.llm.voices import Voices

VEX = Voices("Vex", ("Mira", "Bram Stoker", "Host", "花子"))
BIKES = """I would like to point out that by implementing bike-friendly design guidelines, the bike-sharing company \
can attract more customers who might not have considered biking, which can lead to an increase in sales."""
BIKES_REWORDED = """By providing bike-friendly design guidelines and making cycling more appealing, the bike-sharing \
company could attract more customers who might not consider biking, which could lead to an increase in sales."""
BIKES_ANSWERED = """You say that the bike-sharing company can attract more customers, but a city is no shop. Lanes \
cost money, and the people who pay for them live on hills where nobody will ever ride in winter."""
LONG = (
    "A toll would pay for new buses within three years, and the whole town would breathe better for it, "
    "even those who never leave their cars at home on a wet Monday morning."
)
SAMPLES = Path(__file__).parents[3] / "shared/samples/weak-model-replies.json"


@pytest.mark.parametrize(
    "raw",
    [
        "Vex: No way.",
        "vex:No way.",
        "**Vex:** No way.",
        "**Vex**: No way.",
        "[Vex] No way.",
        "[Vex]: No way.",
        "<Vex>: No way.",
        "【Vex】No way.",
        "Vex：No way.",
        "Vex: Vex: No way.",
        "Vex, no way.",
        "You are Vex, and no way.",
        "You're Vex, no way.",
        "😏 Vex: No way.",
        "Vex (to Mira): No way.",
        "**Vex**\nNo way.",
        "### Vex\nNo way.",
        'Vex said, "No way."',
        'Vex shrugs and offers another view, saying, "No way."',
        '"No way."',
        "“No way.”",
        '"No way.",',
        '"Vex: No way."',
        'Vex: "No way."',
        "Here's my response:\n\nNo way.",
        'Vex, "No way."',
        '"Vex, "No way.',
        'I\'d say, "No way."',
        "<think>Mira: hm</think>\nNo way.",
        "I should refuse.</think>No way.",
        "No way.<think>and then",
        "No way.\nMira: Yes way.\nVex: Fine.",
        "No way.\n\n**Host:** Thanks!",
        "No way. Bram: Yes way.",
        "No way.\n花子：はい。",
        'No way.\nMira said, "Yes way."',
        "Mira: Yes way.\nVex: No way.",
        "No\x1b way.\ud83d",
    ],
)
def test_only_the_speakers_own_words_are_kept(raw):
    assert cleaned(raw, "stop", VEX) == "No way."


@pytest.mark.parametrize(
    "raw",
    [
        "Warning: this will hurt.",
        "Mira is wrong, and so is Bram.",
        "Mira, listen.",
        "Vex, the one and only, says no.",
        "I'll say this to Mira: no.",
        "Vexing: that is the word.",
        "Hosting: a chore.",
        'Mira said, "cars are fine". They are not.',
        '"Free" parking is not "free"',
        '"Yes," you say, "but when?"',
        "Try this:\n```yaml\nHost: example\n```",
        "[Mira](https://example.com) wrote it.",
        "*sighs* Fine.",
        "If a < b, think again.",
        "👍",
    ],
)
def test_ordinary_text_is_untouched(raw):
    assert cleaned(raw, "stop", VEX) == raw


def test_an_action_after_a_label_keeps_its_asterisks():
    assert cleaned("Vex: *sighs* Fine.", "stop", VEX) == "*sighs* Fine."


@pytest.mark.parametrize(
    ("raw", "finish", "flaw"),
    [
        ("", "stop", Flaw.EMPTY),
        ("Vex:", "stop", Flaw.EMPTY),
        ("...", "stop", Flaw.EMPTY),
        ("<think>all my tokens", "length", Flaw.EMPTY),
        ("Mira: Yes.", "stop", Flaw.OTHER_VOICE),
        ("Vex: Host: Yes.", "stop", Flaw.OTHER_VOICE),
        ("On and on and", "length", Flaw.RAMBLING),
    ],
)
def test_unusable_replies_are_refused(raw, finish, flaw):
    assert cleaned(raw, finish, VEX) is flaw


@pytest.mark.parametrize(
    ("raw", "kept"),
    [
        ("One. Two! Thr", "One. Two!"),
        ("It costs 3.5 million. Ask Dr. Who about", "It costs 3.5 million."),
        ('"First point. Second po', "First point."),
        ('They say "it works. It really', 'They say "it works."'),
        ("車は危ない。しかし", "車は危ない。"),
        ("Reasons follow.\n1. Cost is", "Reasons follow."),
        ("Done\nMira: And th", "Done"),
    ],
)
def test_a_reply_cut_by_the_cap_ends_at_its_last_whole_sentence(raw, kept):
    assert cleaned(raw, "length", VEX) == kept


@pytest.mark.parametrize(
    ("earlier", "raw", "is_copy"),
    [
        ("But what about the cost of electric cars?", "And what about the cost of electric cars!", True),
        ("都市は車を禁止するべきだと思います。", "やはり都市は車を禁止するべきだと思います", True),
        (
            "What about the cost of cars?",
            "You ask about the cost of cars, but buses cost far less to run.",
            False,
        ),
        ("I agree.", "I agree.", False),
        (BIKES, BIKES_REWORDED, True),
        (BIKES, BIKES_ANSWERED, False),
        (LONG, f"{LONG.replace('whole', 'entire')} {' '.join(reversed(LONG.split()))}", True),
    ],
)
def test_near_copies_are_refused(earlier, raw, is_copy):
    assert (cleaned(raw, "stop", VEX, [earlier]) is Flaw.COPY) == is_copy


def test_a_live_draft_never_shows_a_label_or_a_thought():
    raw = "<think>secret</think>**Vex:** No way.\nMira: Yes."
    drafts = {draft_so_far(raw[:end], VEX) for end in range(len(raw) + 1)}
    assert all("No way.".startswith(draft) for draft in drafts), drafts


@given(st.lists(st.sampled_from(["Vex", "Mira", ": ", "\n", "**", '"', "<think>", "</think>", "Hi. "])))
def test_any_reply_gives_a_flaw_or_text_without_a_thought(pieces):
    verdict = cleaned("".join(pieces), "stop", VEX)
    assert isinstance(verdict, Flaw) or (verdict.strip() and "think>" not in verdict)


@pytest.mark.skipif(not SAMPLES.exists(), reason="the samples are not beside the checkout")
def test_a_weak_models_real_replies_are_cleaned_or_refused():
    samples = json.loads(SAMPLES.read_text(encoding="utf-8"))
    names = [*samples["cast"], samples["person"]]
    for reply in samples["replies"]:
        voices = Voices(reply["speaker"], tuple(name for name in names if name != reply["speaker"]))
        verdict = cleaned(reply["text"], reply["finish_reason"], voices)
        if re.match(r"\w+:", reply["text"]):
            assert isinstance(verdict, Flaw)
        else:
            assert re.search(r'[.?!]"?\.?$', verdict)
            assert verdict.count('"') % 2 == 0
            assert not (verdict.startswith('"') and verdict.endswith('"'))
