"""The observers' commands, for a scene or for any other thread."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal
from uuid import uuid4

from bot.chat.platform import Envelope, Reply
from bot.commands.command import Access, Call, Command
from bot.commands.thread_history import read_discussion
from bot.runner.reports import MessageIds, observe, transcript_of
from bot.scenes.outbox import pieces
from personas.log.events import ReportAsked
from personas.observers import OBSERVERS, ask_for_report
from personas.observers.transcript import Transcript
from personas.refusal import Refusal
from personas.scene.options import Option, Options
from personas.scene.posts import Post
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
    if (call.found or not here.thread) and not for_me:
        await call.append(lambda scene: ask_for_report(scene, call.person, observer, question))
        elsewhere = call.live.place if call.live.place != here else None
        return Reply(f"The {OBSERVERS[observer].title.lower()} is on its way.", transient=True, see=elsewhere)

    # Neither one person's catching up nor a thread that is no scene's is stored.
    transcript, ids = await (transcript_of(call.live) if call.found or not here.thread else _discussion(call))
    if for_me and not (transcript := transcript.since_last_from(call.person.id)).lines:
        return Reply("You have missed nothing since your last message.")
    place = call.found.place if call.found else here
    platform = call.services.scenes.platform(place)
    writer = await (
        call.writer(observer, call.found.id, call.found.scene.settings)
        if call.found
        else call.writer(observer)
    )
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
        return Reply(f"**What you missed**\n{report}")
    for piece in pieces(Post("report", report, OBSERVERS[observer].title), platform):
        await platform.send(place, Envelope("", uuid4().hex, piece))
    return None


async def _discussion(call: Call) -> tuple[Transcript, MessageIds]:
    if not (discussion := await read_discussion(call)).said:
        raise Refusal("Nobody has said anything in this thread yet.")

    async def ids(indexes: Sequence[int]) -> dict[int, str]:
        return {index: discussion.sources[index] for index in indexes}

    return Transcript.of_talk(discussion.said), ids


COMMANDS: list[Command[Any]] = [
    Command(
        name,
        observer.help,
        {"summary": SummaryOptions, "critique": QuestionOptions}.get(name, Options),
        Access.OPEN,
        partial(_observe, name),
        brings_cast_back=True,
    )
    for name, observer in OBSERVERS.items()
]
