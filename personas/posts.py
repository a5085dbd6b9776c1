"""What a thread is shown, in no platform's terms."""

from dataclasses import dataclass
from typing import Literal

from personas.events import Person

Kind = Literal["speech", "human", "roll", "status", "report", "notice", "file"]

NARRATOR = "Greenroom"


@dataclass(frozen=True)
class Button:
    label: str
    # A command as it is typed, without the slash. A click runs it for whoever clicked.
    command: str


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


def notice(text: str, *buttons: Button, mention: Person | None = None) -> Post:
    return Post("notice", text, buttons=buttons, mention=mention)


PAUSE = Button("Pause", "scene pause")
CONTINUE = Button("Continue", "scene resume")
RETRY = Button("Retry", "scene resume")
STEP = Button("Step", "scene step")
SUMMARY = Button("Summary", "summary")
STOP = Button("Stop", "scene stop")
