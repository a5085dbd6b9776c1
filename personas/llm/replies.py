"""What is accepted back from a capable model. Its wrappers go, and no good word does."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from enum import Enum
from typing import Literal, NamedTuple

from personas.llm.repetition import is_a_repeat
from personas.llm.voices import Voices, others_lines, without_others_speech, without_own_label
from personas.llm.wrappers import unwrapped
from personas.text import UNSPACED

Finish = Literal["stop", "length"]

CUT_OFF = "[…cut off at the length limit]"
_HALF_A_TAG = re.compile(r"[<\[◁][|｜/]?\w{0,20}\|?\Z")
_NEEDS_NO_SPACE = re.compile(rf"[{UNSPACED}.,;:!?…)\]。、！？」]")
_SHORTEST_OVERLAP, _LONGEST_OVERLAP = 8, 60


class Flaw(Enum):
    """A reason to draft a reply again, with its `cause` for the thread and its `advice` for the model."""

    EMPTY = ("it was empty", "Write at least one sentence.")
    RAMBLING = ("it reached the length cap without finishing a sentence", "Keep it short.")
    OTHER_VOICE = (
        "it was written in somebody else's voice",
        "It seems to write a turn for somebody else, and only they may do that. Write it again without their lines. "
        "If you only addressed them, put a comma after each name in place of its colon. If you only listed or "
        "quoted them, send it again unchanged.",
    )
    BANNED = (
        "it used a banned word",
        'It has "{word}", which is banned here. Write it again without that, even to quote.',
    )
    COPY = (
        "it nearly copied a recent turn",
        "It repeats a recent post almost word for word. Write it again with something new. "
        "If the repetition is deliberate, or was asked for, send it again unchanged.",
    )

    def __init__(self, cause: str, advice: str) -> None:
        self.cause, self.advice = cause, advice


@dataclass(frozen=True)
class Expectation:
    """What a reply is checked against."""

    # Without them, any name may head a line.
    voices: Voices | None = None
    # The turns that it should not copy.
    recent: Sequence[str] = ()
    # People ask to hear things again, so their answers may repeat more.
    answers_a_person: bool = False
    # The mode's own guard, for a model that can't be trusted with its instructions.
    edit: Callable[[str], str] = str
    # The people whom it may answer by name, and older lines than `recent` that it may quote.
    askers: Sequence[str] = ()
    quotable: Sequence[str] = ()


class Accepted(NamedTuple):
    """The text to post."""

    text: str
    # Lines that it wrote for somebody else were cut, which the thread is told.
    lost_others_lines: bool = False


# Given a reply, how it ended, what is expected, and the flaws that the model has been told of already.
Check = Callable[[str, Finish, Expectation, Set[Flaw]], Accepted | Flaw]


def check_reply(raw: str, finish: Finish, expected: Expectation, warned: Set[Flaw]) -> Accepted | Flaw:
    """A model that is told of a doubt and writes the same again is taken at its word."""
    voices = expected.voices
    text = whole = own_words(raw, voices)
    if not text:
        return Flaw.EMPTY
    said = expected.quotable or expected.recent
    if voices and others_lines(text, voices, said):
        text = (
            without_others_speech(text, voices, said, expected.askers) if Flaw.OTHER_VOICE in warned else ""
        )
        if not text:
            return Flaw.OTHER_VOICE
    if Flaw.COPY not in warned and is_a_repeat(text, expected.recent, exactly=expected.answers_a_person):
        return Flaw.COPY
    if finish == "length" and whole.endswith(text[-40:]):
        closing_fence = "\n```\n" if text.count("```") % 2 else " "
        return Accepted(f"{text}{closing_fence}{CUT_OFF}", text != whole)
    return Accepted(text, text != whole)


def own_words(raw: str, voices: Voices | None) -> str:
    return without_own_label(unwrapped(raw), voices) if voices else unwrapped(raw)


def joined(cut: str, more: str, voices: Voices | None = None) -> str:
    """A reply that the cap cut, and the model's continuation, which was asked to begin with its last words."""
    start, rest = cut.rstrip(), own_words(more, voices)
    for size in range(min(len(start), _LONGEST_OVERLAP), _SHORTEST_OVERLAP - 1, -1):
        found = rest.find(start[-size:])
        # It may lead in with an ellipsis, or go back further than it was asked to.
        if found >= 0 and start.endswith(rest[: found + size].lstrip('… ."')):
            return start + rest[found + size :]
    # It gave only the word that was cut, whole.
    if (
        (half_word := start.rpartition(" ")[2]).isalpha()
        and len(half_word) > 2
        and rest.startswith(half_word)
    ):
        return start + rest[len(half_word) :]
    gap = cut[len(start) :] or more[: len(more) - len(more.lstrip())]
    return f"{start}{gap or ('' if _NEEDS_NO_SPACE.match(rest) else ' ')}{rest}"


def draft_so_far(raw: str, voices: Voices) -> str:
    """What may be shown of a reply that is still arriving."""
    text = own_words(_HALF_A_TAG.sub("", raw), voices)
    if doubtful := others_lines(text, voices, ()):
        text = text[: doubtful[0].start].rstrip()
    # The last line may yet turn out to be a label.
    before, _, last = text.rpartition("\n")
    begun = last.strip("*_[]: ").casefold()
    is_a_label = any(name.casefold().startswith(begun) for name in (voices.own, *voices.others))
    return before.rstrip() if is_a_label else text
