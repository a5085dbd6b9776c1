"""What a turn's prompt needs from the log and the scene's state doesn't hold: old lines, and pictures."""

import re
from collections.abc import Sequence, Set
from typing import NamedTuple

from personas.actions.messages import typed_part
from personas.llm.profiles import ModelProfile
from personas.llm.prompt import Picture
from personas.memory.people import Recollection
from personas.memory.recalled import NOTHING_RECALLED, Recalled
from personas.scene.state import Scene
from personas.scene.story import Line
from personas.text import clip

MOST_PICTURES = 4
# A picture costs as much as a thousand words each turn, so it is shown for only this many lines after it.
_LINES_WITH_A_PICTURE = 10
_A_PICTURE = re.compile(
    r"\b(?:picture|pic|photo|image|screenshot|diagram|drawing|chart|map)s?\b", re.IGNORECASE
)
_MOST_REPLIES, _WORDING_TOKENS = 3, 40


class Reply(NamedTuple):
    """The post that a person's message replies to."""

    asker: str
    speaker: str
    text: str


class Fetched(NamedTuple):
    """The material that has been gathered for one turn."""

    recalled: Recalled = NOTHING_RECALLED
    # What the persona remembers from other scenes, by each person's name here.
    memories: Sequence[tuple[str, Sequence[Recollection]]] = ()
    replies: Sequence[Reply] = ()
    pictures: Sequence[Picture] = ()
    # A model's choice of keywords by which to look for the answer in the documents.
    search_words: Set[str] = frozenset()


NOTHING_FETCHED = Fetched()


def replies_to_answer(scene: Scene, seat: str) -> list[Line]:
    """Only a person's latest message counts, since a reply is told as "Ada's post"."""
    lines = sorted(scene.unanswered or scene.messages_since_turn(seat), key=lambda line: line.seq)
    return [line for line in {line.speaker: line for line in lines}.values() if line.reply_to][
        -_MOST_REPLIES:
    ]


def replies_told(replies: Sequence[Reply], profile: ModelProfile, room: int) -> str:
    def told(reply: Reply) -> str:
        post = profile.attribute(reply.speaker, clip(reply.text, room // len(replies) - _WORDING_TOKENS))
        return f"{reply.asker}'s last post is a reply to this earlier one:\n{post}"

    return "\n\n".join(map(told, replies))


def pictures_to_show(scene: Scene, seat: str) -> list[int]:
    """The events of recent pictures, and of older ones that a person has just named or replied to."""
    story = scene.story
    if not story.pictures:
        return []
    recent, asking = (
        story.lines[-_LINES_WITH_A_PICTURE:],
        [*scene.messages_since_turn(seat), *scene.unanswered],
    )
    is_all = len(story.lines) < _LINES_WITH_A_PICTURE and all(
        each.upto <= scene.opened.prelude for each in story.digests
    )
    since = recent[0].seq if recent and not is_all else 0
    new = [each.seq for each in story.pictures if max(each.seq, scene.opened.prelude) >= since]
    asked_about = [
        each.seq
        for each in story.pictures
        if any(line.reply_to == each.commit or each.name in typed_part(line.text) for line in asking)
    ]
    if not asked_about and any(_A_PICTURE.search(line.text) for line in asking):
        asked_about = [story.pictures[-1].seq]
    return sorted(list(dict.fromkeys(reversed([*new, *asked_about])))[:MOST_PICTURES])
