"""The observers' commands, for a scene or for any other thread."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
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
from personas.actions.attachments import has_link, receipt, skipped_files
from personas.context.fetched import MOST_PICTURES
from personas.documents.document import with_document
from personas.llm.prompt import defused
from personas.log.events import ReportAsked
from personas.observers import OBSERVERS, ask_for_report
from personas.observers.transcript import Transcript
from personas.refusal import Refusal
from personas.render import receipt_line
from personas.scene.options import Option, Options
from personas.scene.posts import Post, notice
from personas.scene.story import Line
from personas.text import clip, folded, listing, one_line

_FOR_ME = ("me", "since me")
_GOES_ON = ("of ", "for ", "about ", "on ", "in ", "please", "pls")
_REPLIED_TOKENS = 100
_TOO_LONG = "The documents are too long to read at once, so an answer comes from their likeliest passages."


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
    if folded(question).startswith(_GOES_ON) or (observer == "critique" and question and "?" not in question):
        # As in `/summary of the costs only`, or `/critique the quote`.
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
    files = await read_files(call, discussion, has_links=has_link(question), is_asked=bool(question))
    transcript, ids = _of_thread(discussion, files) if thread else await _of_scene(call, question)
    pictures = [*transcript.pictures, *pictures_in(event for event, _ in files.attached)][-MOST_PICTURES:]
    transcript = replace(
        transcript,
        documents=reduce(with_document, files.documents, list(transcript.documents)),
        pictures=pictures,
    )
    writer = await (
        call.writer(observer) if thread else call.writer(observer, call.live.id, call.live.scene.settings)
    )
    told = _receipt(call, files, discussion, question, is_partial=transcript.is_partly_shown(writer))
    transcript = transcript.since_last_from(call.person.id) if for_me else transcript
    if for_me and all(line.author == call.person.id for line in transcript.lines):
        return Reply("You have missed nothing since your last message.")
    platform = call.services.scenes.platform(place)
    asker = next(
        (line.speaker for line in transcript.lines if line.author == call.person.id), call.person.name
    )
    report = await observe(
        observer,
        replace(
            transcript, question=question, asker=asker, asked_about=_asked_about(call, discussion, files)
        ),
        writer,
        ids,
        partial(platform.link, place),
    )
    if for_me:
        return Reply(f"**What you missed**\n{report}\n{told}".strip())
    title = OBSERVERS[observer].title
    title = "Answer" if question and not question.startswith(title) and observer == "summary" else title
    posts = [*([notice(told)] if told else []), Post("report", report, title)]
    for piece in (piece for post in posts for piece in pieces(post, platform)):
        await platform.send(place, Envelope("", uuid4().hex, piece))
    return None


def _asked_about(call: Call, discussion: Discussion, files: BriefFiles) -> str:
    replied = dict(zip(discussion.sources, discussion.said, strict=True)).get(call.invocation.reply_to or "")
    own = files.outcomes[len(discussion.files) :]
    told = (
        replied
        and f"It replies to {replied.person.name}'s post: {clip(one_line(replied.text), _REPLIED_TOKENS)}",
        own and f"It came with {listing([each.name for each in own])}. {skipped_files(own)}".strip(),
    )
    return "".join(f"{defused(line)}\n" for line in told if isinstance(line, str))


def _receipt(
    call: Call, files: BriefFiles, discussion: Discussion, question: str, *, is_partial: bool
) -> str:
    """For the files and the links that the thread has had none for."""
    given = " ".join(plain(text) for text in discussion.ours if text.startswith("📎"))
    earlier, own = files.outcomes[: len(discussion.files)], files.outcomes[len(discussion.files) :]
    new = [*(each for each in earlier if each.name not in given), *own]
    of_links = has_link(question) or (discussion.has_links and "links" not in given)
    told = "".join(map(receipt_line, receipt(call.person, new, of_links=of_links)))
    return f"{told} {_TOO_LONG}" if told and is_partial and _TOO_LONG not in given else told


def _of_thread(discussion: Discussion, files: BriefFiles) -> tuple[Transcript, MessageIds]:
    if not (discussion.said or files.outcomes):
        raise Refusal("Nobody has said anything in this thread yet.")

    async def ids(indexes: Sequence[int]) -> dict[int, str]:
        return {index: discussion.sources[index] for index in indexes}

    return Transcript.of_talk(discussion.said), ids


async def _of_scene(call: Call, question: str) -> tuple[Transcript, MessageIds]:
    """With any forward that came with the request as its last line."""
    transcript, ids = await transcript_of(call.live, question)
    scene = call.live.scene
    forward = Line(
        scene.head + 1, 0, scene.label(call.person), call.invocation.embedded, None, None, None, 0, 0
    )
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
