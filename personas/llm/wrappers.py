"""What a model puts around its reply: reasoning, and its chat template's control tokens."""

import re

from personas.text import printable

_THINKING = "think(?:ing)?|thoughts?|reasoning"
# A reply may use these for something else, so they count only before it begins.
_PREAMBLES = "analysis|scratchpad|reflection"
_FRAMES = "answer|response"
_TOKEN = re.compile(
    rf"""(?P<code>```.*?```|`[^`\n]+`)
       | <[|｜][^<>|｜\n]{{1,40}}[|｜]> | <\|\w{{1,30}}> | <\w{{1,30}}\|>
       | </?(?:\w{{1,10}}:)?(?:{_THINKING}|{_PREAMBLES}|{_FRAMES}|\w{{1,10}}_of_(?:turn|text)|[be]os|s)>
       | \[/?think\] | ◁/?\w{{1,20}}▷ | (?-i:\[/?(?:INST|TOOL_CALLS|SYSTEM_PROMPT)\]) | <</?SYS>>""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_IS_THOUGHT = re.compile(_THINKING, re.IGNORECASE)
_IS_PREAMBLE = re.compile(rf"<(?:{_PREAMBLES})>", re.IGNORECASE)
_IS_FRAME = re.compile(rf"</?(?:{_PREAMBLES}|{_FRAMES})>|<s>", re.IGNORECASE)
_THOUGHT_ENDS = re.compile(
    rf"[<\[◁]/(?:\w{{1,10}}:)?(?:{_THINKING}|{_PREAMBLES})[>\]▷]|<[|｜]end[^<>\n]{{0,30}}[|｜]>|<\w{{1,30}}\|>",
    re.IGNORECASE,
)
_THINKING_CHANNEL = re.compile(r"\s*(?:analysis|thought|commentary)")
# The last two are what is left of gpt-oss's channels when a server drops the tokens and keeps their words.
_FINAL_CHANNEL = re.compile(r"<\|channel\|>\s*final\s*(?:<\|message\|>)?|assistantfinal")
_BARE_CHANNEL = re.compile(r"\s*analysis(?=[A-Z])")
_ROLE = re.compile(r"\s*(?:(?P<own>assistant|model)|user|human|system|tool)(?=[ ]*(?:\n|<|\Z))")
_MUSING = re.compile(
    r"(?:ok(?:ay)?|alright|hmm+|so|first|let(?: me|['’]s)|(?:we|I) need|the user|thinking)\b", re.IGNORECASE
)
_ABOUT_THE_TASK = re.compile(
    r"\bthe user (?:wants|is asking|asks|asked|says|said|wrote|has)|\bin character\b|\bsystem prompt\b"
    r"|\b(?:need to|should|have to|must) (?:respond|reply|craft|produce|write (?:as|a|the|my)\b)",
    re.IGNORECASE,
)


def unwrapped(raw: str) -> str:
    """The reply alone. A control token that follows its first words ends it, and code keeps its tags."""
    text = printable(raw)
    if final := _FINAL_CHANNEL.search(text):
        text = text[final.end() :]
    elif _BARE_CHANNEL.match(text):
        return ""
    kept: list[str] = []
    position, is_own_turn, has_begun = 0, True, False
    while token := _TOKEN.search(text, position):
        if is_own_turn:
            kept.append(before := text[position : token.start()] + (token["code"] or ""))
            has_begun = has_begun or bool(before.strip())
        position = token.end()
        if token["code"]:
            continue
        if _opens_thought(token, has_begun):
            end = _THOUGHT_ENDS.search(text, position)
            position = end.end() if end else len(text)
        elif _closes_thought(token[0]):
            kept, has_begun = [], False
        elif has_begun and _is_text(token, kept):
            kept.append(token[0])
        elif has_begun:
            return "".join(kept).strip()
        elif role := _ROLE.match(text, position):
            position, is_own_turn = role.end(), bool(role["own"])
    return "".join([*kept, text[position:] if is_own_turn else ""]).strip()


def has_unopened_thought(raw: str) -> bool:
    """Whether reasoning ends that never began. Some templates put the opening tag in the prompt."""
    tags = (token[0] for token in _TOKEN.finditer(raw) if not token["code"] and _IS_THOUGHT.search(token[0]))
    return _closes_thought(next(tags, ""))


def reads_like_reasoning(text: str) -> bool:
    """For a reply that the cap cut before any closing tag could show what it was."""
    return bool(_MUSING.match(text) and _ABOUT_THE_TASK.search(text[:600]))


def _opens_thought(token: re.Match[str], has_begun: bool) -> bool:
    if token[0] in ("<|channel|>", "<|channel>"):
        return bool(_THINKING_CHANNEL.match(token.string, token.end()))
    is_thought = _IS_THOUGHT.search(token[0]) or (not has_begun and _IS_PREAMBLE.match(token[0]))
    return bool(is_thought) and not _closes_thought(token[0])


def _closes_thought(tag: str) -> bool:
    is_closing = "/" in tag or "end" in tag.lower()
    return tag == "<channel|>" or (is_closing and bool(_IS_THOUGHT.search(tag)))


def _is_text(token: re.Match[str], kept: list[str]) -> bool:
    """HTML's strike-through, and a frame's tags anywhere but at the end."""
    if token[0].lower() == "</s>":
        return "<s>" in kept[-2:]
    is_last = not token.string[token.end() : token.end() + 20].strip()
    return bool(_IS_FRAME.fullmatch(token[0])) and not is_last
