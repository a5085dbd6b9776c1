"""Whose words a reply has: its speaker's own label, and lines that it writes for somebody else."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, zip_longest
from typing import NamedTuple

from personas.text import short_names

_FEW_VOICES, _MOST_VOICES = 12, 40
_OWN_ROLES, _OTHER_ROLES = ("assistant", "{{char}}"), ("user", "human", "{{user}}")
FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.DOTALL | re.MULTILINE)
EMOJI_BEFORE_NAME = r"(?:[\u2190-\u2b55\U0001f000-\U0001faff\ufe0f\u200d]{1,8}[ ]?)?"
_ANY_LABEL = re.compile(r"[^\w\n]{0,10}\w[^:：.!?\n]{0,30}[:：]")
# Evidence, in English but for the marks, of whose words follow a name.
_SPEECH_OPENS = re.compile(r"""["“„«「*]|(?:yes|no|oh|well|ok(?:ay)?|thanks?)[,.!]""", re.IGNORECASE)
_FIRST_PERSON, _SECOND_PERSON = (
    re.compile(rf"\b(?:{words})\b", re.IGNORECASE) for words in ("I|my|me", "your?")
)
_SENTENCE_END = re.compile(r"[.!?…。！？]")
_SHORTEST_QUOTATION, _LONGEST_LABEL, _MOST_STACKED, _FIRST_LINES = 15, 400, 3, 2000
_MARKS_OF_A_LABEL = (":", "：", "]", "】", "#", "**", "<post")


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


class _Block(NamedTuple):
    """Lines in a row that each start with a label of any kind."""

    lines: int = 1
    # One of them is nobody at the table, such as "Location:" in a status block, or a minor character.
    has_other_labels: bool = False


class Label(NamedTuple):
    """A name at the start of a line, which may say whose words follow."""

    start: int
    end: int
    name: str
    # The line of text after it.
    words: str
    # It is a chat format's own mark of a turn, such as "User:", and no seat's name.
    is_role: bool
    block: _Block

    @property
    def is_spoken(self) -> bool:
        """Its words are those of somebody speaking, and not those of a list or of somebody being told."""
        is_addressed = _SECOND_PERSON.match(self.words)
        return bool(
            _SPEECH_OPENS.match(self.words) or (_FIRST_PERSON.search(self.words) and not is_addressed)
        )

    @property
    def is_an_entry(self) -> bool:
        """It is a row of a list, as in "Vex: 17" above "Mira: 12"."""
        return self.block.has_other_labels or (self.block.lines > 1 and _is_a_fragment(self))


def without_own_label(text: str, voices: Voices) -> str:
    for _ in range(_MOST_STACKED):
        label = next(_labels_in(text[:_FIRST_LINES], voices), None)
        if label is None or label.start > 0 or not voices.is_own(label.name) or label.is_an_entry:
            break
        text = text[label.end :]
    return text.removesuffix("</post>").strip()


def others_lines(text: str, voices: Voices, recent: Sequence[str]) -> list[Label]:
    """The labels under which the reply seems to take another's turn."""
    return [label for label in _labels_in(text, voices) if _may_be_anothers_turn(label, voices, recent)]


def without_others_speech(
    text: str, voices: Voices, recent: Sequence[str], askers: Sequence[str] = ()
) -> str:
    """Less what is plainly another's speech. A list of names stays, and so does an answer to each of `askers`."""
    labels, kept, position = list(_labels_in(text, voices)), list[str](), 0
    answers = _answers_to(askers, labels)
    for label, following in zip_longest(labels, labels[1:]):
        if (
            label not in answers
            and _may_be_anothers_turn(label, voices, recent)
            and _is_plainly_speech(text, label)
        ):
            kept.append(text[position : label.start])
            if label.is_role:
                # Whatever follows answers a turn that nobody took.
                return "".join(kept).strip()
            limit = following.start if following else len(text)
            end = "\n" if label.block.lines > 1 or label.words.endswith(('"', "”")) else "\n\n"
            found = text.find(end, label.end, limit)
            position = limit if found < 0 else found + len(end) + text.startswith("\n", found + len(end))
        elif kept and voices.is_own(label.name):
            kept.append(text[position : label.start])
            position = label.end
    return "".join([*kept, text[position:]]).strip()


def _answers_to(askers: Sequence[str], labels: Sequence[Label]) -> set[Label]:
    """The labels that say who is being answered. Under a lone one, "I give up" is more likely the asker's line."""
    names = {form for name in askers for form in _forms(name)}
    theirs = {
        each for each in labels if each.name.casefold() in names and not _SPEECH_OPENS.match(each.words)
    }
    are_several = len({each.name.casefold() for each in theirs}) > 1
    return {each for each in theirs if are_several or not each.is_spoken or each.words[:1].islower()}


def _may_be_anothers_turn(label: Label, voices: Voices, recent: Sequence[str]) -> bool:
    """Not "Mira: 17", "Finance: a capped price", a line of a status block, or a quotation of what was really said."""
    quoted = _plainly(label.words.strip('>"“”*_ .…!?,'))
    if voices.is_own(label.name) or (
        len(quoted) >= _SHORTEST_QUOTATION and any(quoted in _plainly(each) for each in recent)
    ):
        return False
    if label.is_spoken:
        return True
    if label.block.has_other_labels if label.is_role else label.is_an_entry:
        return False
    return label.is_role or not (label.words[:1].isdigit() or label.words[:1].islower() or not label.words)


def _plainly(text: str) -> str:
    return text.casefold().replace("’", "'")


def _is_plainly_speech(text: str, label: Label) -> bool:
    if label.is_role or label.is_spoken:
        return True
    is_introduced = text[max(label.start - 5, 0) : label.start].rstrip().endswith(":")
    return not (
        label.block.lines > 1 or is_introduced or _is_a_fragment(label) or _SECOND_PERSON.search(label.words)
    )


def _is_a_fragment(label: Label) -> bool:
    return not (label.is_spoken or _SENTENCE_END.search(label.words))


def _labels_in(text: str, voices: Voices) -> Iterator[Label]:
    # Most replies have none, and this is much quicker than the pattern.
    if not any(mark in text for mark in _MARKS_OF_A_LABEL):
        return
    fences = [edge for block in FENCED.finditer(text) for edge in block.span()]
    found = list(_label_pattern(voices.heard_in(text)).finditer(text))
    blocks = _blocks_in(text, {label.start() for label in found}) if found else {}
    for label in found:
        if not bisect_right(fences, label.start()) % 2:
            (start, end), name = label.span(), _name_in(label)
            words = text[end : end + _LONGEST_LABEL].partition("\n")[0]
            is_role = bool(label["tagged"]) or name.casefold() in _OTHER_ROLES
            yield Label(start, end, name, words, is_role, blocks.get(start, _Block()))


def _blocks_in(text: str, named: set[int]) -> dict[int, _Block]:
    """By where each line starts. `named` has the starts of those whose label is somebody's name."""
    blocks: dict[int, _Block] = {}
    run: list[int] = []
    position = 0
    for line in (*text.split("\n"), ""):
        # A line that ends with its colon introduces a list, and is no entry.
        if _ANY_LABEL.match(line.rstrip(":： ")):
            run.append(position)
        elif run:
            blocks |= dict.fromkeys(run, _Block(len(run), not named.issuperset(run)))
            run = []
        position += len(line) + 1
    return blocks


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
