"""Putting people's and models' words into a Markdown file, where they must stay words."""

import re

from markdown_it import MarkdownIt

_INLINE = re.compile(
    r"""(?P<kept>\\[!-/:-@\[-`{-~] | (?<!!)\[[^\[\]<>`\\|]*+\]\(https?://[^\s()<>`\\|\[\]]++\))
      | (?P<code>(?P<ticks>`{1,3}+)(?!`)(?:[^`]++|(?!(?P=ticks)(?!`))`++){1,20}?(?P=ticks)(?!`))
      | [<\[] | `+""",
    re.VERBOSE,
)
_ACTIVE = re.compile(r"[<\[`]")
# It finds only blocks, and of those only the kinds that are left once `<` and `[` are escaped.
_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable("table").disable(["reference", "inline"])
_CODE, _TABLE = ("fence", "code_block"), "table_open"


def inert(text: str) -> str:
    """Its styles, lists, code and web links work. HTML, pictures and other links show as they were typed."""
    lines = text.expandtabs(4).split("\n")
    blocks = _BLOCKS.parse("\n".join(lines)) if _ACTIVE.search(text) else []
    kinds = {
        number: block.type
        for block in blocks
        if block.map and block.type in (*_CODE, _TABLE)
        for number in range(*block.map)
    }
    return "\n".join(_line(line, kinds.get(number)) for number, line in enumerate(lines))


def quoted(text: str) -> str:
    """In a quotation, a text can't pass for a heading or another speaker, or leave a code block open."""
    return "\n".join(f"> {line}".rstrip() for line in inert(text).split("\n"))


def _line(line: str, kind: str | None) -> str:
    def tamed(found: re.Match[str]) -> str:
        # A table is cut into cells before code is looked for.
        is_code = found["code"] and not (kind == _TABLE and "|" in found[0])
        return found[0] if found["kept"] or is_code else re.sub(r"[<\[`\\]", r"\\\g<0>", found[0])

    return line if kind in _CODE else _INLINE.sub(tamed, line)
