"""Which event led to which. An exchange is a root and all that it caused, and undo takes back one at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from personas.log import events as ev
from personas.log.events import Event, Role


@dataclass
class Causes:
    """The exchange that is under way, folded from the log."""

    seats: int
    root: int | None = None
    # Whether a person began it, and how many personas' turns have answered them.
    is_persons: bool = False
    turns: int = 0
    # Dice have fallen since the last turn, so the next turn tells of them.
    has_results: bool = False

    def of(self, event: Event) -> int | None:
        """The root of the exchange that an event would join. None if it would begin one."""
        if event.role is not Role.STORY or event.audience is not None or event.author:
            return None
        if isinstance(event, ev.Spoke):
            # A person is answered by one round at most.
            joins = self.turns < self.seats if self.is_persons else self.has_results
            return self.root if joins else None
        return self.root

    def follow(self, event: Event) -> None:
        if isinstance(event, ev.Resumed | ev.Stepped | ev.Carried):
            self.is_persons = False
        if isinstance(event, ev.SeatAdded):
            self.seats += 1
        if event.role is not Role.STORY or event.audience is not None:
            return
        if (cause := event.cause if event.commit else self.of(event)) is None:
            self.root, self.is_persons, self.turns = event.seq, bool(event.author), 0
        elif cause != self.root:
            self.root, self.is_persons = cause, False
        self.turns += isinstance(event, ev.Spoke)
        self.has_results = isinstance(event, ev.Announced) or (
            self.has_results and not isinstance(event, ev.Spoke)
        )


def with_causes(log: Iterable[Event], seats: int) -> Iterator[Event]:
    """Events that record no commit get one, with a cause: those from older databases, and a scene's first events."""
    causes, previous = Causes(seats), None
    for event in log:
        if not event.commit:
            # They were written together if their times are equal. All the lines of an imported chat have one time.
            is_speech = isinstance(event, ev.Spoke | ev.Said) and isinstance(previous, ev.Spoke | ev.Said)
            commit = previous.commit if previous and previous.at == event.at and not is_speech else event.seq
            event = event.model_copy(update={"commit": commit, "cause": causes.of(event)})
        causes.follow(previous := event)
        yield event
