"""Telling whose message a webhook's post repeats. A proxy bot deletes a person's, and posts it under an alias."""

import re
import time
from collections import deque
from collections.abc import Iterator, Set
from dataclasses import dataclass, field, replace

from bot.chat.platform import Message, Place
from personas.actions.messages import typed_part
from personas.actions.table_talk import without_table_talk
from personas.log.events import Person
from personas.scene.state import Scene

REPOST_SECONDS = 30
_LINES, _MOST_KEPT = 12, 1000
# One word, or up to three that a mark sets off, such as "Lady Kira:" or "- k".
_PREFIX = re.compile(r"\S{0,30}|(?:\S{1,30} ){1,2}\S{0,30}[^\w\s]")
_SUFFIX = re.compile(r"\S{0,30}|[^\w\s]\S{0,30}(?: \S{1,30}){1,2}")
# A webhook can't reply, so a proxy quotes the post and links to it: at the top of the text, or in an embed.
_QUOTED_REPLY = re.compile(r"(?:>[^\n]*+\n)++")
_LINK = re.compile(r"discord(?:app)?\.com/channels/\d+/\d+/(\d+)")


@dataclass
class Original:
    """A person's message, which a proxy may be about to repost, and what has become of it."""

    person: Person
    text: str
    at: float
    files: Set[str] = frozenset()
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
        while self._recent and self._recent[0][2].at < time.time() - REPOST_SECONDS:
            self._recent.popleft()
        original = Original(message.person, message.text, message.at, _names_of_files(message))
        self._recent.append((message.place, message.id, original))
        return original

    def note_deletion(self, place: Place, message: str) -> bool:
        """Whether it has just been reposted, so that its deletion takes nothing back."""
        for at, key, original in self._recent:
            if key == message and at == place and time.time() - original.at < REPOST_SECONDS:
                original.is_deleted = True
                return original.is_reposted
        return False

    def original_of(self, scene: Scene, post: Message) -> Original | None:
        if post.by not in ("proxy", "webhook"):
            return None
        recent = [each for place, _, each in reversed(self._recent) if place == post.place]
        typed = {post.text.strip(), as_typed(post).text.strip()}
        # After a restart only the log has it, without its asides.
        return _best(recent, typed, post) or _best(
            list(_logged(scene, post)), set(map(without_table_talk, typed)), post
        )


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


def _logged(scene: Scene, post: Message) -> Iterator[Original]:
    for line in reversed(scene.story.lines[-_LINES:]):
        if line.speaker and (person := scene.people.by_id.get(line.author or "")) and person != post.person:
            is_reposted = scene.story.revised.get(line.seq) == ""
            yield Original(person, typed_part(line.text), line.at, seq=line.seq, is_reposted=is_reposted)


def _best(originals: list[Original], texts: Set[str], post: Message) -> Original | None:
    """An app's "ok" may be in a person's message by chance, so the rest of that must be only a tag.

    A known proxy's post may also be one of several that a message has lines for.
    """
    fits = []
    for original in (each for each in originals if abs(post.at - each.at) < REPOST_SECONDS):
        for before, after in filter(None, (_around(text, original, post) for text in texts)):
            is_tagged = (
                bool(_PREFIX.fullmatch(before) and _SUFFIX.fullmatch(after)) and not original.is_reposted
            )
            if is_tagged or post.by == "proxy":
                fits.append(((is_tagged, not original.is_reposted, original.is_deleted), original))
    return max(fits, key=lambda fit: fit[0])[1] if fits else None


def _around(text: str, original: Original, post: Message) -> tuple[str, str] | None:
    """What the original has before and after the post's text, if it has that as whole words."""
    if not text:
        return (
            (original.text.strip(), "")
            if post.attachments and original.files == _names_of_files(post)
            else None
        )
    before, found, after = original.text.rpartition(text)
    is_within_a_word = any(
        len(edge) == 2 and edge.isalnum() for edge in (before[-1:] + text[0], text[-1] + after[:1])
    )
    return (before.strip(), after.strip()) if found and not is_within_a_word else None


def _names_of_files(message: Message) -> frozenset[str]:
    return frozenset(each.name for each in message.attachments)
