"""Telling whose message a webhook's post repeats. A proxy bot deletes a person's, and posts it under an alias."""

import re
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from bot.chat.platform import Message, Place
from personas.actions.messages import typed_part
from personas.actions.table_talk import without_table_talk
from personas.log.events import Person
from personas.scene.state import Scene

_SECONDS, _LINES = 30, 12
_MOST_KEPT = 1000
# A word, or a few set off by a mark, such as "Lady Kira:" or "- k".
_PREFIX, _SUFFIX = re.compile(r"\S{0,30}|.{0,30}[^\w\s]"), re.compile(r"\S{0,30}|[^\w\s].{0,30}")
# A webhook can't reply, so a proxy quotes the post and links to it: at the top of the text, or in an embed.
_QUOTED_REPLY = re.compile(r"(?:>[^\n]*+\n)++")
_LINK = re.compile(r"discord(?:app)?\.com/channels/\d+/\d+/(\d+)")


@dataclass
class Original:
    """A person's message, which a proxy may be about to repost."""

    person: Person
    text: str
    at: float
    has_files: bool = False
    # Its event, if it has one.
    seq: int | None = None
    # False if a file couldn't be read, as when the proxy deleted the message first.
    keeps_files: bool = True
    is_deleted: bool = False
    is_reposted: bool = False


@dataclass(frozen=True)
class Proxies:
    """The last half minute's messages in scenes' threads. The log won't do, since a proxy may delete first."""

    _recent: deque[tuple[Place, str, Original]] = field(default_factory=lambda: deque(maxlen=_MOST_KEPT))

    def note(self, message: Message) -> Original:
        while self._recent and self._recent[0][2].at < time.time() - _SECONDS:
            self._recent.popleft()
        original = Original(message.person, message.text, message.at, bool(message.attachments))
        self._recent.append((message.place, message.id, original))
        return original

    def note_deletion(self, place: Place, message: str) -> bool:
        """Whether it had been reposted, so that its deletion takes nothing back."""
        for at, key, original in self._recent:
            if key == message and at == place:
                original.is_deleted = True
                return original.is_reposted
        return False

    def original_of(self, scene: Scene, message: Message) -> Original | None:
        if message.by not in ("proxy", "webhook"):
            return None
        return next(self._matches(scene, message), None)

    def _matches(self, scene: Scene, message: Message) -> Iterator[Original]:
        texts = {message.text.strip(), as_typed(message).text.strip()}
        recent = [each for place, _, each in reversed(self._recent) if place == message.place]
        # One message can have lines for several aliases, but a newer one comes first.
        for original in sorted(recent, key=lambda each: each.is_reposted):
            if any(_repeats(original, text, message) for text in texts):
                yield original
        # After a restart, only the log has it.
        for line in reversed(scene.story.lines[-_LINES:]):
            if line.author in scene.people.by_id and line.author != message.person.id and line.speaker:
                original = Original(
                    scene.people.by_id[line.author], typed_part(line.text), line.at, seq=line.seq
                )
                original.is_reposted = scene.story.revised.get(line.seq) == ""
                if any(_repeats(original, without_table_talk(text), message) for text in texts):
                    yield original


def as_typed(repost: Message, original: Original | None = None) -> Message:
    """A proxy's post without what the proxy has added to show that it is a reply."""
    quotation = _QUOTED_REPLY.match(repost.text)
    if (
        quotation
        and (link := _LINK.search(quotation[0]))
        and not (original and quotation[0] in original.text)
    ):
        return replace(repost, text=repost.text[quotation.end() :], reply_to=link[1])
    if link := _LINK.search(repost.embedded):
        return replace(repost, embedded="", reply_to=link[1])
    return repost


def _repeats(original: Original, text: str, message: Message) -> bool:
    """An unknown webhook's "ok" may be in a person's message by chance, so the rest of that must be only a tag."""
    if abs(message.at - original.at) >= _SECONDS:
        return False
    if not text:
        return original.has_files and bool(message.attachments and _PREFIX.fullmatch(original.text.strip()))
    before, found, after = original.text.rpartition(text)
    is_tagged = _PREFIX.fullmatch(before.strip()) and _SUFFIX.fullmatch(after.strip())
    return bool(found and (is_tagged or message.by == "proxy"))
