"""What passes between the core and a platform."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from personas.events import Person
from personas.persona import Persona
from personas.posts import Post


@dataclass(frozen=True)
class Place:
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
class Message:
    """What a person typed, as they typed it. Adapters drop what bots post, bar a proxy's reposts."""

    id: str
    place: Place
    person: Person
    text: str
    at: float
    reposted: bool = False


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


@dataclass(frozen=True)
class Reply:
    """What only the person who gave a command is told, in Markdown."""

    text: str
    refused: bool = False
    # It only says that something is coming, so a platform that shows that otherwise may drop it.
    transient: bool = False
    # The scene that the command started, and its thread.
    started: tuple[str, Place] | None = None


@dataclass(frozen=True)
class Envelope:
    """A post that fits one message, with the name by which it can be found again."""

    scene: str
    marker: str
    post: Post


class Unsure(Exception):
    """A passing fault. If it was a send that failed, the post may have landed all the same."""


class Rejected(Exception):
    """The platform won't ever take this post. The message says why."""


class Unreachable(Exception):
    """Nothing can be posted or read there until a person acts. The message says what to do."""


class Platform(ABC):
    """Methods that call the service raise Unsure, Rejected or Unreachable, and wait out rate limits."""

    name: str
    # The most that one message holds, by `size`.
    capacity: int
    # Since when every message has reached us. Infinite while the connection is down.
    listening_since = math.inf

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
        """Post once, never retrying in a way that could double it, and return the message's id."""

    @abstractmethod
    async def find(self, place: Place, envelope: Envelope, after: str | None) -> str | None:
        """The id of this post, if it is in the thread later than the message `after`."""

    @abstractmethod
    async def read(self, place: Place, since: float) -> list[Message]:
        """Everything that people have written in the thread since a time, oldest first."""

    @contextmanager
    def drafting(self, place: Place, persona: Persona) -> Iterator[Callable[[str], None] | None]:
        """Show that a turn is being written. It may yield a function that shows the growing draft."""
        yield None
