"""The rows that go in and out of the store."""

from typing import NamedTuple


class SceneRecord(NamedTuple):
    """A row of `scenes`."""

    id: str
    platform: str
    community: str
    channel: str
    thread: str | None
    private: bool
    created_at: float
    active_at: float
    read_at: float
    woken: int = 1
    settled: int = 0
    activity: str = "opening"
    card: str | None = None
    erasures: int = 0
    started_by: str | None = None


class EventRecord(NamedTuple):
    """A row of `events`, without its scene."""

    seq: int
    at: float
    kind: str
    author: str | None
    source: str | None
    text: str
    data: str
    copy_of: str | None = None


class Rewrite(NamedTuple):
    """An event's new words, and its new mechanics if they change too."""

    text: str
    data: str | None = None
    # The keyword index has its old words, or would have its new ones.
    is_indexed: bool = False


class PostRecord(NamedTuple):
    """A row of `posts`, without its scene."""

    seq: int
    part: int
    message: str | None


class Snapshot(NamedTuple):
    """A scene's state as of one event, as JSON."""

    seq: int
    version: str
    state: str


class SegmentRecord(NamedTuple):
    """A row of `segments`, without its scene and its version."""

    since: int
    upto: int
    content: bytes


class SeenMessage(NamedTuple):
    """The note that an incoming message has been dealt with."""

    # Unique across platforms and communities.
    channel: str
    message: str


class CallRecord(NamedTuple):
    """A row of `calls`: one model call's size and cost."""

    at: float
    community: str
    scene: str
    purpose: str
    model: str
    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int
    estimated: bool
    dollars: float | None
