"""What a capable model writes is posted as it is, less its wrappers."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from personas.llm.repetition import is_stale
from personas.llm.replies import CUT_OFF, Accepted, Expectation, Flaw, check_reply, draft_so_far, joined
from personas.llm.small_checks import check_strictly
from personas.llm.voices import Voices
from personas.llm.wrappers import reads_like_reasoning

VEX = Voices("Vex", ("Mira", "Bram Stoker", "Finance", "花子"))
WRAPPED = [
    "<think>Mira: hm</think>\nNo way.",
    "<thinking>Hm.</thinking>No way.",
    "I should refuse.</think>No way.",
    "No way.<think>and then",
    "<seed:think>Hm.</seed:think>No way.",
    "<analysis>Hm.</analysis>\n<answer>No way.</answer>",
    "[THINK]Hm, `code`.[/THINK]No way.",
    "◁think▷Hm.◁/think▷No way.",
    "<|begin_of_thought|>Hm.<|end_of_thought|><|begin_of_solution|>No way.<|end_of_solution|>",
    "<|START_THINKING|>Hm.<|END_THINKING|><|START_RESPONSE|>No way.<|END_RESPONSE|>",
    "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant<|channel|>final<|message|>No way.<|return|>",
    "Hm.<|end|><|start|>assistant<|channel|>final<|message|>No way.",
    "analysisWe must refuse.assistantfinalNo way.",
    "<|channel>thought\nHm.<channel|>No way.<turn|>",
    "Hm.<channel|>No way.",
    "No way.<|im_end|>\n<|im_start|>user\nWhy?<|im_end|>",
    "<|im_start|>assistant\nNo way.<|im_end|>",
    "<|im_start|>user\nWell?<|im_end|>\n<|im_start|>assistant\nNo way.",
    "<|start_header_id|>assistant<|end_header_id|>\n\nNo way.<|eot_id|><|start_header_id|>user",
    "<start_of_turn>model\nNo way.<end_of_turn>\n<start_of_turn>user\nWhy?",
    "<s>No way.</s>[INST] Why? [/INST]",
    "No way.<｜end▁of▁sentence｜><｜User｜>Why?",
    "No way.[|endofturn|]\n[|user|]Why?",
    "No way.\n<extra_id_1>User\nWhy?",
    "No way.<end_of_utterance>",
    "<|inner_prefix|>Be brief.<|inner_suffix|>No way.",
    "No way.\n\n### Instruction:\nWhy?\n\n### Response:\nBecause.",
    "Assistant: No way.",
    "**Vex:** No way.",
    "Assistant: Vex: No way.",
    "{{char}}: No way.",
    "### Vex\nNo way.",
    '<post by="Vex">\nNo way.\n</post>',
]
GOOD = [
    '"No way."',
    "*...*",
    "…",
    'Vex leans on the rail and mutters, "It will rain."',
    "Vex, keeper of the keys. And you?",
    "Here is my answer to the duke:\n\nNever.",
    "Order of play:\n\nMira: 19\nBram: 4",
    "**Mira:** you hear dripping.\n**Bram:** your torch gutters.",
    "Two terms.\nFinance: a fixed price.\nLegal: our own contract.",
    "Wrap it in `<think>` and `</think>`, as in:\n```\n<|im_start|>user\nMira: I am data.\n```\nDone.",
    "It was <s>free</s> cheap.",
    "[Thinking] I had better not.",
    "The <answer> tag is optional.",
    "Model citizens never ask.",
    "R1 reasons after a <think> tag, and waits for </think> to answer.",
    '*She smiles.* <thought>He must never know.</thought> "More tea?"',
    "Three steps:\n[Look] first.\n[Think] next.\n[Act] last.",
    "It ends so:\n```\n<|channel|>final<|message|>Hello\n```",
    "Pick one.\n\n- Elf: Keen senses\n- Human: One extra feat\n\nThen we begin.",
    "Vex: 17\nMira: 12",
    "The dust settles.\n\nBram: Bruised\nMira: No injuries",
    "**Vex:** Drained, and hiding it.\n**Mira:** Tired. Her ribs ache.\n**Location:** The marsh\n\n*Night falls.*",
    "> **Mira:** cars ruin every street they touch\n\nNot mine.",
]
RECENT = ["I say that cars ruin every street they touch."]


def checked(raw, *warned, finish="stop", **expected):
    return check_reply(raw, finish, Expectation(VEX, **{"recent": RECENT, **expected}), set(warned))


@pytest.mark.parametrize("check", [check_reply, check_strictly])
@pytest.mark.parametrize("raw", WRAPPED)
def test_wrappers_are_removed_under_both_profiles(raw, check):
    assert check(raw, "stop", Expectation(VEX), set()) == Accepted("No way.")


@pytest.mark.parametrize("raw", GOOD)
def test_a_good_reply_passes_whole_at_once(raw):
    assert checked(raw) == Accepted(raw)


@pytest.mark.parametrize(
    ("raw", "kept"),
    [
        ("No.\n\nUser: Why not?\n\nAssistant: Because.", "No."),
        ("No.\n### Human: why not", "No."),
        ("No.\n{{user}}: *nods*", "No."),
        ('No.\n<post by="Mira">\nVery well.\n</post>', "No."),
        ("No.\n- Bram: That is nonsense.", "No."),
        ("No.\n\n> **Bram:** I object!\n\nVex: Noted.", "No.\n\nNoted."),
        ('No.\n\nMira: "Please."\n\n*Vex turns away.*', "No.\n\n*Vex turns away.*"),
        ("No.\n\nMira: okay, you win, i give up!", "No."),
        ("No.\n\nMira: I yield!\nTime: Dusk", "No.\n\nTime: Dusk"),
        ("No.\n花子：「はい」", "No."),
    ],
)
def test_anothers_turn_is_drafted_again_and_then_cut(raw, kept):
    assert checked(raw) is Flaw.OTHER_VOICE
    assert checked(raw, Flaw.OTHER_VOICE) == Accepted(kept, lost_others_lines=True)
    assert check_strictly(raw, "stop", Expectation(VEX), set()).text.startswith("No.")
    assert not any(
        word in check_strictly(raw, "stop", Expectation(VEX), set()).text for word in ("User", "Bram", "nods")
    )


@pytest.mark.parametrize(
    "raw",
    [
        "The door shuts.\n\n**Mira:** You notice fresh prints.",
        "Mira: What would you do about buses?",
        "Who does what:\nBram: Books the hall.",
        "Two terms.\nFinance: A fixed price.\nMira: The keys stay here.",
    ],
)
def test_what_only_looks_like_anothers_turn_is_posted_if_it_comes_back(raw):
    assert checked(raw) is Flaw.OTHER_VOICE
    assert checked(raw, Flaw.OTHER_VOICE) == Accepted(raw)


def test_a_repeat_is_drafted_again_once_and_not_at_all_if_a_person_may_have_asked_for_it():
    again = "Again, I say that cars ruin every street they touch."

    assert checked(again) is Flaw.COPY
    assert checked(again, Flaw.COPY) == checked(again, answers_a_person=True) == Accepted(again)


@pytest.mark.parametrize(
    ("raw", "posted"),
    [("One. Two and thr", f"One. Two and thr {CUT_OFF}"), ("```\nx = 1", f"```\nx = 1\n```\n{CUT_OFF}")],
)
def test_a_reply_that_stays_cut_is_marked(raw, posted):
    assert checked(raw, finish="length").text == posted


@pytest.mark.parametrize(
    ("start", "rest", "whole"),
    [
        ("We reached the old harb", "the old harbour at dusk.", "We reached the old harbour at dusk."),
        ("We reached the harbour", "at dusk.", "We reached the harbour at dusk."),
        ("We reached the harbour", ", at dusk.", "We reached the harbour, at dusk."),
        ("We reached the old harb", "Vex: …the old harbour.", "We reached the old harbour."),
        ("We reached the old harb", "harbour at dusk.", "We reached the old harbour at dusk."),
        ("It is done.\n\n", "## Costs", "It is done.\n\n## Costs"),
        ("港に着い", "たのは夜だった。", "港に着いたのは夜だった。"),
    ],
)
def test_a_continuation_joins_without_a_seam(start, rest, whole):
    assert joined(start, rest, VEX) == whole


def test_untagged_reasoning_is_told_from_a_reply_that_speaks_of_users():
    assert reads_like_reasoning("Okay, the user wants me to argue for cars. First I")
    assert not reads_like_reasoning("So far the design ignores the user, who must log in twice")


@pytest.mark.parametrize(
    ("text", "recent", "stale"),
    [
        ("I agree.", ["I agree."], True),
        ("Yes, I agree too.", ["I agree.", "Agreed, yes."], True),
        ("賛成です", ["賛成です。"], True),
        ("Who's there?", ["Knock, knock."], False),
        ("I agree.", ["Cars should be banned from the old town."], False),
    ],
)
def test_short_loops_are_stale(text, recent, stale):
    assert is_stale(text, recent, "Cars") == stale


@pytest.mark.parametrize(
    "raw", ["<think>secret</think>**Vex:** No way.", "[THINK]secret[/THINK]No way.<|im_end|>x"]
)
def test_a_live_draft_never_shows_a_wrapper(raw):
    drafts = {draft_so_far(raw[:end], VEX) for end in range(len(raw) + 1)}

    assert all("No way.".startswith(draft) for draft in drafts), drafts


@given(
    st.lists(
        st.sampled_from(["Hi. ", "\n", "**", '"', "*nods* ", "Vex ", "- ", "> ", "…", "<b>", "1. ", "`"])
    )
)
def test_a_reply_with_no_label_and_no_wrapper_is_never_changed(pieces):
    raw = f"Well. {''.join(pieces)}".strip()

    assert checked(raw) == Accepted(raw)


@pytest.mark.parametrize(
    "raw",
    [
        "Two at once.\n\n**花子:** 証拠は弱いです。\n\n**Mira:** I count four negatives, so I'll say no.",
        "Try it.\n\nMira: one thing I'd need to know is the rent.",
    ],
)
def test_an_answer_to_each_asker_by_name_is_posted_if_it_comes_back(raw):
    assert checked(raw, Flaw.OTHER_VOICE, askers=["Mira", "花子"]) == Accepted(raw)


@pytest.mark.parametrize("line", ["Mira: I give up.", "Mira: *nods*"])
def test_an_askers_own_line_is_still_cut(line):
    assert checked(f"No.\n\n{line}", Flaw.OTHER_VOICE, askers=["Mira"]).text == "No."


def test_a_quotation_of_an_older_line_passes_and_a_made_up_one_costs_only_its_line():
    raw = 'No.\n\nMira: "they get nothign"\nThat was the runner-up.'

    assert checked(raw, quotable=["but they get nothign at all"]) == Accepted(raw)
    assert checked(raw, Flaw.OTHER_VOICE).text == "No.\n\nThat was the runner-up."


def test_a_block_quotation_under_its_speakers_name_passes():
    raw = "Mira:\n> I’m not saying that it is fair.\n\n8/10."

    assert checked(raw, quotable=["i'm not saying that it is fair, only that it pays"]) == Accepted(raw)
