"""What people have asked for and not yet had: reports, whispers' answers, retries and seats."""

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

    def add(self, request: Request) -> None:
        self.requests[request.seq] = request

    def close(self, *seqs: int | None) -> None:
        for seq in filter(None, seqs):
            self.requests.pop(seq, None)
            self.begun.discard(seq)

    def close_all(self, kind: type[Request]) -> None:
        self.close(*(request.seq for request in self.of(kind)))
