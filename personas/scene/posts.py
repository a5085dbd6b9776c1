"""What a thread is shown, in no platform's terms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from personas.log.events import Button, Person

Kind = Literal["speech", "human", "roll", "status", "report", "notice", "file"]

NARRATOR = "Greenroom"


@dataclass(frozen=True)
class File:
    name: str
    # Or a function that makes it, if that is too slow to do wherever the event is folded.
    source: bytes | Callable[[], bytes]

    @cached_property
    def content(self) -> bytes:
        return self.source() if callable(self.source) else self.source


@dataclass(frozen=True)
class Post:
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
