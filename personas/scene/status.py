"""Whether a scene is playing, and if not, why."""

from dataclasses import dataclass

from personas.log import events as ev
from personas.log.events import Event


@dataclass
class Status:
    """A scene's pause, rest, wait and end, folded from the log."""

    paused: bool
    # One turn is to be played although the scene is paused.
    stepping: bool = False
    resting: bool = False
    over: bool = False
    halted: bool = False
    # Why the scene paused itself, if it did.
    trouble: str = ""
    # If a budget was why: the dollars that the refused call needed.
    shortfall: float = 0
    waiting: ev.Waiting | None = None

    @property
    def activity(self) -> str:
        if self.over:
            return "over"
        if self.paused and not self.stepping:
            return "paused"
        if self.resting:
            return "resting"
        return "waiting" if self.waiting else "playing"

    def end_rest(self) -> None:
        self.resting = False

    def end_step(self) -> None:
        """The one turn that Step asked for has been played."""
        self.stepping = False

    def stop_waiting_for(self, seat: str | None) -> None:
        if self.waiting and (seat in self.waiting.seats or not self.waiting.seats):
            self.waiting = None

    def follow(self, event: Event) -> None:
        match event:
            case ev.Spoke():
                self.end_step()
                self.stop_waiting_for(event.seat)
            case ev.Said() | ev.Joined() | ev.Left():
                self.stop_waiting_for(event.seat)
            case ev.Skipped():
                self.waiting = None
            case ev.Waiting():
                self.waiting = event
            case ev.Rested():
                self.resting = True
            case ev.Paused() | ev.Halted() | ev.Stalled():
                self.paused, self.stepping, self.trouble = True, False, event.text
                self.shortfall = event.shortfall if isinstance(event, ev.Stalled) else 0
                self.halted = self.halted or isinstance(event, ev.Halted)
            case ev.Resumed() | ev.Stepped():
                self.paused = self.stepping = isinstance(event, ev.Stepped)
                self.halted, self.resting, self.trouble = False, False, ""
            case ev.Retracted():
                self.paused = event.pauses or (self.paused and event.why == "undo")
                # What was asked for before must not happen now by itself.
                self.stepping = False
            case ev.Stopped() | ev.Ended():
                self.over = True
