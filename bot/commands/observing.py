"""The observers' commands, for a scene or for any other thread."""

from functools import partial
from typing import Any
from uuid import uuid4

from bot.commands.command import Access, Call, Command
from bot.commands.discussion import read_discussion
from bot.outbox import pieces
from bot.platforms.protocol import Envelope, Reply
from bot.reports import observe
from personas.observers import OBSERVERS, Transcript, ask_for_report
from personas.options import Options
from personas.posts import Post
from personas.refusal import Refusal


async def _observe(observer: str, call: Call, _options: Options) -> Reply | None:
    here = call.invocation.place
    if call.found is None and here.thread:
        await _observe_discussion(observer, call)
        return None
    await call.append(lambda scene: ask_for_report(scene, call.person, observer))
    elsewhere = call.live.place if call.live.place != here else None
    return Reply(f"The {OBSERVERS[observer].title.lower()} is on its way.", transient=True, see=elsewhere)


async def _observe_discussion(observer: str, call: Call) -> None:
    """The thread is no scene's, so none of it is stored."""
    services, place = call.services, call.invocation.place
    if not (said := (await read_discussion(call)).said):
        raise Refusal("Nobody has said anything in this thread yet.")
    report = await observe(observer, Transcript.of_talk(said), services.writers.at(place, "", observer))
    platform = services.scenes.platform(place)
    for piece in pieces(Post("report", report, OBSERVERS[observer].title), platform):
        await platform.send(place, Envelope("", uuid4().hex, piece))


COMMANDS: list[Command[Any]] = [
    Command(name, observer.help, Options, Access.OPEN, partial(_observe, name), recalls_cast=True)
    for name, observer in OBSERVERS.items()
]
