"""Reading a thread that people have been using without us."""

from contextlib import suppress
from dataclasses import dataclass, field, replace

from bot.chat.heard import line_of, without_asides
from bot.chat.platform import Message, Place, Unsure
from bot.commands.command import Call
from bot.documents.file_reader import PostedFile
from bot.documents.long_messages import with_long_text
from bot.scenes.live import LiveScene, Source
from personas.actions.attachments import has_link, with_receipt
from personas.log.events import Briefed
from personas.refusal import Refusal


@dataclass(frozen=True)
class Discussion:
    """What people had posted in a thread before the cast was called."""

    said: list[Briefed] = field(default_factory=list)
    # The id of each one's message.
    sources: list[str] = field(default_factory=list)
    # Of every message read, whether or not it is part of the discussion.
    message_ids: list[str] = field(default_factory=list)
    # Not those of the message that gave the command.
    files: list[PostedFile] = field(default_factory=list)
    has_links: bool = False


async def read_discussion(call: Call, place: Place) -> Discussion:
    try:
        messages = await _read(call, place, since=0)
    except Unsure as fault:
        raise Refusal(f"I couldn't read this thread ({fault}), so I did nothing. Try again.") from None
    said = {message.id: briefed for message in messages for briefed in _as_brief(message)}
    files = [
        PostedFile(file, message.person, message.id)
        for message in messages
        if message.id != call.invocation.source
        for file in message.attachments
    ]
    has_links = any(has_link(message.text) for message in messages if message.by == "person")
    return Discussion(list(said.values()), list(said), [message.id for message in messages], files, has_links)


async def brief_on_latecomers(call: Call, scene_id: str, since: float) -> None:
    """Add what was posted while the scene was being prepared, when it had no log to go into."""
    if live := await call.services.scenes.open(scene_id):
        with suppress(Unsure):
            messages = await _read(call, live.place, since)
            seen = await live.store.seen(live.place.channel_key, [message.id for message in messages])
            for message in messages:
                if message.command is None and message.id not in seen:
                    await _add(call, live, message)
        call.services.scheduler.wake(live)


async def _read(call: Call, place: Place, since: float) -> list[Message]:
    messages = [
        each for each in await call.services.scenes.platform(place).read(place, since) if each.by != "us"
    ]
    remembered = await call.services.eraser.without_forgotten(place, messages)
    return [without_asides(await with_long_text(message)) for message in remembered]


async def _add(call: Call, live: LiveScene, message: Message) -> None:
    files = await call.services.files.for_scene(live, message.attachments, message.person)
    events = [*_as_brief(message), *with_receipt(message.person, files, of_links=False)]
    await live.append(lambda _: events, Source.of(message))


def _as_brief(message: Message) -> list[Briefed]:
    """What is said to us is no part of the discussion, though a forward that comes with it is."""
    is_for_us = message.command is not None and message.mentions_us
    text = line_of(replace(message, text="", attachments=()) if is_for_us else message)
    return [Briefed(person=message.person, text=text)] if text else []
