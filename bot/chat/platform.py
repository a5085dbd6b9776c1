"""What passes between the core and a platform."""

import math
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Literal

from personas.cast.persona import Persona
from personas.log.events import LONGEST_FILE_NAME, Person
from personas.scene.posts import File, Post
from personas.text import one_line, shorten


@dataclass(frozen=True)
class Place:
    """A channel, or a thread in it."""

    platform: str
    community: str
    channel: str
    thread: str | None = None
    # Not everybody in the channel can read the thread.
    private: bool = field(default=False, compare=False)

    @property
    def community_key(self) -> str:
        return f"{self.platform}:{self.community}"

    @property
    def channel_key(self) -> str:
        return f"{self.community_key}:{self.channel}"


@dataclass(frozen=True)
class Attachment:
    """A file that isn't fetched until it is wanted."""

    name: str
    size: int
    fetch: Callable[[], Awaitable[bytes]]

    def __post_init__(self) -> None:
        stem, dot, suffix = (name := one_line(self.name) or "file").rpartition(".")
        if len(name) > LONGEST_FILE_NAME:
            name = shorten(stem or suffix, LONGEST_FILE_NAME - 10) + f"{dot}{suffix}"[:10] * bool(stem)
        object.__setattr__(self, "name", name)


@dataclass(frozen=True)
class Message:
    """Something that was posted, as a person sees it."""

    id: str
    place: Place
    person: Person
    # What its author typed.
    text: str
    at: float
    # A proxy is a bot that posts a person's message again under an alias. Any other webhook may be one too.
    # Of our own posts, only one that is in no log has its text.
    by: Literal["person", "proxy", "webhook", "bot", "us"] = "person"
    # It mentions us, or replies to a persona.
    mentions_us: bool = False
    # If it mentions us: its text without the mention.
    question: str | None = None
    # On a platform whose threads take typed commands: the text after the prefix, if it has one.
    command: str | None = None
    moderator: bool = False
    # As in `Invocation`.
    reads_history: bool = True
    mentioned: tuple[Person, ...] = ()
    # What it shows besides its text: forwards, embeds, stickers and polls.
    embedded: str = ""
    attachments: tuple[Attachment, ...] = ()
    # The id of the message that it replies to.
    reply_to: str | None = None
    edited: bool = False


@dataclass(frozen=True)
class Invocation:
    """A command, however it was given."""

    place: Place
    person: Person
    command: str
    given: Mapping[str, object] = field(default_factory=dict)
    moderator: bool = False
    # The scene that a button belongs to. Without it, the place decides.
    scene: str | None = None
    # People whom a typed command may mean by name.
    mentioned: tuple[Person, ...] = ()
    # The id of the message that it was typed in, which may be delivered again.
    source: str | None = None
    # Discord lets a member give commands in a channel whose past they may not read.
    reads_history: bool = True
    # Each option came in a field of its own, and was not read out of typed text.
    in_fields: bool = False
    # Files that came with it, and that no option has taken.
    attachments: tuple[Attachment, ...] = ()
    # As in `Message`.
    embedded: str = ""
    reply_to: str | None = None


@dataclass(frozen=True)
class Reply:
    """What only the person who gave a command is told, in Markdown."""

    text: str
    refused: bool = False
    # It only says that something is coming, so a platform that shows that otherwise may drop it.
    transient: bool = False
    # The scene that the command started.
    started: str | None = None
    # A thread to link to, where the command's effect shows.
    see: Place | None = None
    file: File | None = None


@dataclass(frozen=True)
class Envelope:
    """A post that fits one message, with the name by which it can be found again."""

    # Empty for a post that is in no log, which `find` must never take for one that is.
    scene: str
    marker: str
    post: Post


@dataclass(frozen=True)
class Finding:
    """A line of `greenroom doctor`. A problem's text includes its fix."""

    verdict: Literal["ok", "note", "problem"]
    text: str


