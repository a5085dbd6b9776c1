"""What a scene remembers: digests of the older story, the lines since, and its secrets, notes and files."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from personas.documents.document import Document, with_document
from personas.log.events import Attached, Digested, DocumentAttached, Event, Said
from personas.text import tokens

ATTRIBUTION_TOKENS = 8
# Older pictures are never shown again.
PICTURES_KEPT = 20
# In a secret, between a persona's name and its answer.
WHISPERED_BACK = " whispered back"


@dataclass(frozen=True, slots=True)
class Line:
    """One entry of the story, as prompts and observers see it. A fact that nobody said has no speaker."""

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
    # Its place in the story, in tokens.
    start: int
    end: int
    # As in `Said`.
    reply_to: int | None = None
    reply_seat: str | None = None


@dataclass(frozen=True, slots=True)
class PictureNote:
    """A picture that a person gave. Its bytes stay in the log until a prompt shows it."""

    seq: int
    name: str
    # The first event of the message that it came with.
    commit: int


@dataclass(frozen=True, slots=True)
class Secret:
    """A whisper, its answer or a seat's opening secret, as its audience is told it."""

    seq: int
    text: str
    audience: tuple[str, ...]
    # Never crowded out of its seat's prompts by later secrets.
    pinned: bool = False
    # A persona's own answer, which it can best do without.
    is_answer: bool = False
    # Who may let others learn it, if not the host.
    owner: str | None = None


class Gap(NamedTuple):
    """The first and last events of older lines that have no digest: it was voided, or has yet to be written."""

    first: int
    last: int

    def outside(self, digest: Digested) -> list["Gap"]:
        parts = (
            Gap(self.first, min(self.last, digest.since)),
            Gap(max(self.first, digest.upto + 1), self.last),
        )
        return [part for part in parts if part.first <= part.last]


@dataclass
class Story:
    """What a scene remembers."""

    # Only what everybody saw. Secrets are kept apart, so that nothing that reads lines can leak one.
    lines: list[Line] = field(default_factory=list)
    # Each covers its own stretch of the older story, the earliest first.
    digests: list[Digested] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    # The events with notes on the older story that still count. Their words stay in the log.
    notes_kept: list[int] = field(default_factory=list)
    secrets: list[Secret] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)
    pictures: list[PictureNote] = field(default_factory=list)
    # The present text of each event that was changed later. Empty if it is gone.
    revised: dict[int, str] = field(default_factory=dict)
    # In tokens, from the first line.
    length: int = 0
    # Personas' turns in a row that brought nothing new.
    stale_turns: int = 0
    # The last event before the cast stopped as it was asked to, or all of it passed.
    dismissed_at: int = 0
    # By seat: the last event before it passed, until it speaks again.
    passed_at: dict[str, int] = field(default_factory=dict)
    # The sections that the host has been told don't fit a prompt, by seat.
    cuts_told: dict[str, set[str]] = field(default_factory=dict)

    def add(
        self, event: Event, speaker: str, text: str, seat: str | None = None, side: str | None = None
    ) -> Line:
        assert event.audience is None
        start, self.length = self.length, self.length + tokens(speaker) + tokens(text) + ATTRIBUTION_TOKENS
        reply = (event.reply_to, event.reply_seat) if isinstance(event, Said) else ()
        line = Line(event.seq, event.at, speaker, text, seat, side, event.author, start, self.length, *reply)
        self.lines.append(line)
        return line

    def attach(self, attached: Attached) -> None:
        name, content = attached.name, attached.content
        if not isinstance(attached, DocumentAttached):
            self.pictures = [
                *self.pictures[1 - PICTURES_KEPT :],
                PictureNote(attached.seq, name, attached.commit),
            ]
        else:
            self.documents = with_document(self.documents, Document(name, content))

    def reword(self, seq: int, speaker: str | None, text: str) -> Line | None:
        """Change a line that no digest covers yet. It keeps its size, and any part that isn't given."""
        index = bisect_right(self.lines, seq, key=lambda line: line.seq) - 1
        if index < 0 or (line := self.lines[index]).seq != seq:
            return None
        self.lines[index] = replace(line, speaker=speaker or line.speaker, text=text or line.text)
        return self.lines[index]

    def take_digest(self, digest: Digested) -> None:
        """It takes the place of the lines and the digests that it covers."""
        others = (each for each in self.digests if not digest.covers(each.upto))
        self.digests = sorted([*others, digest], key=lambda each: each.upto)
        older = bisect_right(self.lines, digest.upto, key=lambda line: line.seq)
        dropped = [Gap(self.lines[0].seq, self.lines[older - 1].seq)] if older else []
        self.gaps = [part for gap in (*self.gaps, *dropped) for part in gap.outside(digest)]
        del self.lines[:older]

    @property
    def digest(self) -> str:
        return "\n\n".join(each.text for each in self.digests)

    @property
    def size(self) -> int:
        """The tokens of the digests and the lines since."""
        recent = self.length - self.lines[0].start if self.lines else 0
        return recent + sum(tokens(each.text) for each in self.digests)

    def secrets_of(self, *listeners: str) -> list[Secret]:
        return [secret for secret in self.secrets if any(each in secret.audience for each in listeners)]
