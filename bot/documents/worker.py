"""The process that reads one file: its suffix is the argument, its bytes the input, and a `Result` the output.

A reader that crashes, hangs or runs out of memory takes only this process with it. Each is imported when needed.
"""

import io
import json
import os
import re
import sys
import unicodedata
from base64 import b64encode
from contextlib import suppress
from typing import NamedTuple
from zipfile import ZipFile

from bot.documents.contents import Contents
from bot.documents.decoding import decoded
from bot.documents.limits import LARGEST_UNPACKED, MOST_MEMORY
from bot.documents.tables import read_csv, read_workbook
from personas.documents.document import MOST_CHARACTERS, NOT_READ, Passage, numbered
from personas.documents.splitting import Part, passages_of
from personas.refusal import Refusal

UNKNOWN_KIND = "I read PDF, Word, Excel, CSV, Markdown and text, and PNG, JPEG, GIF and WebP pictures"
DAMAGED = "it is damaged, or too complex for me to read"

_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
# A log that was saved from a terminal has them.
_COLOUR_CODE = re.compile(rb"\x1b\[[\d;]{0,30}m")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_PROSE = ("", ".md", ".markdown", ".txt", ".text")


class Result(NamedTuple):
    """What reading a file came to."""

    # A document's numbered passages, or a picture as a JPEG in base64.
    text: str = ""
    is_picture: bool = False
    # As in `Contents`.
    pages: int = 0
    left_out: str = ""
    # Why it wasn't read. It follows the file's name.
    problem: str = ""


def read(suffix: str, content: bytes) -> Result:
    """Its content decides its format, since a name may have been changed."""
    if _PICTURE.match(content):
        from bot.documents.pictures import as_small_jpeg

        return Result(b64encode(as_small_jpeg(content)).decode(), is_picture=True)
    parts, pages, left_out = _contents(suffix, content)
    _require_within_limit(sum(len(part.text) for part in parts))
    if not (passages := list(passages_of(parts))):
        raise Refusal("it has no text")
    passages += [Passage("", f"{NOT_READ} {left_out}.")] * bool(left_out)
    text = unicodedata.normalize("NFC", numbered(passages))
    _require_within_limit(len(text))
    return Result(text, pages=pages, left_out=left_out)


def _contents(suffix: str, content: bytes) -> Contents:
    if content[:1024].lstrip().startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in content[:1024]):
        from bot.documents.pdf import read_pdf

        return read_pdf(content)
    if content.startswith(b"PK\x03\x04"):
        return _office_file(content)
    if content.startswith((_OLD_OFFICE, b"{\\rtf")):
        raise Refusal("it is in an old Office format, or has a password. Save it as .docx or .xlsx")
    try:
        text = decoded(_COLOUR_CODE.sub(b"", content))
    except Refusal:
        raise Refusal(DAMAGED if suffix in (".pdf", ".docx", ".xlsx") else UNKNOWN_KIND) from None
    if suffix in (".html", ".htm"):
        from bot.documents.word import read_html

        return read_html(text)
    _require_within_limit(len(text))
    return read_csv(text) if suffix in (".csv", ".tsv") else Contents([Part(text, "", suffix in _PROSE)])


def _office_file(content: bytes) -> Contents:
    # zipfile never unpacks more than an entry declares.
    entries = ZipFile(io.BytesIO(content)).infolist()
    if sum(entry.file_size for entry in entries) > LARGEST_UNPACKED:
        raise Refusal(f"it unpacks to more than {LARGEST_UNPACKED // 1_000_000} MB")
    folders = {entry.filename.partition("/")[0] for entry in entries}
    if "word" in folders:
        from bot.documents.word import read_word

        return read_word(content)
    if "xl" in folders:
        return read_workbook(content)
    raise Refusal(UNKNOWN_KIND)


def _require_within_limit(characters: int) -> None:
    if characters > MOST_CHARACTERS:
        raise Refusal(f"it has more than {MOST_CHARACTERS:,} characters")


def _give_way() -> None:
    if sys.platform != "win32":
        import resource

        os.nice(10)
        # macOS doesn't take this limit.
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))


if __name__ == "__main__":
    _give_way()
    try:
        result = read(sys.argv[1], sys.stdin.buffer.read())
    except Refusal as refusal:
        result = Result(problem=str(refusal))
    sys.stdout.buffer.write(json.dumps(result, ensure_ascii=False).encode(errors="replace"))