class Readers(Enum):
    """Who can read a channel."""

    # Of the community, and nobody else.
    EVERYBODY = auto()
    SOME = auto()
    # It is shared with people from outside, or the platform won't say.
    UNKNOWN = auto()


class Unsure(Exception):
    """A passing fault. If it was a send that failed, the post may have landed all the same."""


class Rejected(Exception):
    """The platform won't ever take this post. The message says why."""


class Unreachable(Exception):
    """Nothing can be posted or read there until a person acts. The message says what to do."""


# Covers a connection that died unnoticed, and a clock that differs from the platform's.
CLOCK_SKEW_SECONDS = 600
MOST_MESSAGES = 10_000
TOO_MANY_MESSAGES = f"This thread has more than {MOST_MESSAGES:,} messages, which is more than I read."


class Platform(ABC):
    """Methods that call the service raise Unsure, Rejected or Unreachable, and wait out rate limits."""

    name: str
    # The most that one message holds, by `size`.
    capacity: int
    # Since when every message has reached us. Infinite while the connection is down.
    listening_since = math.inf

    # A line that every opening message gets.
    tip = ""
    # Of one status panel, while its scene plays.
    seconds_between_edits = 5.0
    edits_in_place = True
    # Only the person who is told sees what `tell` posts.
    tells_in_private = True
    # Nobody else can use it, so no access list applies.
    is_the_operators = False

    def hears(self, community: str) -> bool:
        """Whether its messages come to this process, and not to another shard's."""
        return True

    async def trusts(self, community: str) -> bool:
        """Whether to serve a community when the operator has listed none."""
        return True

    async def has_role(self, place: Place, person: Person, roles: Set[str]) -> bool:
        return False

    async def is_moderator(self, place: Place, person: str) -> bool:
        """For somebody known only by their id. A command says so itself."""
        return False

    async def readers(self, place: Place) -> Readers:
        """Of the channel, whichever thread the place is."""
        return Readers.UNKNOWN

    def size(self, text: str) -> int:
        return len(text)

    @abstractmethod
    async def open_thread(
        self, place: Place, title: str, envelope: Envelope, sent_after: float | None
    ) -> str:
        """Post an opening message and return its thread, whose id is also the message's.

        If `sent_after` is a time, an earlier attempt made since then may have got part of the way.
        """

    @abstractmethod
    async def send(self, place: Place, envelope: Envelope) -> str:
        """Post once, never retrying in a way that could double it, and return the message's id if there is one."""

    @abstractmethod
    async def edit(self, place: Place, message: str, envelope: Envelope) -> None:
        """Replace one of our messages. A persona's may be refused, or lose its name."""

    @abstractmethod
    async def remove(self, place: Place, message: str) -> None:
        """Delete one of our own messages, unless it is gone already."""

    @abstractmethod
    async def find(self, place: Place, envelope: Envelope, after: str | None) -> str | None:
        """What `send` would have returned, if this post is in the thread later than the message `after`."""

    @abstractmethod
    async def read(self, place: Place, since: float) -> list[Message]:
        """Everything that has been posted in the thread since a time, oldest first."""

    async def copies(self, place: Place, envelope: Envelope, original: str, after: str | None) -> list[str]:
        """Our other messages, later than `after`, that repeat the post whose message is `original`."""
        return []

    def sent_at(self, message: str) -> float:
        """The time that a message's id stands for. Without one, no read is taken to show that it was deleted."""
        return math.nan

    def link(self, place: Place, message: str) -> str | None:
        """The address of a message in a thread."""
        return None

    async def thread_on(self, place: Place, message: str) -> Place:
        """The thread of a message in a channel, which is started if need be."""
        return replace(place, thread=message)

    async def tell(self, message: Message, reply: Reply) -> None:
        """Answer a command that was typed as a message: for its author's eyes only, where that can be done."""
        raise NotImplementedError(f"{self.name} has no typed commands")

    @contextmanager
    def drafting(self, place: Place, persona: Persona) -> Iterator[Callable[[str], None] | None]:
        """Show that a turn is being written. It may yield a function that shows the growing draft."""
        yield None
