"""The strict checks of the `small` profile. A tiny model's faults are so frequent that good words go with them."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Set
from difflib import SequenceMatcher
from functools import lru_cache

from personas.llm.repetition import COPIED_SHARE, phrases, words_of
from personas.llm.replies import Accepted, Expectation, Finish, Flaw
from personas.llm.voices import (
    EMOJI_BEFORE_NAME,
    FENCED,
    Voices,
    any_name,
    without_others_speech,
    without_own_label,
)
from personas.llm.wrappers import unwrapped

# A reply that repeats half of a long line is a copy, whatever else it says. A short line may be quoted whole.
_RESAID_SHARE, _LONG_LINE = 0.5, 30
# Swapping one word in four breaks most phrases. So long lines that share a few have their words compared in order.
_SUSPECT_SHARE, _PARAPHRASED_SHARE = 0.15, 0.5
# The most words compared in order, since SequenceMatcher takes quadratic time or worse.
_MOST_COMPARED = 300

_PREAMBLE = re.compile(
    r"\A[^\n]{0,80}?Here(?: it is|(?:'s|’s| is) (?:my|the|a) (?:\w+ )?(?:response|reply|message|summary|description))"
    r"[^\n:]{0,40}:\s*\n"
)
_SENTENCE_END = re.compile(
    r"""(?:(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<!^\d)[.!?…؟।]
           ["'”’)*_]*(?=\s|\Z)
         | [。！？][」』”）*]*
         | \n```$)""",
    re.VERBOSE | re.MULTILINE,
)
_QUOTES = {'"': '"', "“": "”", "「": "」", "«": "»"}


def check_strictly(raw: str, finish: Finish, expected: Expectation, _warned: Set[Flaw]) -> Accepted | Flaw:
    verdict = cleaned(raw, finish, expected.voices, expected.recent)
    if isinstance(verdict, Flaw):
        return verdict
    return Accepted(text) if (text := expected.edit(verdict)) else Flaw.EMPTY


def cleaned(raw: str, finish: Finish, voices: Voices | None, recent: Iterable[str] = ()) -> str | Flaw:
    """The text to post, or what is wrong with the reply. Without `voices`, any name may head a line."""
    spoken = _PREAMBLE.sub("", unwrapped(raw))
    text, complete = _own_part(spoken, voices) if voices else (spoken, False)
    if voices and (own := without_others_speech(without_own_label(text, voices), voices, ())) != text:
        text, complete = own, complete or not text.endswith(own[-40:]) or not own
    if not text and complete:
        return Flaw.OTHER_VOICE
    cut_short = finish == "length" and not complete
    text = _unquoted(text, cut_short)
    text = _without_self_address(text, voices.own) if voices else text
    if not any(character.isalnum() or character > "\u2100" for character in text):
        return Flaw.EMPTY
    if cut_short and not (text := _whole_sentences(text)):
        return Flaw.RAMBLING
    return Flaw.COPY if is_near_copy(text, recent) else text


def is_near_copy(text: str, recent: Iterable[str]) -> bool:
    # Anyone may say "I agree" twice.
    if len(own := set(phrases(text))) < 3:
        return False
    return any(_repeats(text, own, earlier) for earlier in recent)


def _repeats(text: str, own: set[int], earlier: str) -> bool:
    """Whether `text`, whose phrases are `own`, copies or paraphrases `earlier`."""
    other = phrases(earlier)
    shared = len(own.intersection(other))
    is_copied = shared >= COPIED_SHARE * len(own)
    is_resaid = len(other) >= _LONG_LINE and shared >= _RESAID_SHARE * len(other)
    if is_copied or is_resaid:
        return True
    shorter, longer = sorted((len(own), len(other)))
    if shorter < _LONG_LINE or shared < _SUSPECT_SHARE * longer:
        return False
    new, old = (words_of(each)[:_MOST_COMPARED] for each in (text, earlier))
    return SequenceMatcher(None, new, old, autojunk=False).ratio() >= _PARAPHRASED_SHARE


def _own_part(text: str, voices: Voices) -> tuple[str, bool]:
    """The speaker's first unbroken speech without its labels, and whether another voice ended it."""
    voices = voices.heard_in(text)
    fences = [edge for block in FENCED.finditer(text) for edge in block.span()]
    kept, own, position = "", True, 0
    for label in _labels(voices).finditer(text):
        if bisect_right(fences, label.start()) % 2:
            continue
        if own:
            kept += text[position : label.start()]
        own, position = _is_own(label, voices), label.end()
        if kept.strip() and not own:
            return kept.strip(), True
    return ((kept + text[position:]).strip(), False) if own else ("", True)


def _without_self_address(text: str, name: str) -> str:
    """Weak models start by echoing the cue's "You are Vex", or the "Vex," with which others answer them."""
    name = re.escape(name)
    address = re.match(
        rf"(?:You(?: are|['’]re) {name}[,.](?: and)? |{name}, (?!(?:the|an?|who|of)\b))(?=\w)", text
    )
    text = text[address.end()].upper() + text[address.end() + 1 :] if address else text
    return re.sub(rf"\A(I (?:dis)?agree|No|Yes), {name}(?=[,.!])", r"\1", text)


def _is_own(label: re.Match[str], voices: Voices) -> bool:
    # Of stacked labels, the last says whose words follow.
    names = any_name(voices).findall(re.sub(r"\([^()]{2,}\)", "", label[0]))
    return not names or voices.is_own(names[-1])


@lru_cache(maxsize=1024)
def _labels(voices: Voices) -> re.Pattern[str]:
    name = f"(?:{any_name(voices).pattern})"
    own = f"(?:{re.escape(voices.own)})"
    mark = r"[*_]{0,3}"
    aside = r"(?:[ ]?\([^()\n]{1,40}\))?"
    # Closing marks belong to the label only if it opened with some: in "Vex: *sighs*" they don't.
    with_colon = rf"""{EMOJI_BEFORE_NAME}(?:[*_]{{1,3}}{name}{aside}[:：][*_]{{1,3}}
                              | {mark}[\[<【]?{name}[\]>】]?{mark}{aside}{mark}[ ]?[:：](?!//))"""
    bracketed = rf"{mark}[\[【]{name}[:：]?[\]】](?!\(){mark}"
    heading = rf"(?:\#{{1,4}}[ ]{name}|\*\*{name}\*\*)[ ]*$"
    # `Name said, "…"`, as the history has it. It must fill the line: a speaker may quote somebody and then reply.
    reported = rf"""{name}[ ](?:said|says|replied|replies)[,:][ ](?=["“][^"“”\n]*["”]?[ ]*$)"""
    narrated = rf"""["“]?(?:{own}(?:[ ][^"“”.!?\n]{{1,80}})?|I(?:'d|[ ]would)[ ]say)[,:][ ]
                    (?=["“][^"“”\n]*["”]?[ ]*$)"""
    stack = rf"(?:(?:{with_colon}|{bracketed})[ ]*)"
    return re.compile(
        rf"""^[ ]*(?:{stack}+(?:{reported})?|{heading}|{reported}|{narrated})
           | \A["“](?:{with_colon}[ ]*)+(?![^\n]*["”][ ]*\w)
           | (?:(?<=[.!?)][ ])|(?<=[。！？]))(?:{with_colon}[ ]*)+""",
        re.VERBOSE | re.MULTILINE | re.IGNORECASE,
    )


def _unquoted(text: str, cut_short: bool) -> str:
    """The reply without quotation marks around the whole of it."""
    if text.endswith(('"', "”")) and sum(map(text.count, '"“”')) == 1:
        return text[:-1].rstrip()
    if (closer := _QUOTES.get(text[:1])) is None:
        return text
    opener, inner = text[0], text[1:]
    if closed := re.search(f"{closer}[,.]?\\Z", inner):
        inner = inner[: closed.start()]
    elif not cut_short and closer in inner:
        return text
    # In `"Yes," he said, "go"` the first mark inside closes a quotation, so the outer ones are no pair.
    mark = re.search(f"[{opener}{closer}]", inner)
    opens = mark is None or (mark[0] == opener and (opener != closer or inner[mark.start() - 1] in " (\n"))
    return inner.strip() if opens else text


def _whole_sentences(text: str) -> str:
    text = text[: max((end.end() for end in _SENTENCE_END.finditer(text)), default=0)]
    if text.count("```") % 2:
        return f"{text}\n```"
    return f'{text}"' if text.count('"') % 2 else text
