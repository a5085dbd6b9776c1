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

_WORDS_OF_A_REQUEST = 3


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
    # What we have posted there outside any scene.
    ours: list[str] = field(default_factory=list)


async def read_discussion(call: Call, place: Place, *, with_questions: bool = False) -> Discussion:
    """`with_questions` keeps our answers too, for a follow-up. No scene may store those: no erasure finds them."""
    try:
        everything = await _read(call, place, since=0)
    except Unsure as fault:
        raise Refusal(f"I couldn't read this thread ({fault}), so I did nothing. Try again.") from None
    messages = [message for message in everything if message.by != "us"]
    said = {
        message.id: briefed
        for message in (everything if with_questions else messages)
        for briefed in _as_brief(
            message,
            is_kept=message.id != call.invocation.source and (with_questions or _says_something(message)),
        )
    }
    files = [
        PostedFile(file, message.person, message.id)
        for message in messages
        if message.id != call.invocation.source
        for file in message.attachments
    ]
    has_links = any(has_link(message.text) for message in messages if message.by == "person")
    ours = [message.text for message in everything if message.by == "us"]
    return Discussion(
        list(said.values()), list(said), [message.id for message in messages], files, has_links, ours
    )


async def brief_on_latecomers(call: Call, scene_id: str, since: float) -> None:
    """Add what was posted while the scene was being prepared, when it had no log to go into."""
    if live := await call.services.scenes.open(scene_id):
        with suppress(Unsure):
            messages = await _read(call, live.place, since)
            seen = await live.store.seen(live.place.channel_key, [message.id for message in messages])
            for message in messages:
                if message.by != "us" and message.command is None and message.id not in seen:
                    await _add(call, live, message)
        call.services.scheduler.wake(live)


async def _read(call: Call, place: Place, since: float) -> list[Message]:
    messages = await call.services.scenes.platform(place).read(place, since)
    remembered = await call.services.eraser.without_forgotten(place, messages)
    if len(remembered) < len(messages):
        # Our answers may quote whoever has asked to be forgotten.
        remembered = [message for message in remembered if message.by != "us"]
    return [without_asides(await with_long_text(message)) for message in remembered]


async def _add(call: Call, live: LiveScene, message: Message) -> None:
    files = await call.services.files.for_scene(live, message.attachments, message.person)
    events = [*_as_brief(message), *with_receipt(message.person, files, of_links=False)]
    await live.append(lambda _: events, Source.of(message))


def _says_something(message: Message) -> bool:
    """More than "tl;dr" does. A question to us may tell the others as much as any message."""
    return len((message.question or "").split()) > _WORDS_OF_A_REQUEST


def _as_brief(message: Message, *, is_kept: bool = False) -> list[Briefed]:
    """Unless it is kept, what is said to us is left out, but not a forward that comes with it."""
    is_for_us = not is_kept and message.by == "person" and message.question is not None
    text = line_of(replace(message, text="", attachments=()) if is_for_us else message)
    return [Briefed(person=message.person, text=text)] if text else []
