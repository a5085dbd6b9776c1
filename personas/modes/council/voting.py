"""Drafts and votes. Only these events decide whether a council has agreed: nothing that anybody says does."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from personas.log.events import ERASED, Person, Stated
from personas.modes.council.prompts import LONGEST_DRAFT

Vote = Literal["accept", "reject", "abstain"]


class Motion(Stated):
    """A seat's proposal or vote."""

    # Who made it, if not the seat's persona.
    person: Person | None = None


class Proposed(Motion, kind="council_proposed"):
    """The text is the whole new draft."""

    erased_as = ERASED
    longest = LONGEST_DRAFT


class Voted(Motion, kind="council_voted"):
    """The text is the reason."""

    longest = 300

    vote: Vote


@dataclass
class Draft:
    """The text before a council, with the votes on it."""

    number: int
    text: str
    votes: dict[str, Voted] = field(default_factory=dict)

    @classmethod
    def of(cls, number: int, proposed: Proposed) -> "Draft":
        # An amendment resets the votes, so a seat can only have accepted this very text.
        own = Voted(seat=proposed.seat, vote="accept")
        return cls(number, proposed.text, {proposed.seat: own})

    def is_accepted_by(self, seat: str) -> bool:
        return seat in self.votes and self.votes[seat].vote == "accept"

    def is_agreed(self, seats: Iterable[str]) -> bool:
        return all(map(self.is_accepted_by, seats))

    def reads(self, text: str) -> bool:
        return self.text.split() == text.split()
