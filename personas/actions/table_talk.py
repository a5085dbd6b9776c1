"""Table talk: a message, or an aside in one, that the cast doesn't hear."""

import re

TABLE_TALK_TIP = (
    "The cast doesn't hear table talk: a line that starts with `//`, an `((aside))` or `(OOC: …)`."
)

_CODE = r"```.*?(?:```|\Z)|`[^`\n]+`"
# A smiley's bracket closes nothing, unless the aside would otherwise stay open.
_INSIDE = r"(?:[:;]-?[()](?!\)(?!\)))|\([^()]*+\)|[^()])*+"
_ASIDES = (
    # Not `f((a + b))` or `((a + b) * c)`.
    rf"(?<![\w(])\(\({_INSIDE}\)\)",
    r"(?<![\w(])\(\( ?[^\W\d_][^()\n]*+$",
    r"（（[^（）]*+））",
    rf"\( ?ooc\b{_INSIDE}(?:\)|\Z)",
    r"\[ ?ooc\b[^\[\]]*+\]",
    r"^[ \t]*+(?://|ooc ?:)[^\n]*+\n?",
)
_CODE_OR_ASIDE = re.compile(
    rf"(?P<code>{_CODE})|(?:{'|'.join(_ASIDES)})[ \t]*+", re.IGNORECASE | re.MULTILINE | re.DOTALL
)
_STARTS_TABLE_TALK = re.compile(r"//|ooc ?:|[(\[]{1,2}ooc[)\]]", re.IGNORECASE)
_ONLY_MARKUP = re.compile(r"[\s*_|~]*")


def without_table_talk(text: str) -> str:
    """What the cast hears of a message."""
    if _STARTS_TABLE_TALK.match(text := text.strip()):
        return ""
    rest = _CODE_OR_ASIDE.sub(lambda found: found["code"] or "", text).strip()
    is_wrapped = rest.startswith("((") and rest.endswith("))")
    return "" if is_wrapped or (rest != text and _ONLY_MARKUP.fullmatch(rest)) else rest
