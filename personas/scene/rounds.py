"""Counting a scene's rounds."""

from dataclasses import dataclass

from personas.log import events as ev
from personas.log.events import Event


@dataclass
class RoundCount:
    """The rounds played, and those to be played before the scene rests. None is no limit."""

    left: int | None
    # How many Continue adds.
    at_a_time: int | None
    played: int = 0
    # The one that is left was given for a message at rest, and nobody has spoken in it yet.
    is_for_a_message: bool = False

    def end_one(self) -> None:
        self.played += 1
        if self.left:
            self.left -= 1

    def leave_one(self) -> None:
        if self.left == 0:
            self.left = 1

    def follow(self, event: Event) -> None:
        if isinstance(event, ev.Spoke | ev.Resumed | ev.Stepped | ev.Limited):
            self.is_for_a_message = False
        match event:
            case ev.Resumed() | ev.Stepped() if self.left is not None:
                self.left += event.extra_rounds
            case ev.Limited():
                self.left = self.at_a_time = event.rounds
