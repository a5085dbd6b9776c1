"""The observers' commands, for a scene or for any other thread."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal
from uuid import uuid4

from bot.chat.platform import Envelope, Place, Reply
from bot.commands.brief import read_files
from bot.commands.command import Access, Call, Command
from bot.commands.thread_history import read_discussion
from bot.runner.fetching import pictures_in
from bot.runner.reports import MessageIds, observe, transcript_of
from bot.scenes.outbox import pieces
from personas.actions.attachments import has_link, with_receipt
from personas.context.fetched import MOST_PICTURES
from personas.log.events import Event, ReportAsked
from personas.observers import OBSERVERS, ask_for_report
from personas.observers.transcript import Transcript
from personas.refusal import Refusal
from personas.render import receipt_line
from personas.scene.options import Option, Options
from personas.scene.posts import Post, notice
from personas.scene.state import Scene
from personas.text import folded

_FOR_ME = ("me", "since me")


class QuestionOptions(Options):
    question: Annotated[
        str,
        Option("What you want to know, in place of the usual report", most=ReportAsked.longest, prose=True),
    ] = ""


class SummaryOptions(QuestionOptions):
    question: Annotated[
        str,
        Option(
            "What you want to know, in place of a summary of it all", most=ReportAsked.longest, prose=True
        ),
    ] = ""
    since: Annotated[Literal["me"] | None, Option("Tell only me what I missed since my last message")] = None


async def _observe(observer: str, call: Call, options: Options) -> Reply | None:
    here, question = call.invocation.place, options.question if isinstance(options, QuestionOptions) else ""
    for_me = isinstance(options, SummaryOptions) and (
        options.since is not None or folded(question) in _FOR_ME
    )
    question = "" if for_me and folded(question) in _FOR_ME else question
    if not here.thread and (message := call.invocation.source) and call.invocation.has_material:
        return await _report(
            observer, call, question, await call.services.scenes.platform(here).thread_on(here, message)
        )
    if here.thread and not call.found:
        return await _report(observer, call, question, here, for_me=for_me)
    if for_me:
        return await _report(observer, call, question, None, for_me=True)
    files = await call.services.files.for_scene(call.live, call.invocation.attachments, call.person)

    def decide(scene: Scene) -> list[Event]:
        asked = ask_for_report(scene, call.person, observer, question)
        return [*with_receipt(call.person, files, of_links=has_link(question)), *asked]

    await call.append(decide)
    elsewhere = call.live.place if call.live.place != here else None
    return Reply(f"The {OBSERVERS[observer].title.lower()} is on its way.", transient=True, see=elsewhere)


async def _report(
    observer: str, call: Call, question: str, thread: Place | None, *, for_me: bool = False
) -> Reply | None:
    """One that is not stored: on a thread that is no scene's, or for one person who is catching up on a scene."""
    place, receipt = thread or call.live.place, ""
    if thread:
        transcript, ids, receipt = await _discussion(call, thread, question)
        writer = await call.writer(observer)
    else:
        transcript, ids = await transcript_of(call.live)
        writer = await call.writer(observer, call.live.id, call.live.scene.settings)
    if for_me and not (transcript := transcript.since_last_from(call.person.id)).lines:
        return Reply("You have missed nothing since your last message.")
    platform = call.services.scenes.platform(place)
    asker = next(
        (line.speaker for line in transcript.lines if line.author == call.person.id), call.person.name
    )
    report = await observe(
        observer,
        replace(transcript, question=question, asker=asker),
        writer,
        ids,
        partial(platform.link, place),
    )
    if for_me:
        return Reply(f"**What you missed**\n{report}\n{receipt}".strip())
    posts = [*([notice(receipt)] if receipt else []), Post("report", report, OBSERVERS[observer].title)]
    for piece in (piece for post in posts for piece in pieces(post, platform)):
        await platform.send(place, Envelope("", uuid4().hex, piece))
    return None


async def _discussion(call: Call, thread: Place, question: str) -> tuple[Transcript, MessageIds, str]:
    """With the receipt for its files, if one is due."""
    discussion = await read_discussion(call, thread)
    files = await read_files(call, discussion, has_links=has_link(question))
    if not (discussion.said or files.attached):
        raise Refusal("Nobody has said anything in this thread yet.")

    async def ids(indexes: Sequence[int]) -> dict[int, str]:
        return {index: discussion.sources[index] for index in indexes}

    pictures = pictures_in(event for event, _ in files.attached)[-MOST_PICTURES:]
    transcript = replace(Transcript.of_talk(discussion.said), documents=files.documents, pictures=pictures)
    return transcript, ids, "".join(map(receipt_line, files.receipt))


COMMANDS: list[Command[Any]] = [
    Command(
        name,
        observer.help,
        {"summary": SummaryOptions, "critique": QuestionOptions}.get(name, Options),
        Access.OPEN,
        partial(_observe, name),
        takes_files=True,
        brings_cast_back=True,
    )
    for name, observer in OBSERVERS.items()
]
