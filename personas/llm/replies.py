"""What is accepted back from a model as a persona's turn."""

import re
from array import array
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum
from functools import lru_cache
from itertools import islice
from typing import Literal

from personas.text import UNSPACED, printable, short_names

Finish = Literal["stop", "length"]

_FEW_VOICES, _MOST_VOICES = 12, 40
_COPIED_SHARE = 0.7
# A reply that repeats half of a long line is a copy, whatever else it says. A short line may be quoted whole.
_RESAID_SHARE, _LONG_LINE = 0.5, 30
# Swapping one word in four breaks most phrases. So long lines that share a few have their words compared in order.
_SUSPECT_SHARE, _PARAPHRASED_SHARE = 0.15, 0.5
# The most words compared in order, since SequenceMatcher takes quadratic time or worse.
_MOST_COMPARED = 300

_TAG = "(?:think|thinking|thought|reasoning)"
_THOUGHT = re.compile(rf"<{_TAG}>.*?(?:</{_TAG}>|\Z)", re.DOTALL | re.IGNORECASE)
_UNOPENED_THOUGHT = re.compile(rf"\A.*</{_TAG}>", re.DOTALL | re.IGNORECASE)
_PREAMBLE = re.compile(
    r"\A[^\n]{0,80}?Here(?: it is|(?:'s|’s| is) (?:my|the|a) (?:\w+ )?(?:response|reply|message|summary|description))"
    r"[^\n:]{0,40}:\s*\n"
)
_HALF_A_TAG = re.compile(r"</?[a-z]*\Z", re.IGNORECASE)
_FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
_SENTENCE_END = re.compile(
    r"""(?:(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bMrs)(?<!\bvs)(?<!\be\.g)(?<!\bi\.e)(?<!^\d)[.!?…؟।]
           ["'”’)*_]*(?=\s|\Z)
         | [。！？][」』”）*]*
         | \n```$)""",
    re.VERBOSE | re.MULTILINE,
)
_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+")
_QUOTES = {'"': '"', "“": "”", "「": "」", "«": "»"}


class Flaw(Enum):
    """A reason to refuse a reply, with its `cause` for the thread and its `advice` for the model's next draft."""

    EMPTY = ("it was empty", "Write at least one sentence.")
    RAMBLING = ("it reached the length cap without finishing a sentence", "Keep it short.")
    OTHER_VOICE = ("it was written in somebody else's voice", "Speak only as yourself.")
    BANNED = ("it used a word that the operator bans", "Your last reply used a banned word. Keep it clean.")
    COPY = ("it nearly copied a recent turn", "Make a different point, in new words.")

    def __init__(self, cause: str, advice: str) -> None:
        self.cause, self.advice = cause, advice


@dataclass(frozen=True)
class Voices:
    """The names under which a reply may and may not speak."""

    own: str
    others: tuple[str, ...]

    def heard_in(self, text: str) -> "Voices":
        """These voices, narrowed in a crowd to those that the text names."""
        # A pattern of a whole crowd's names takes seconds to compile.
        if len(self.others) <= _FEW_VOICES:
            return self
        words = text.casefold()
        named = (name for name in self.others if any(form in words for form in _forms(name)))
        return Voices(self.own, tuple(islice(named, _MOST_VOICES)))


def check_reply(raw: str, finish: Finish, voices: Voices | None, recent: Iterable[str] = ()) -> str | Flaw:
    """The text to post, or what is wrong with the reply. Without `voices`, any name may head a line."""
    spoken = _PREAMBLE.sub("", without_thoughts(raw))
    text, complete = _own_part(spoken, voices) if voices else (spoken, False)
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


def draft_so_far(raw: str, voices: Voices) -> str:
    """What may be shown of a reply that is still arriving."""
    text, _ = _own_part(_HALF_A_TAG.sub("", without_thoughts(raw)), voices)
    # The last line may yet turn out to be a label.
    before, _, last = text.rpartition("\n")
    begun = last.strip("*_[]: ").casefold()
    if any(name.casefold().startswith(begun) for name in (voices.own, *voices.others)):
        text = before.rstrip()
    return _unquoted(text, cut_short=True)


def without_thoughts(raw: str) -> str:
    return _UNOPENED_THOUGHT.sub("", _THOUGHT.sub("", printable(raw))).strip()


def is_near_copy(text: str, recent: Iterable[str]) -> bool:
    # Anyone may say "I agree" twice.
    if len(own := set(phrases(text))) < 3:
        return False
    return any(_repeats(text, own, earlier) for earlier in recent)


def _repeats(text: str, own: set[int], earlier: str) -> bool:
    """Whether `text`, whose phrases are `own`, copies or paraphrases `earlier`."""
    other = phrases(earlier)
    shared = len(own.intersection(other))
    is_copied = shared >= _COPIED_SHARE * len(own)
    is_resaid = len(other) >= _LONG_LINE and shared >= _RESAID_SHARE * len(other)
    if is_copied or is_resaid:
        return True
    shorter, longer = sorted((len(own), len(other)))
    if shorter < _LONG_LINE or shared < _SUSPECT_SHARE * longer:
        return False
    new, old = (_words(each)[:_MOST_COMPARED] for each in (text, earlier))
    return SequenceMatcher(None, new, old, autojunk=False).ratio() >= _PARAPHRASED_SHARE


def _words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


@lru_cache(maxsize=1024)
def phrases(text: str) -> Sequence[int]:
    """Hashes of the text's distinct runs of three words, cached since each turn is compared with several others."""
    words = _words(text)
    return array("q", set(map(hash, zip(words, words[1:], words[2:], strict=False))))


def _own_part(text: str, voices: Voices) -> tuple[str, bool]:
    """The speaker's first unbroken speech without its labels, and whether another voice ended it."""
    voices = voices.heard_in(text)
    fences = [edge for block in _FENCED.finditer(text) for edge in block.span()]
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
    names = _any_name(voices).findall(re.sub(r"\([^()]{2,}\)", "", label[0]))
    return not names or names[-1].casefold() in _own_names(voices)


def _own_names(voices: Voices) -> set[str]:
    names = {name.casefold() for name in (voices.own, *short_names(voices.own))}
    return names - {name.casefold() for name in voices.others}


@lru_cache(maxsize=4096)
def _forms(name: str) -> tuple[str, ...]:
    return tuple(form.casefold() for form in (name, *short_names(name)))


@lru_cache(maxsize=1024)
def _any_name(voices: Voices) -> re.Pattern[str]:
    names = {alias for name in (voices.own, *voices.others) for alias in (name, *short_names(name))}
    return re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))), re.IGNORECASE)


@lru_cache(maxsize=1024)
def _labels(voices: Voices) -> re.Pattern[str]:
    name = f"(?:{_any_name(voices).pattern})"
    own = f"(?:{re.escape(voices.own)})"
    mark = r"[*_]{0,3}"
    aside = r"(?:[ ]?\([^()\n]{1,40}\))?"
    emoji = r"(?:[\u2190-\u2b55\U0001f000-\U0001faff\ufe0f\u200d]{1,8}[ ]?)?"
    # Closing marks belong to the label only if it opened with some: in "Vex: *sighs*" they don't.
    with_colon = rf"""{emoji}(?:[*_]{{1,3}}{name}{aside}[:：][*_]{{1,3}}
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
