"""What a thread is shown, in no platform's terms."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, assert_never

from personas.log.events import Button, Person
from personas.text import literal

Kind = Literal["speech", "human", "roll", "status", "report", "notice", "file"]

NARRATOR = "Greenroom"
_BAR_CELLS = 8


@dataclass(frozen=True)
class Text:
    """A line of words."""

    text: str


@dataclass(frozen=True)
class Heading:
    """The title of the parts that follow it, up to the next heading."""

    text: str
    # Shown after the title, with less emphasis.
    detail: str = ""


@dataclass(frozen=True)
class Bar:
    """A labelled gauge, such as a creature's hit points."""

    label: str
    value: int
    maximum: int
    notes: tuple[str, ...] = ()
    highlighted: bool = False


@dataclass(frozen=True)
class Monospace:
    """A block of rows whose columns line up, such as a map."""

    rows: tuple[str, ...]


# Every string in a part is plain words, never Markdown. Whatever draws the part escapes it.
Part = Text | Heading | Bar | Monospace


def as_markdown(parts: Iterable[Part]) -> str:
    """The plain form of the parts, for wherever they can't be drawn natively."""
    return "\n".join(map(_markdown, parts))


def _markdown(part: Part) -> str:
    match part:
        case Text():
            return literal(part.text)
        case Heading():
            return " · ".join(filter(None, (f"**{literal(part.text)}**", literal(part.detail))))
        case Bar():
            # Rounded up, so that only zero looks empty.
            full = min(max(-(-_BAR_CELLS * part.value // max(part.maximum, 1)), 0), _BAR_CELLS)
            gauge = f"`{'█' * full}{'░' * (_BAR_CELLS - full)}` {part.value}/{part.maximum}"
            label = f"**{literal(part.label)}** ◀" if part.highlighted else literal(part.label)
            return " · ".join([f"{gauge} {label}", *map(literal, part.notes)])
        case Monospace():
            # Nothing can be escaped in a code block, so a zero-width space keeps a row from closing it.
            return "\n".join(["```", *(row.replace("`", "`\u200b") for row in part.rows), "```"])
        case _:
            assert_never(part)


@dataclass(frozen=True)
class File:
    """A file that a post carries."""

    name: str
    # Or a function that makes it, if that is too slow to do wherever the event is folded.
    source: bytes | Callable[[], bytes]

    @cached_property
    def content(self) -> bytes:
        return self.source() if callable(self.source) else self.source


@dataclass(frozen=True)
class Post:
    """A message for a thread: Markdown, or typed parts with their plain form as its text."""

    kind: Kind
    # Markdown. In a notice, a command stands in backticks with its slash, and platforms respell it.
    text: str
    speaker: str = NARRATOR
    emoji: str = ""
    buttons: tuple[Button, ...] = ()
    # The only way to notify anybody.
    mention: Person | None = None
    file: File | None = None
    # The address of the speaker's face, in place of the emoji.
    picture: str | None = None
    # Events whose posts are taken out of the thread first.
    removes: tuple[int, ...] = ()
    # What a platform draws in place of `text`, if it can.
    parts: tuple[Part, ...] = ()

    def __post_init__(self) -> None:
        if self.parts and self.text != as_markdown(self.parts):
            raise ValueError("The text of a post with parts is derived from them: use Post.of.")

    @classmethod
    def of(cls, kind: Kind, parts: Iterable[Part], *, buttons: tuple[Button, ...] = ()) -> "Post":
        parts = tuple(parts)
        return cls(kind, as_markdown(parts), buttons=buttons, parts=parts)


def notice(text: str, *buttons: Button, mention: Person | None = None) -> Post:
    return Post("notice", text, buttons=buttons, mention=mention)


PAUSE = Button(label="Pause", command="scene pause")
CONTINUE = Button(label="Continue", command="scene resume")
RETRY = Button(label="Retry", command="scene resume")
STEP = Button(label="Step", command="scene step")
SUMMARY = Button(label="Summary", command="summary")
STOP = Button(label="Stop", command="scene stop")
SECRETS = Button(label="Secrets", command="secrets")
# Every opening message ends with these, since on Slack whatever is typed in a thread is public.
IN_PRIVATE = (
    Button(label="Whisper", command="whisper", asks=("seat", "text")),
    SECRETS,
    Button(label="Halt", command="scene halt"),
)
