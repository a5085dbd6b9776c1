"""Whose words a reply has: its speaker's own label, and lines that it writes for somebody else."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, zip_longest
from typing import NamedTuple

from personas.text import short_names

_FEW_VOICES, _MOST_VOICES = 12, 40
_OWN_ROLES, _OTHER_ROLES = ("assistant", "{{char}}"), ("user", "human", "{{user}}")
FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
EMOJI_BEFORE_NAME = r"(?:[\u2190-\u2b55\U0001f000-\U0001faff\ufe0f\u200d]{1,8}[ ]?)?"
_SPOKEN = re.compile(
    r"""["“„«「*]|(?:yes|no|oh|well|thanks?)\b|.*?(?:\b(?:I|my|me)\b|[!?！？])""", re.IGNORECASE
)
_ADDRESS = re.compile(r"your?\b", re.IGNORECASE)
_SHORTEST_QUOTATION = 15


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

    def is_own(self, name: str) -> bool:
        own = {*_forms(self.own), *_OWN_ROLES}
        return name.casefold() in own - {each.casefold() for each in self.others}


class Label(NamedTuple):
    """A name at the start of a line, which may say whose words follow."""

    start: int
    end: int
    name: str
    # The line of text after it.
    words: str
    # It is a chat format's own mark of a turn, such as "User:", and no seat's name.
    is_role: bool


def without_own_label(text: str, voices: Voices) -> str:
    pattern = _label_pattern(voices.heard_in(text))
    position = 0
    for _ in range(3):
        if (label := pattern.match(text[position:])) and voices.is_own(_name_in(label)):
            position += label.end()
    return text[position:].strip().removesuffix("</post>").rstrip()


def others_lines(text: str, voices: Voices, recent: Sequence[str]) -> list[Label]:
    """The labels under which the reply seems to take another's turn."""
    return [
        label
        for label in _labels_in(text, voices)
        if not voices.is_own(label.name) and (label.is_role or _may_be_speech(label.words, recent))
    ]


def without_others_speech(text: str, voices: Voices, recent: Sequence[str]) -> str:
    """Less what is plainly another's speech. A list of names, or a word to each of them, stays."""
    labels, suspects = _labels_in(text, voices), set(others_lines(text, voices, recent))
    is_a_list = len({label.name for label in labels}) > 1
    kept, position = [], 0
    for label, following in zip_longest(labels, labels[1:]):
        if label in suspects and _is_plainly_speech(text, label, is_a_list):
            kept.append(text[position : label.start])
            if label.is_role:
                # Whatever follows answers a turn that nobody took.
                return "".join(kept).strip()
            limit = following.start if following else len(text)
            blank = text.find("\n\n", label.end, limit)
            position = limit if blank < 0 else blank + 2
        elif kept and voices.is_own(label.name):
            kept.append(text[position : label.start])
            position = label.end
    return "".join([*kept, text[position:]]).strip()


def _may_be_speech(words: str, recent: Sequence[str]) -> bool:
    """Not "Mira: 17", "Finance: a capped price", or a quotation of what was really said."""
    is_entry = not words or words[0].isdigit() or (words[0].islower() and not words.startswith(("i ", "i'")))
    quoted = words.strip('"“”*_ .…')
    return not (is_entry or (len(quoted) >= _SHORTEST_QUOTATION and any(quoted in each for each in recent)))


def _is_plainly_speech(text: str, label: Label, is_a_list: bool) -> bool:
    if _ADDRESS.match(label.words) and not label.is_role:
        return False
    is_introduced = text[max(label.start - 5, 0) : label.start].rstrip().endswith(":")
    is_an_entry = is_introduced or (is_a_list and not label.is_role)
    return bool(_SPOKEN.match(label.words)) or not is_an_entry


def _labels_in(text: str, voices: Voices) -> list[Label]:
    fences = [edge for block in FENCED.finditer(text) for edge in block.span()]
    return [
        Label(
            *label.span(),
            name := _name_in(label),
            text[label.end() : label.end() + 300].partition("\n")[0],
            bool(label["tagged"]) or name.casefold() in _OTHER_ROLES,
        )
        for label in _label_pattern(voices.heard_in(text)).finditer(text)
        if not bisect_right(fences, label.start()) % 2
    ]


def _name_in(label: re.Match[str]) -> str:
    return str(label[label.lastgroup or 0])


@lru_cache(maxsize=4096)
def _forms(name: str) -> tuple[str, ...]:
    return tuple(form.casefold() for form in (name, *short_names(name)))


@lru_cache(maxsize=1024)
def any_name(voices: Voices) -> re.Pattern[str]:
    names = {alias for name in (voices.own, *voices.others) for alias in (name, *short_names(name))}
    return re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))), re.IGNORECASE)


@lru_cache(maxsize=1024)
def _label_pattern(voices: Voices) -> re.Pattern[str]:
    name = "|".join([any_name(voices).pattern, *map(re.escape, (*_OWN_ROLES, *_OTHER_ROLES))])
    mark, aside = r"[*_]{0,3}", r"(?:[ ]?\([^()\n]{1,40}\))?"
    # Closing marks belong to the label only if it opened with some: in "Vex: *sighs*" they don't.
    return re.compile(
        rf"""^[ ]{{0,8}}(?:(?:[-*•>]|\#{{1,4}})[ ]){{0,3}}{EMOJI_BEFORE_NAME}
             (?: [*_]{{1,3}}(?P<bold>{name}){aside}[:：][*_]{{1,3}}
               | {mark}[\[<【]?(?P<plain>{name})[\]>】]?{mark}{aside}{mark}[ ]?[:：](?!//)
               | {mark}[\[【](?P<bracketed>{name})[:：]?[\]】](?!\(){mark}
               | (?:(?<=\#[ ])|\*\*)(?P<heading>{name})(?:\*\*)?[ ]{{0,8}}$
               | <post[ ]by="(?P<tagged>[^"\n]{{1,100}})">
             )\s{{0,8}}""",
        re.VERBOSE | re.MULTILINE | re.IGNORECASE,
    )
