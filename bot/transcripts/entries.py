"""A log as the posts that a reader would see."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from personas.log.audience import person_key
from personas.log.events import Event, Reposted
from personas.modes import replay
from personas.render import render
from personas.scene.posts import Post
from personas.scene.state import Scene


class Entry(NamedTuple):
    """One post of a transcript, with its time and its audience."""

    post: Post
    at: datetime
    # The names of those who alone saw it, if it was private.
    only_for: tuple[str, ...]


def entries_of(log: Sequence[Event]) -> tuple[Scene, list[Entry]]:
    entries: list[Entry] = []

    def collect(scene: Scene, event: Event) -> None:
        at = datetime.fromtimestamp(event.at, UTC)
        only_for = () if event.audience is None else _names(scene, event.audience) or ("nobody here",)
        entries.extend(Entry(post, at, only_for) for post in render(scene, event) if post.kind != "status")

    return replay(_as_reposted(log), collect), entries


def _as_reposted(log: Sequence[Event]) -> Iterator[Event]:
    """With each message that a proxy posted again under its alias, and without its tag."""
    reposts = {event.original: event for event in log if isinstance(event, Reposted)}
    for event in log:
        repost = reposts.get(event.seq)
        yield (
            event.model_copy(update={"alias": repost.alias, "text": repost.text or event.text})
            if repost
            else event
        )


def _names(scene: Scene, audience: Sequence[str]) -> tuple[str, ...]:
    names = {seat.id: scene.name_at(seat) for seat in scene.seats.values()}
    names |= {person_key(person): scene.label(person) for person in scene.people.by_id.values()}
    return tuple(dict.fromkeys(names.get(listener, "somebody") for listener in audience))
