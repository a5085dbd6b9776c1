"""Getting the outbox into the thread: in order, one at a time, and each post once."""

import asyncio
import logging
from dataclasses import dataclass, replace
from functools import partial

from bot.backoff import retrying
from bot.chat.platform import Envelope, Rejected, Unreachable, Unsure
from bot.chat.removal import take_back
from bot.scenes.live import LiveScene
from bot.scenes.outbox import Part
from personas.actions.controls import stall
from personas.render import refusal_text
from personas.scene.posts import notice
from personas.text import counted, literal, one_line, shorten
from storage.records import PostRecord

log = logging.getLogger(__name__)

_CHARACTERS_A_SECOND = 25


@dataclass(frozen=True)
class Delivery:
    """The chore that posts the outbox."""

    # Fixed seconds between two persona posts. None is the time to read the last one.
    pace: float | None

    def is_due(self, live: LiveScene) -> bool:
        return bool(live.outbox.pending) and not live.outbox.blocked

    async def do(self, live: LiveScene) -> None:
        outbox, part = live.outbox, live.outbox.pending[0]
        try:
            message = await self._post(live, part)
        except Unreachable as reason:
            await _block(live, str(reason))
            return
        if part.post.kind == "speech":
            outbox.allow_reading_until(asyncio.get_running_loop().time() + self._reading_time(part.post.text))
        opens, is_panel = live.place.thread is None, part.post.kind == "status"
        record = PostRecord(part.seq, part.number, message or None)
        await live.store.posts.add(live.id, record, opens=opens, is_panel=is_panel)
        if opens:
            live.place = replace(live.place, thread=message)
        outbox.confirm(message)
        live.notify()
        await live.keep_up()

    async def _post(self, live: LiveScene, part: Part) -> str | None:
        envelope = part.envelope(live.id)
        if file := part.post.file:
            # It may have to be drawn.
            await asyncio.to_thread(lambda: file.content)
        if part.post.removes and part.number == 0:
            await _remove_earlier_posts(live, envelope)
        try:
            return await _until_sure(live, envelope)
        except Rejected as reason:
            if live.place.thread is None:
                raise Unreachable(str(reason)) from None
            log.warning("A post was rejected: %s", reason)
            instead = f"⚠️ A post by {literal(part.post.speaker)} is missing here. {refusal_text(str(reason))}"
        try:
            return await _until_sure(live, replace(envelope, post=notice(instead)))
        except Rejected as reason:
            # If nothing gets through, nobody should pay for more turns.
            await live.append(partial(stall, cause=str(reason)), wake=False)
            return None

    def _reading_time(self, text: str) -> float:
        # Bytes, because a character of Chinese or Japanese takes about three times as long to read.
        return min(max(len(text.encode()) / _CHARACTERS_A_SECOND, 3), 15) if self.pace is None else self.pace


async def _remove_earlier_posts(live: LiveScene, envelope: Envelope) -> None:
    platform, place = live.platform, live.place
    messages = await live.store.posts.of_events(live.id, envelope.post.removes)
    # A file on Slack has no id to be removed by.
    left = [message for message in messages if not (message and await take_back(platform, place, message))]
    if not left:
        return
    links = (platform.link(place, message) for message in left if message)
    where = f", starting [here]({link})" if (link := next(links, None)) else ""
    text = (
        f"⚠️ I couldn't remove {counted(len(left), 'post')} that the scene has taken back{where}. "
        "A moderator can delete what is left."
    )
    try:
        await _until_sure(live, Envelope("", f"{envelope.marker}.left", notice(text)))
    except Rejected as reason:
        log.warning("A post was rejected: %s", reason)


async def _until_sure(live: LiveScene, envelope: Envelope) -> str:
    # The wait also lets a slow post land before we look for it.
    return await retrying(partial(_attempt, live, envelope), Unsure, doing="Posting")


async def _attempt(live: LiveScene, envelope: Envelope) -> str:
    platform, place, outbox = live.platform, live.place, live.outbox
    may_have_landed = outbox.begin_attempt()
    if place.thread is None:
        title = shorten(one_line(live.scene.premise), 90)
        return await platform.open_thread(
            place, title, envelope, live.scene.opened.at if may_have_landed else None
        )
    if may_have_landed and (found := await platform.find(place, envelope, outbox.last_message)) is not None:
        return found
    return await platform.send(place, envelope)


async def _block(live: LiveScene, reason: str) -> None:
    log.warning("The thread can't be posted to: %s", reason)
    await live.append(lambda scene: stall(scene, reason), wake=False)
    live.outbox.block(reason)
    live.notify()
