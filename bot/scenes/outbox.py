"""The posts that the log has promised and the thread has not confirmed."""

from collections import deque
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import NamedTuple

from bot.chat.platform import Envelope, Platform
from bot.chat.splitting import split
from personas.log.events import Event
from personas.render import posts_for
from personas.scene.posts import Post
from personas.scene.state import Scene


class Part(NamedTuple):
    """One message's worth of an event."""

    seq: int
    number: int
    post: Post

    def envelope(self, scene: str) -> Envelope:
        return Envelope(scene, f"{scene}.{self.seq}.{self.number}", self.post)


@dataclass
class Outbox:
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

    def add(self, scene: Scene, event: Event) -> None:
        if event.seq < self.done[0] or 1 < event.seq <= scene.opened.inherited:
            return
        # People's own messages are in the thread already.
        posts = [post for post in posts_for(scene, event) if post.kind != "human"]
        if event is scene.opened and self.platform.tip:
            posts[0] = replace(posts[0], text=f"{posts[0].text}\n{self.platform.tip}")
        for number, piece in enumerate(chain.from_iterable(pieces(post, self.platform) for post in posts)):
            if (event.seq, number) > self.done:
                self.pending.append(Part(event.seq, number, piece))

    def posted_elsewhere(self, upto: tuple[int, int]) -> None:
        self.done = max(self.done, upto)
        while self.pending and self.pending[0][:2] <= self.done:
            self.pending.popleft()

    def withdraw(self, seqs: Collection[int]) -> None:
        """Drop what is retracted before it was posted. The first part may be on its way, and must stay."""
        gone = set(seqs)
        self.pending = deque(
            part for index, part in enumerate(self.pending) if not index or part.seq not in gone
        )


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
