"""What a model puts around its reply: reasoning, and its chat template's control tokens."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from personas.text import printable

_CODE = r"(?P<code>```.*?```|`[^`\n]+`)"
_THINKING = "think(?:ing)?|thoughts?|reasoning"
# A reply may use these for something of its own, so they count only before it begins.
_PREAMBLES = "analysis|scratchpad|reflection|thoughts?"
_FRAMES = "answer|response|s"
_TAG = re.compile(
    rf"""<[|｜][^<>|｜\n]{{1,40}}[|｜]> | \[\|\w{{1,30}}\|\] | <\|\w{{1,30}}> | <\w{{1,30}}\|>
       | </?(?:\w{{1,10}}:)?(?:{_THINKING}|{_PREAMBLES}|{_FRAMES}|[be]os)>
       | <(?:(?:start|begin|end)_of|extra_id)_\w{{1,20}}> | ◁/?\w{{1,20}}▷ | <</?SYS>>
       | (?-i:\[/?(?:THINK|INST|TOOL_CALLS|SYSTEM_PROMPT)\] | \#\#\#[ ](?:Instruction|Response):)""",
    re.VERBOSE | re.IGNORECASE,
)
_TOKEN = re.compile(f"{_CODE}|{_TAG.pattern}", _TAG.flags | re.DOTALL)
_OF_A_THOUGHT = re.compile(rf"{_THINKING}|{_PREAMBLES}|inner_(?:prefix|suffix)|^<channel\|>", re.IGNORECASE)
_CLOSING = re.compile(r"^./|[^a-z]end(?![a-z])|suffix|^<\w+\|>", re.IGNORECASE)
_ONLY_BEFORE = re.compile(rf"</?({_PREAMBLES}|{_FRAMES})>", re.IGNORECASE)
_THINKING_CHANNEL = re.compile(r"\s*(?:analysis|thought|commentary)")
# The last is what is left of gpt-oss's channels when a server drops the tokens and keeps their words.
_FINAL_CHANNEL = re.compile(rf"{_CODE}|<\|channel\|>\s*final\s*(?:<\|message\|>)?|assistantfinal", re.DOTALL)
_BARE_CHANNEL = re.compile(r"\s*analysis(?=[A-Z])")
_ROLE = re.compile(r"\s*(?:(?P<own>assistant|model)|user|human|system|tool)(?=[ ]*(?:\n|<|\Z))")
_WORD_BEFORE, _WORD_AFTER = re.compile(r"(?<=\w )"), re.compile(r" [a-z]|[,.;:?)]")
_MUSING = re.compile(
    r"(?:ok(?:ay)?|alright|hmm+|so|first|let(?: me|['’]s)|(?:we|I) need|the user|thinking)\b", re.IGNORECASE
)
_ABOUT_THE_TASK = re.compile(
    r"\bthe user (?:wants|is asking|asks|asked|says|said|wrote|has)|\bin character\b|\bsystem prompt\b"
    r"|\b(?:need to|should|have to|must) (?:respond|reply|craft|produce|write (?:as|a|the|my)\b)",
    re.IGNORECASE,
)


class _Piece(Enum):
    """What a stretch of a model's output is."""

    TEXT = auto()
    # All before it was reasoning, whose opening tag was in the prompt.
    END_OF_UNOPENED_THOUGHT = auto()
    CONTROL_TOKEN = auto()


def unwrapped(raw: str) -> str:
    """The reply alone. A control token that follows its first words ends it."""
    kept: list[str] = []
    has_begun, is_own_turn, follows_token = False, True, False
    for piece, text in _pieces(raw):
        if piece is _Piece.END_OF_UNOPENED_THOUGHT:
            kept, has_begun = [], False
        elif piece is _Piece.CONTROL_TOKEN and has_begun:
            break
        elif piece is _Piece.TEXT:
            role = _ROLE.match(text) if follows_token else None
            is_own_turn = bool(role["own"]) if role else is_own_turn
            if is_own_turn:
                kept.append(text[role.end() if role else 0 :])
                has_begun = has_begun or bool(kept[-1].strip())
        follows_token = piece is _Piece.CONTROL_TOKEN
    return "".join(kept).strip()


def has_unopened_thought(raw: str) -> bool:
    """Whether reasoning ends that never began. Some templates put the opening tag in the prompt."""
    return any(piece is _Piece.END_OF_UNOPENED_THOUGHT for piece, _ in _pieces(raw))


def reads_like_reasoning(text: str) -> bool:
    """For a reply that the cap cut before any closing tag could show what it was."""
    return bool(_MUSING.match(text) and _ABOUT_THE_TASK.search(text[:600]))


def _pieces(raw: str) -> Iterator[tuple[_Piece, str]]:
    """Without any thought that has its opening tag. Tags in code, or that are spoken of, are text."""
    text = _from_final_channel(printable(raw))
    position, has_words, own_tags = 0, False, set[str]()
    while token := _TOKEN.search(text, position):
        yield _Piece.TEXT, (before := text[position : token.start()])
        position, has_words = token.end(), has_words or bool(before.strip())
        is_spoken_of = _WORD_BEFORE.match(text, token.start()) and _WORD_AFTER.match(text, position)
        if token["code"] or _is_the_replys(token, has_words, own_tags) or is_spoken_of:
            has_words = True
            yield _Piece.TEXT, token[0]
        elif _opens_thought(token):
            position = _end_of_thought(text, position)
        elif _OF_A_THOUGHT.search(token[0]):
            has_words = False
            yield _Piece.END_OF_UNOPENED_THOUGHT, ""
        else:
            yield _Piece.CONTROL_TOKEN, ""
    yield _Piece.TEXT, text[position:]


def _from_final_channel(text: str) -> str:
    if final := next((found for found in _FINAL_CHANNEL.finditer(text) if not found["code"]), None):
        return text[final.end() :]
    return "" if _BARE_CHANNEL.match(text) else text


def _is_the_replys(token: re.Match[str], has_words: bool, own_tags: set[str]) -> bool:
    """A tag that the reply opens once it has begun, such as a character's <thought>, and the tag that closes it."""
    if (tag := _ONLY_BEFORE.fullmatch(token[0])) is None:
        return False
    if has_words and not _CLOSING.search(token[0]):
        own_tags.add(tag[1].lower())
    return tag[1].lower() in own_tags


def _opens_thought(token: re.Match[str]) -> bool:
    if token[0] in ("<|channel|>", "<|channel>"):
        return bool(_THINKING_CHANNEL.match(token.string, token.end()))
    return bool(_OF_A_THOUGHT.search(token[0])) and not _CLOSING.search(token[0])


def _end_of_thought(text: str, position: int) -> int:
    # Backticks mean nothing here, since a thought may leave one open.
    tags = (tag for tag in _TAG.finditer(text, position) if _CLOSING.search(tag[0]))
    return next((tag.end() for tag in tags if _OF_A_THOUGHT.search(tag[0]) or "|" in tag[0]), len(text))
