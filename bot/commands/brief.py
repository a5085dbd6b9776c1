"""The files that a command reads: those that came with it, and those of the thread that it was given in."""

from collections.abc import Sequence
from typing import NamedTuple

from bot.chat.platform import Attachment
from bot.commands.command import Call
from bot.commands.thread_history import Discussion
from bot.documents.file_reader import PostedFile
from bot.runner.fetching import indexed
from personas.actions.attachments import Outcome, receipt
from personas.documents.document import Document
from personas.log.events import Attached, FilesRead, PictureAttached
from personas.refusal import Refusal
from personas.scene.options import Upload
from personas.scene.story import Story


class BriefFiles(NamedTuple):
    """What has been read for a new scene, or for a report on a thread."""

    # Each with the id of the message that it came with, if it came with one. Documents come first.
    attached: list[tuple[Attached, str | None]]
    documents: Sequence[Document]
    receipt: list[FilesRead]
    # Of every file. The command's own come last.
    outcomes: list[Outcome]


async def read_files(
    call: Call,
    discussion: Discussion,
    brief: Upload | None = None,
    *,
    has_links: bool = False,
    is_asked: bool = False,
) -> BriefFiles:
    """It refuses if none of the command's own files can be read, unless a question came with them."""
    own = [*([_as_attachment(brief)] if brief else []), *call.invocation.attachments]
    files = [*discussion.files, *(PostedFile(each, call.person, call.invocation.source) for each in own)]
    outcomes = await call.services.files.reader.read(files, call.person)
    if own and not is_asked and not any(each.attached for each in outcomes[-len(own) :]):
        raise Refusal(" ".join(map(_why_not, outcomes[-len(own) :])))
    attached = [
        (each.attached, file.message) for each, file in zip(outcomes, files, strict=True) if each.attached
    ]
    attached.sort(key=lambda each: isinstance(each[0], PictureAttached))
    story = Story()
    for event, _ in attached:
        story.attach(event)
    await indexed(story.documents)
    return BriefFiles(
        attached,
        story.documents,
        receipt(call.person, outcomes, of_links=has_links or discussion.has_links),
        outcomes,
    )


def _why_not(outcome: Outcome) -> str:
    return f"I can't read {outcome.name}: {outcome.problem}."


def _as_attachment(upload: Upload) -> Attachment:
    async def content() -> bytes:
        return upload.content

    return Attachment(upload.name, len(upload.content), content)
