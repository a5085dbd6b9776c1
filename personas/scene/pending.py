"""What people have asked for and not yet had: reports, whispers' answers, retries and seats."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeVar

from personas.log import events as ev

Request = ev.ReportAsked | ev.Whispered | ev.RetryAsked | ev.SeatRequested
R = TypeVar("R", bound=Request)


@dataclass
class Pending:
    """The requests that await an answer, by sequence number, the oldest first."""

    requests: dict[int, Request] = field(default_factory=dict)
    # Those that have had a first step, such as a whisper's secret roll.
    begun: set[int] = field(default_factory=set)

    def __contains__(self, seq: int) -> bool:
        return seq in self.requests

    def of(self, kind: type[R]) -> list[R]:
        return [request for request in self.requests.values() if isinstance(request, kind)]

    def first(self, kind: type[R]) -> R | None:
        return next(iter(self.of(kind)), None) if self.requests else None

    def follow(self, event: ev.Event, seats: Mapping[str, ev.Seat]) -> None:
        match event:
            case ev.Whispered() if seats[event.to].holder:
                pass  # A person answers if they like.
            case ev.ReportAsked() | ev.Whispered() | ev.RetryAsked() | ev.SeatRequested():
                self.requests[event.seq] = event
            case ev.Reported() | ev.WhisperAnswered():
                self.close(event.asked)
            case ev.Announced(audience=tuple()) if whispered := self.first(ev.Whispered):
                self.begun.add(whispered.seq)
            case ev.Joined() | ev.Left():
                self.close(*(each.seq for each in self.of(ev.SeatRequested) if each.seat == event.seat))
            case (
                ev.Reworded()
                | ev.Retracted(audience=None)
                | ev.Paused()
                | ev.Halted()
                | ev.Stalled()
                | ev.Stopped()
                | ev.Ended()
            ):
                self.close_all(ev.RetryAsked)

    def close(self, *seqs: int | None) -> None:
        for seq in filter(None, seqs):
            self.requests.pop(seq, None)
            self.begun.discard(seq)

    def close_all(self, kind: type[Request]) -> None:
        self.close(*(request.seq for request in self.of(kind)))
