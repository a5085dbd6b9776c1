"""Reading from the log what a prompt needs and the scene's state doesn't hold."""

import asyncio
from base64 import b64decode
from collections.abc import Iterable, Sequence

from bot.scenes.live import LiveScene
from personas.context.fetched import Fetched, Reply, pictures_to_show, replies_to_answer
from personas.documents.document import Document
from personas.llm.prompt import Picture
from personas.log.events import Announced, Briefed, Event, PictureAttached, Reported, Said, Spoke
from personas.scene.posts import NARRATOR
from personas.scene.state import Scene


async def fetch_for_turn(live: LiveScene, scene: Scene, seat: str) -> Fetched:
    pictures = await live.events_at(seqs) if (seqs := pictures_to_show(scene, seat)) else []
    return Fetched(replies=await _replies(live, scene, seat), pictures=pictures_in(pictures))


def pictures_in(events: Iterable[Event]) -> list[Picture]:
    attached = (event for event in events if isinstance(event, PictureAttached) and event.content)
    return [Picture(b64decode(each.content), "image/jpeg", each.name) for each in attached]


async def indexed(documents: Sequence[Document]) -> None:
    """Off the event loop, so that a prompt finds each one's index ready."""
    if waiting := [each for each in documents if "index" not in vars(each)]:
        await asyncio.to_thread(
            lambda: [(each.index, each.headings, each.remarks, each.size) for each in waiting]
        )


async def _replies(live: LiveScene, scene: Scene, seat: str) -> list[Reply]:
    if not (asking := replies_to_answer(scene, seat)):
        return []
    posts = {line.seq: (line.speaker, line.text) for line in scene.story.lines}
    for event in await live.events_at([line.reply_to or 0 for line in asking if line.reply_to not in posts]):
        if event.audience is None and isinstance(event, Spoke | Said | Briefed | Announced | Reported):
            speaker = NARRATOR if isinstance(event, Reported) else scene.speaker_of(event)
            posts[event.seq] = speaker, live.scene.story.revised.get(event.seq, event.text)
    found = (Reply(line.speaker, *posts.get(line.reply_to or 0, ("", ""))) for line in asking)
    return [reply for reply in found if reply.text]
