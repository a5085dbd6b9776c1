"""Reading a thread that people have been using without us."""

from contextlib import suppress
from dataclasses import dataclass

from bot.chat.platform import Message, Place, Unsure
from bot.commands.command import Call
from bot.scenes.live import LiveScene, Source
from personas.actions.messages import overhear
from personas.log.events import Briefed
from personas.refusal import Refusal
from personas.text import printable


@dataclass(frozen=True)
class Discussion:
    """What people had written in a thread before the cast was called."""

    said: list[Briefed]
    # The id of each one's message.
    sources: list[str]
    # Of every message read, whether or not it is part of the discussion.
    message_ids: list[str]


async def read_discussion(call: Call) -> Discussion:
    place = call.invocation.place
    try:
        messages = await _read(call, place, since=0)
    except Unsure as fault:
        raise Refusal(f"I couldn't read this thread ({fault}), so I did nothing. Try again.") from None
    said = {message.id: briefed for message in messages for briefed in _as_brief(message)}
    return Discussion(list(said.values()), list(said), [message.id for message in messages])


async def brief_on_latecomers(call: Call, scene_id: str, since: float) -> None:
    """Add what was written while the scene was being prepared, when it had no log to go into."""
    if live := await call.services.scenes.open(scene_id):
        with suppress(Unsure):
            for message in await _read(call, live.place, since):
                if message.command is None:
                    await _add(live, message)
        call.services.scheduler.wake(live)


async def _read(call: Call, place: Place, since: float) -> list[Message]:
    messages = await call.services.scenes.platform(place).read(place, since)
    return await call.services.eraser.without_forgotten(place, messages)


async def _add(live: LiveScene, message: Message) -> None:
    await live.append(lambda _: _as_brief(message), Source.of(message))


def _as_brief(message: Message) -> list[Briefed]:
    is_for_us = message.command is not None and message.mentions_us
    return [] if is_for_us else overhear(message.person, printable(message.text).strip())
