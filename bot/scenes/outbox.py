"""The posts that the log has promised and the thread has not confirmed."""

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from bot.chat.platform import Envelope, Platform
from bot.chat.splitting import split
from personas.log.events import Event, PostedAgain
from personas.render import posts_for
from personas.rewrites.undo import posts_of
from personas.scene.posts import Post
from personas.scene.state import Scene
from storage.store import StoredScene


class Part(NamedTuple):
    """One message's worth of an event."""

    seq: int
    number: int
    post: Post

    def envelope(self, scene: str) -> Envelope:
        return Envelope(scene, f"{scene}.{self.seq}.{self.number}", self.post)


@dataclass
class Outbox:
    """A scene's posts on their way to its thread. It keeps the promise that each is posted once.

    A post leaves the queue only when the database has recorded it. Until then, any attempt at it may have landed,
    so `begin_attempt` tells the next one to look in the thread first. Only these methods change the fields.
    """

    platform: Platform
    # The sequence and part number of the last post that was confirmed before this process ran the scene.
    done: tuple[int, int]
    pending: deque[Part] = field(default_factory=deque)
    last_message: str | None = None
    # The status panel's message, and what it shows if we know.
    panel: str | None = None
    panel_shown: Post | None = None
    # On the event loop's clock.
    next_panel_edit: float = 0
    # The next post may be in the thread although nobody confirmed it.
    unsure: bool = False
    # Why nothing can be posted, until the scene is next woken.
    blocked: str | None = None
    # When people will have had time to read the last persona's post, on the event loop's clock.
    read_by: float = 0
    # The posts of events that a redo has brought back, until their places come.
    _redone: dict[int, list[Post]] = field(default_factory=dict)

    def add(self, scene: Scene, event: Event) -> None:
        if event.seq < self.done[0] or 1 < event.seq <= scene.opened.inherited or event.seq in self._redone:
            return
        if isinstance(event, PostedAgain):
            posts = self._redone.get(event.target, [])
        else:
            # People's own messages are in the thread already.
            posts = [post for post in posts_for(scene, event) if post.kind != "human"]
        if event is scene.opened and self.platform.tip:
            posts[0] = replace(posts[0], text=f"{posts[0].text}\n{self.platform.tip}")
        for number, piece in enumerate(chain.from_iterable(pieces(post, self.platform) for post in posts)):
            if (event.seq, number) > self.done:
                self.pending.append(Part(event.seq, number, piece))

    def prepare_for(self, events: Sequence[Event], log: Sequence[Event]) -> None:
        """Before a redo among the events is added. It replays the log, so call it off the event loop."""
        if seqs := {e.target for e in events if isinstance(e, PostedAgain) and e.seq >= self.done[0]}:
            self._redone = posts_of(log, seqs)

    def begin_attempt(self) -> bool:
        """Whether an earlier attempt at the first post may have landed."""
        may_have_landed, self.unsure = self.unsure, True
        return may_have_landed

    def confirm(self, message: str | None) -> None:
        """The first post is recorded. It has no message if the platform refused it, or gave no id."""
        if (post := self.pending.popleft().post).kind == "status":
            self.panel, self.panel_shown = message, post
        self.last_message, self.unsure = message or self.last_message, False

    def allow_reading_until(self, time: float) -> None:
        self.read_by = time

    def take_over(self, *, was_cut_short: bool) -> None:
        """From an earlier run of the scene, which may have died with a post in flight."""
        self.unsure = was_cut_short and bool(self.pending)

    def follow(self, stored: StoredScene, scene: Scene) -> None:
        """Take the database's word for what has been posted. The scene must be as new as the record."""
        self.done = max(self.done, stored.last_post[:2] if stored.last_post else (0, 0))
        while self.pending and self.pending[0][:2] <= self.done:
            self.pending.popleft()
        self.last_message, self.panel = stored.last_message, stored.record.card
        self.panel_shown = scene.play.status_panel(scene) if stored.record.settled >= scene.head else None

    def panel_edited(self, panel: Post, next_edit: float) -> None:
        self.panel_shown, self.next_panel_edit = panel, next_edit

    def block(self, reason: str | None) -> None:
        """None lifts the block."""
        self.blocked = reason

    def withdraw(self, seqs: Collection[int]) -> None:
        """Drop what is retracted before it was posted. The first part may be on its way, and must stay."""
        gone = set(seqs)
        self.pending = deque(
            part for index, part in enumerate(self.pending) if not index or part.seq not in gone
        )

    def clear(self) -> None:
        self.pending.clear()


def pieces(post: Post, platform: Platform) -> list[Post]:
    """The post as messages that fit: the first has its mention, and the last its buttons."""
    if post.kind == "status":
        # A panel is edited in place, so it is one message. The platform abridges parts that don't fit it.
        return [
            post if post.parts else replace(post, text=split(post.text, platform.capacity, platform.size)[0])
        ]
    texts = split(post.text, platform.capacity, platform.size)
    if len(texts) == 1:
        return [post]
    parts = [replace(post, text=text, parts=(), buttons=(), mention=None) for text in texts]
    parts[0] = replace(parts[0], mention=post.mention)
    parts[-1] = replace(parts[-1], buttons=post.buttons)
    return parts
