"""/scene note: a fact or a direction that is pinned for the whole cast."""

from typing import Annotated, Any

from bot.commands.command import Access, Call, Command
from personas.actions import notes
from personas.log.events import Noted
from personas.scene.options import Option, Options


class NoteOptions(Options):
    text: Annotated[
        str | None, Option("A fact or a direction for the whole cast", most=Noted.longest, prose=True)
    ] = None
    remove: Annotated[int | None, Option("The number of a note to drop")] = None


async def _note(call: Call, options: NoteOptions) -> None:
    await call.append(lambda scene: notes.note(scene, call.person, options.text, options.remove))


COMMANDS: list[Command[Any]] = [
    Command("scene note", "Pin a fact or a direction for the whole cast", NoteOptions, Access.HOST, _note),
]
