"""Reading the files that a member gives a scene, within what they may store."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

from bot.access.quotas import Quotas
from bot.chat.platform import Attachment
from bot.documents.file_reader import FileReader, PostedFile
from bot.runner.turns import NOTE_TAKER
from bot.scenes.live import LiveScene
from personas.actions.attachments import Outcome
from personas.log.events import Person


@dataclass(frozen=True)
class Files:
    """The service that reads files for messages and commands."""

    quotas: Quotas
    reader: FileReader = field(default_factory=FileReader)

    async def for_scene(
        self, live: LiveScene, attachments: Sequence[Attachment], person: Person
    ) -> list[Outcome]:
        """For one that is under way. A new scene's files count with the rest of what it stores."""
        with live.platform.drafting(live.place, NOTE_TAKER) if attachments else nullcontext():
            posted = [PostedFile(each, person) for each in attachments]
            outcomes = await self.reader.read(posted, person, live.scene.story.documents)
        size = sum(len(each.attached.text.encode()) for each in outcomes if each.attached)
        if (
            not size
            or live.platform.is_the_operators
            or await self.quotas.allows_storage(live.place, person.id, size)
        ):
            return outcomes
        if await live.platform.is_moderator(live.place, person.id):
            return outcomes
        problem = (
            "one member may store only so much in a day. A moderator can post it, or you can after 00:00 UTC"
        )
        return [Outcome(each.name, problem=each.problem or problem) for each in outcomes]
