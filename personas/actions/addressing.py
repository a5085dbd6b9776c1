"""Who a message is addressed to, by where it puts their name. No model is asked, since the answer would wait for it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import get_close_matches
from enum import IntEnum, auto
from functools import partial
from typing import NamedTuple

from personas.actions.seating import persona_name
from personas.log.events import Seat
from personas.text import UNSPACED, folded, short_names

# Of a longer message, only the two ends are read.
_END = 1500
_NEAR = 40
_FIRST_WORD = re.compile(r"((?:^|[.!?¶] ?)(?:@|hey )?)(\w{5,30})\b")
# Whoever a quotation or a forward speaks to, this message doesn't.
_QUOTED_LINE = re.compile(r"^> .*", re.MULTILINE)
_ACTION = re.compile(r"(?<!\*)\*[^*\s][^*]*\*(?!\*)|(?<!\w)_[^_]+_(?!\w)")
_SENTENCE_END = re.compile(r"(?<!\bdr)(?<!\bmr)(?<!\bms)(?<!\bmrs)[.!?]++(?!\w)|[。¶]")
_OPENS = re.compile(
    r"""(?:^|[.!?。¶"“”«「*_(:;—–]|,(?= but| so)) ?(?:(?:and|but|so|ok|okay|well|now|also|oh|yes|no|both) )?$"""
)
_AFTER_COMMA = re.compile(r"[,、] ?$|(?:^|[.!?,] )(?:both )?\w+ (?:and|&) $")
_CALLS = re.compile(
    r"(?:@|\b(?:hey|hi|hello|yo|dear|over to(?: you)?|your turn|(?:about|and|ask|asking) you|hear from|"
    r"(?:question|one|this is) for|turn(?:s|ing)? to),? )$"
)
_THANKS = re.compile(
    r"\b(?:thanks|thank you|thx|ty|cheers|merci|danke|gracias|спасибо|sorry|good point|well said),? @?$"
)
_PASSES_OVER = re.compile(
    r"(?:\b(?:(?<!why )not|not you,?|shut up,?|ignor(?:e|es|ing)|except|but not|not asking|any(?:one|body) but"
    r"|other than|besides|apart from)"
    r"|(?:^|[.!?¶] ?|be |that's )(?:enough|quiet),?) @?$"
)
_EVERYBODY = re.compile(
    r"\b(?:(?:both|each|all|either|two|three|four|rest) of (?:you|u)\b|y'?all"
    r"|(?:you|u) (?:two|three|four|both|all|each|guys|lot)|(?:every(?:one|body)|each)(?:[,:?.!]|$)|^every(?:one|body))"
)
_SET_OFF = re.compile(r"""(?:さん|くん|ちゃん|様)?\**(?: ?[,、:!?.。…¶"”»—–]| -| ?$)""")
_ASKED = re.compile(
    r" (?:(?:and|&) \w+(?=[,:])|what|why|how|who|where|when|you|u|your|please|pls|tell|give|go|any|thoughts|"
    r"(?:do|did|can|could|would|will|are|have) (?:you|u)|wh?ats?|whats|"
    r"(?:is|are|does|do|should|can) (?:this|that|it|there|we|they|i))\b"
)


class Manner(IntEnum):
    """How a message names a seat, from the least likely to want its answer to the most."""

    PASSED_OVER = auto()
    THANKED = auto()
    SPOKEN_OF = auto()
    # As in "Good point, Farmer, but why?"
    THANKED_AND_ASKED = auto()
    SPOKEN_TO = auto()


class Naming(NamedTuple):
    """One place where a message names a seat. They are compared field by field, and the greatest is addressed."""

    manner: Manner
    # It is not within *an action*.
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
    if replied_to in by_id and not (best and best.manner > Manner.SPOKEN_OF):
        return by_id[replied_to]
    return by_id[best.seat] if best and best.manner > Manner.PASSED_OVER else None


def all_addressed(text: str, seats: Sequence[Seat]) -> set[str]:
    """The seats that are each spoken to: by name, or as in "both of you"."""
    manners = {naming.seat: naming.manner for naming in sorted(_namings(text, seats, persona_name))}
    if _EVERYBODY.search(text[:_END].lower()):
        return {seat.id for seat in seats if manners.get(seat.id) is not Manner.PASSED_OVER}
    return {seat for seat, manner in manners.items() if manner is Manner.SPOKEN_TO}


def passed_over(text: str, seats: Sequence[Seat]) -> set[str]:
    """The seats that are told not to answer, as in "Not you, Poet"."""
    return {
        naming.seat for naming in _namings(text, seats, persona_name) if naming.manner is Manner.PASSED_OVER
    }


def _namings(text: str, seats: Sequence[Seat], name_at: Callable[[Seat], str]) -> Iterator[Naming]:
    text = text if len(text) <= 2 * _END else f"{text[:_END]}\n{text[-_END:]}"
    text = folded(_QUOTED_LINE.sub("", text).replace("\n", "¶"))
    names = {folded(name): (seat, False) for seat in reversed(seats) for name in short_names(name_at(seat))}
    names |= {folded(name_at(seat)): (seat, True) for seat in reversed(seats)}
    text = _FIRST_WORD.sub(partial(_mended, names), text)
    if not (present := sorted((name for name in names if name and name in text), key=len, reverse=True)):
        return
    letter = rf"[^\W_{UNSPACED}]"
    ends, actions = list(_SENTENCE_END.finditer(text)), [found.span() for found in _ACTION.finditer(text)]
    for found in re.finditer(rf"(?<!{letter})(?:{'|'.join(map(re.escape, present))})(?!{letter})", text):
        before, after = text[max(found.start() - _NEAR, 0) : found.start()], text[found.end() :][:_NEAR]
        if before.endswith((" a ", " an ")):
            # As in "not to be a contrarian".
            continue
        sentence = bisect_right(ends, found.end() - 1, key=re.Match.start)
        seat, is_full_name = names[found[0]]
        yield Naming(
            manner=_manner(before.removesuffix("**"), after),
            is_spoken=not any(start < found.start() < end for start, end in actions),
            is_in_a_question=sentence < len(ends) and "?" in ends[sentence][0],
            sentence=sentence,
            is_full_name=is_full_name,
            earliness=-found.start(),
            seat=seat.id,
        )


def _mended(names: Iterable[str], first: re.Match[str]) -> str:
    """The first word of a sentence, or the name that it is a slip for, as in "Audtior, why?"."""
    lead, word = first.groups()
    # "Dreamed" is no slip, unless it is spoken to.
    is_spoken_to = _manner("", first.string[first.end() : first.end() + _NEAR]) is Manner.SPOKEN_TO
    alike = [name for name in names if abs(len(name) - len(word)) <= 1 and not word.startswith(name)]
    close = get_close_matches(word, alike, n=1, cutoff=0.84 if is_spoken_to else 0.9)
    return lead + (close[0] if close else word)


def _manner(before: str, after: str) -> Manner:
    if _PASSES_OVER.search(before):
        return Manner.PASSED_OVER
    if _THANKS.search(before):
        return Manner.THANKED_AND_ASKED if after.startswith((", ", " but ")) else Manner.THANKED
    is_called = _CALLS.search(before) and not after.startswith(("'s", "’s"))
    is_set_off = (_OPENS.search(before) or _AFTER_COMMA.search(before)) and (
        _SET_OFF.match(after) or _ASKED.match(after)
    )
    return Manner.SPOKEN_TO if is_called or is_set_off else Manner.SPOKEN_OF
