"""The story, one entry at a time."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Line:
    """One entry of the story, as prompts and observers see it."""

    seq: int
    at: float
    speaker: str
    text: str
    # The seat whose persona regards this line as its own.
    seat: str | None
    # The seat that it was spoken from, by a persona or a person.
    side: str | None
    # The id of the person who wrote it.
    author: str | None
    audience: tuple[str, ...] | None
    # Its place in the story, in tokens.
    start: int
    end: int

    def known_to(self, seat: str | None) -> bool:
        return self.audience is None or seat in self.audience
