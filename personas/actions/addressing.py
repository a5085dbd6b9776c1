"""Who a message is addressed to, by where it puts their name. No model is asked, since the answer would wait for it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from personas.actions.seating import persona_name
from personas.log.events import Seat
from personas.text import UNSPACED, folded, short_names

# Of a longer message, only the two ends are read.
_END = 1500
_NEAR = 40
_ACTION = re.compile(r"(?<!\*)\*[^*\s][^*]*\*(?!\*)|(?<!\w)_[^_]+_(?!\w)")
_SENTENCE_END = re.compile(r"(?<!\bdr)(?<!\bmr)(?<!\bms)(?<!\bmrs)[.!?]++(?!\w)|[。¶]")
_OPENS = re.compile(r"""(?:^|[.!?。¶"“”«「*_(:;—–]) ?(?:(?:and|but|so|ok|okay|well|now|also|oh|yes|no) )?$""")
_AFTER_COMMA = re.compile(r"[,、] ?$")
_CALLS = re.compile(
    r"(?:@|\b(?:hey|hi|hello|yo|dear|over to(?: you)?|your turn|(?:about|and|ask|asking) you|hear from|"
    r"(?:question|one|this is) for|turn(?:s|ing)? to),? )$"
)
_THANKS = re.compile(
    r"\b(?:thanks|thank you|thx|ty|cheers|merci|danke|gracias|спасибо|sorry|good point|well said),? @?$"
)
_PASSES_OVER = re.compile(
    r"\b(?:(?<!why )not|not you,?|enough,?|quiet,?|shut up,?|ignor(?:e|es|ing)|except) @?$"
)
_SET_OFF = re.compile(r"""(?:さん|くん|ちゃん|様)?\**(?: ?[,、:!?.。…¶"”»—–]| -| ?$)""")
_ASKED = re.compile(
    r" (?:(?:and|&) \w+[,:]|what|why|how|who|where|when|you|u|your|please|pls|tell|give|go|any|thoughts|"
    r"(?:do|did|can|could|would|will|are|have) (?:you|u))\b"
)


class Naming(NamedTuple):
    """One place where a message names a seat. Of two, the greater is more likely the one that is addressed."""

    # Not told to keep quiet, and not only thanked.
    is_wanted: bool
    is_asked: bool
    # Spoken to, and not only of.
    is_direct: bool
    is_spoken: bool
    is_in_a_question: bool
    sentence: int
    is_full_name: bool
    earliness: int
    seat: str


def addressed(
    text: str,
    seats: Sequence[Seat],
    name_at: Callable[[Seat], str] = persona_name,
    replied_to: str | None = None,
) -> Seat | None:
    """Whoever is spoken to by name; or else the seat whose post this replies to; or else whoever is spoken of."""
    best = max(_namings(text, seats, name_at), default=None)
    by_id = {seat.id: seat for seat in seats}
    if replied_to in by_id and not (best and best.is_wanted and best.is_asked and best.is_direct):
        return by_id[replied_to]
    return by_id[best.seat] if best and best.is_wanted else None


def passed_over(text: str, seats: Sequence[Seat]) -> set[str]:
    """The seats that are told not to answer, as in "Not you, Poet"."""
    return {naming.seat for naming in _namings(text, seats, persona_name) if not naming.is_wanted}


def _namings(text: str, seats: Sequence[Seat], name_at: Callable[[Seat], str]) -> Iterator[Naming]:
    text = folded((text if len(text) <= 2 * _END else f"{text[:_END]}\n{text[-_END:]}").replace("\n", "¶"))
    names = {folded(name): (seat, False) for seat in reversed(seats) for name in short_names(name_at(seat))}
    names |= {folded(name_at(seat)): (seat, True) for seat in reversed(seats)}
    if not (present := sorted((name for name in names if name and name in text), key=len, reverse=True)):
        return
    letter = rf"[^\W_{UNSPACED}]"
    ends, actions = list(_SENTENCE_END.finditer(text)), [found.span() for found in _ACTION.finditer(text)]
    for found in re.finditer(rf"(?<!{letter})(?:{'|'.join(map(re.escape, present))})(?!{letter})", text):
        before, after = text[max(found.start() - _NEAR, 0) : found.start()], text[found.end() :][:_NEAR]
        sentence = bisect_right(ends, found.end() - 1, key=re.Match.start)
        seat, is_full_name = names[found[0]]
        yield Naming(
            not _PASSES_OVER.search(before),
            not _THANKS.search(before),
            _is_direct(before.removesuffix("**"), after),
            not any(start < found.start() < end for start, end in actions),
            sentence < len(ends) and "?" in ends[sentence][0],
            sentence,
            is_full_name,
            -found.start(),
            seat.id,
        )


def _is_direct(before: str, after: str) -> bool:
    if _CALLS.search(before):
        return not after.startswith(("'s", "’s"))
    if _OPENS.search(before) or _AFTER_COMMA.search(before):
        return bool(_SET_OFF.match(after) or _ASKED.match(after))
    return False
