"""The observers' commands, for a scene or for any other thread."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, Literal
from uuid import uuid4

from bot.chat.markdown import plain
from bot.chat.platform import Envelope, Place, Reply
from bot.commands.brief import BriefFiles, read_files
from bot.commands.command import Access, Call, Command
from bot.commands.thread_history import Discussion, read_discussion
from bot.runner.fetching import pictures_in
from bot.runner.reports import MessageIds, observe, transcript_of
from bot.scenes.outbox import pieces
from personas.actions.attachments import has_link
from personas.context.fetched import MOST_PICTURES
from personas.log.events import ReportAsked
from personas.observers import OBSERVERS, ask_for_report
from personas.observers.transcript import Transcript
from personas.refusal import Refusal
from personas.render import receipt_line
from personas.scene.options import Option, Options
from personas.scene.posts import Post, notice
from personas.scene.story import Line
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
    if folded(question).startswith(("of ", "for ", "about ", "on ", "in ", "please", "pls")):
        # As in `/summary of the costs only`.
        question = f"{OBSERVERS[observer].title} {question}"[: ReportAsked.longest]
    has_material = bool(call.invocation.attachments or call.invocation.embedded)
    if has_material and not here.thread and (message := call.invocation.source):
        thread = await call.services.scenes.platform(here).thread_on(here, message)
        return await _report(observer, call, question, thread, for_me=False)
    if here.thread and not call.found:
        return await _report(observer, call, question, here, for_me=for_me)
    if for_me or has_material:
        return await _report(observer, call, question, None, for_me=for_me)
    await call.append(lambda scene: ask_for_report(scene, call.person, observer, question))
    elsewhere = call.live.place if call.live.place != here else None
    return Reply(f"The {OBSERVERS[observer].title.lower()} is on its way.", transient=True, see=elsewhere)


async def _report(
    observer: str, call: Call, question: str, thread: Place | None, *, for_me: bool
) -> Reply | None:
    """One that is not stored: on a thread that is no scene's, on files that came with it, or for one person."""
    place = thread or call.live.place
    discussion = (
        await read_discussion(call, thread, with_questions=bool(question)) if thread else Discussion()
    )
    files = await read_files(call, discussion, has_links=has_link(question))
    transcript, ids = _of_thread(discussion, files) if thread else await _of_scene(call, question)
    pictures = [*transcript.pictures, *pictures_in(event for event, _ in files.attached)][-MOST_PICTURES:]
    transcript = replace(transcript, documents=(*transcript.documents, *files.documents), pictures=pictures)
    writer = await (
        call.writer(observer) if thread else call.writer(observer, call.live.id, call.live.scene.settings)
    )
    receipt = _receipt(files, discussion, is_partial=transcript.is_partly_shown(writer))
    transcript = transcript.since_last_from(call.person.id) if for_me else transcript
    if for_me and all(line.author == call.person.id for line in transcript.lines):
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


def _receipt(files: BriefFiles, discussion: Discussion, *, is_partial: bool) -> str:
    """Empty if none is due, or the thread has had the same one."""
    receipt = "".join(map(receipt_line, files.receipt))
    if receipt and is_partial:
        receipt += " That is too long to read at once, so each answer comes from an outline and the likeliest passages."
    return "" if receipt and plain(receipt) in map(plain, discussion.ours) else receipt


def _of_thread(discussion: Discussion, files: BriefFiles) -> tuple[Transcript, MessageIds]:
    if not (discussion.said or files.attached):
        raise Refusal("Nobody has said anything in this thread yet.")

    async def ids(indexes: Sequence[int]) -> dict[int, str]:
        return {index: discussion.sources[index] for index in indexes}

    return Transcript.of_talk(discussion.said), ids


async def _of_scene(call: Call, question: str) -> tuple[Transcript, MessageIds]:
    """With any forward that came with the request as its last line."""
    transcript, ids = await transcript_of(call.live, question)
    forward = Line(0, 0, call.live.scene.label(call.person), call.invocation.embedded, None, None, None, 0, 0)
    return replace(transcript, lines=[*transcript.lines, *[forward] * bool(forward.text)]), ids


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
