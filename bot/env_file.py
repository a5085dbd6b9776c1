"""Reading `.env`. A line that is passed over could be a budget or an access list, so none is."""

from io import StringIO
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from personas.refusal import Refusal

# Settings that hold prose, in which a # is more likely meant than the start of a comment.
_PROSE = ("GREENROOM_RULES", "GREENROOM_BANNED_WORDS")


def read_env_file(path: Path) -> list[tuple[str, str]]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, IsADirectoryError):
        return []
    except UnicodeDecodeError:
        raise Refusal(f"I can't read {path}, because it is not saved as UTF-8.") from None
    except OSError as error:
        raise Refusal(f"I can't read {path}: {error.strerror}.") from None
    entries = list(parse_stream(StringIO(text)))
    for entry in entries:
        if problem := _problem_with(entry):
            typed = entry.original.string
            line = entry.original.line + typed[: len(typed) - len(typed.lstrip())].count("\n")
            raise Refusal(f"Line {line} of {path} {problem}.")
    return [(entry.key, entry.value) for entry in entries if entry.key and entry.value]


def _problem_with(entry: Binding) -> str | None:
    """It never quotes the line, which may hold a key."""
    if entry.error:
        return 'should be NAME=value or NAME="value", with quotes only around the whole value'
    typed = entry.original.string.partition("=")[2].strip()
    if (entry.key or "").upper() in _PROSE and entry.value and typed != entry.value and typed[0] not in "\"'":
        return "has a #, which starts a comment: put the value in quotes"
    return None
