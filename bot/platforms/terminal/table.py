"""The terminal as a platform: one scene on show, and several people at one keyboard."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol
from uuid import uuid4

from bot.chat.heard import line_of
from bot.chat.platform import Attachment, Envelope, Invocation, Message, Place, Platform, Readers, Reply
from bot.commands import COMMANDS
from bot.commands.dispatch import refused
from bot.commands.parsing import parse
from bot.inbox.core import Core
from bot.platforms.terminal.files import file_at, files_at, read_attach
from bot.scenes.live import LiveScene
from personas.cast.persona import LONGEST_NAME, Persona
from personas.log.events import LONGEST_MESSAGE, Button, Person
from personas.refusal import Refusal
from personas.scene.options import Upload
from personas.scene.posts import File, Post, notice
from personas.text import folded, literal, one_line

# Whoever opened the terminal is its moderator.
OWNER = Person(id="host", name="Host")


class View(Protocol):
    """A display for the terminal's posts: the full-screen app, or piped output."""

    def show(self, scene: str | None, post: Post, message: str = "") -> None: ...

    def withdraw(self, message: str) -> None: ...

    def show_draft(self, persona: Persona, text: str | None) -> None:
        """Show a turn as it is written. None withdraws it."""


class TerminalPlatform(Platform):
    """The terminal adapter, which shows posts in a view and saves their files to a folder."""

    name = "terminal"
    capacity = sys.maxsize
    # No message is ever missed, since nobody can type while the program isn't running.
    listening_since = 0
    seconds_between_edits = 0.0
    is_the_operators = True
    view: View

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    async def readers(self, place: Place) -> Readers:
        return Readers.EVERYBODY

    def path(self, scene: str | None, file: File) -> Path:
        """Where a delivered file is kept."""
        return self._folder / (scene or "") / file.name

    def show(self, scene: str | None, post: Post, message: str = "") -> None:
        if post.file:
            path = self.path(scene, post.file)
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            path.write_bytes(post.file.content)
            post = replace(post, text=f"📄 {literal(str(path))}")
        self.view.show(scene, post, message)

    async def is_moderator(self, place: Place, person: str) -> bool:
        return person == OWNER.id

    async def open_thread(
        self, place: Place, title: str, envelope: Envelope, sent_after: float | None
    ) -> str:
        await self.send(place, envelope)
        return envelope.scene

    async def send(self, place: Place, envelope: Envelope) -> str:
        self.show(envelope.scene, envelope.post, envelope.marker)
        return envelope.marker

    async def edit(self, place: Place, message: str, envelope: Envelope) -> None:
        await self.send(place, envelope)

    async def remove(self, place: Place, message: str) -> None:
        self.view.withdraw(message)

    async def find(self, place: Place, envelope: Envelope, after: str | None) -> str | None:
        return None

    async def read(self, place: Place, since: float) -> list[Message]:
        return []

    @contextmanager
    def drafting(self, place: Place, persona: Persona) -> Iterator[Callable[[str], None] | None]:
        self.view.show_draft(persona, "")
        try:
            yield partial(self.view.show_draft, persona)
        finally:
            self.view.show_draft(persona, None)


class Table:
    """A terminal session: the open scene, who is typing, and the handling of each typed line."""

    def __init__(self, core: Core, platform: TerminalPlatform) -> None:
        self.core, self.platform = core, platform
        self.person = OWNER
        # Each session has its own channel, so a command given with no scene open can't reach an old scene.
        self._channel = Place(platform.name, "local", uuid4().hex)
        self.live: LiveScene | None = None
        self._people = {OWNER.id: OWNER}
        self._claim = AsyncExitStack()

    @property
    def place(self) -> Place:
        return self.live.place if self.live else self._channel

    async def resume(self, scene_id: str) -> list[Post]:
        """Open a stored scene, and return its posts so far. It doesn't play until `wake` is called."""
        # Lock the scene before loading it, so that no other terminal can write to it afterwards.
        await self._take(scene_id := scene_id.strip().lower())
        if (live := await self.core.scenes.open(scene_id)) is None:
            raise Refusal(
                f'No scene "{scene_id}" was played in this terminal: `greenroom scenes` lists them.'
            )
        self.live = live
        return await self.core.scenes.posted(live)

    async def aclose(self) -> None:
        """Leave the scene, for this or another terminal to resume."""
        if self.live:
            await self.core.scheduler.suspend(self.live.id)
        await self._claim.aclose()

    async def _take(self, scene: str) -> None:
        await self.aclose()
        if not await self._claim.enter_async_context(self.core.store.locks.trying(scene)):
            raise Refusal(f"The scene {scene} is open in another terminal. Close it there first.")

    def wake(self) -> None:
        if self.live:
            self.core.scheduler.wake_if_due(self.live)

    async def at_rest(self) -> None:
        if self.live:
            await self.core.scheduler.at_rest(self.live.id)

    async def enter(self, line: str) -> None:
        """Act on a typed line, and show the answer."""
        if reply := await self.answer(line.strip()):
            self.tell(reply)

    def tell(self, reply: Reply) -> None:
        self._show(notice(reply.text))
        if reply.file:
            self._show(Post("file", "", file=reply.file))

    async def answer(self, line: str) -> Reply | None:
        try:
            if (word := "".join(line.lower().split(maxsplit=1)[:1])) == "/as":
                return self._become(line[len(word) :])
            if word == "/attach":
                await self._say(*read_attach(line[len(word) :]))
            elif line.startswith("/") and not line.startswith("//"):
                return await self._command(line[1:])
            elif line:
                await self._say(line)
        except Refusal as refusal:
            return refused(refusal)
        return None

    def _become(self, typed: str) -> Reply:
        name = one_line(typed).strip('"“”')
        if not 0 < len(name) <= LONGEST_NAME:
            raise Refusal(f"`/as NAME` changes who is typing. A name has 1 to {LONGEST_NAME} characters.")
        self.person = self._people.setdefault(folded(name), Person(id=folded(name), name=name))
        return Reply(f"{literal(self.person.name)} is typing now.")

    async def _command(self, text: str) -> Reply | None:
        name, words = parse(text)
        files = {option.name for option in COMMANDS[name].options.declared() if option.kind is Upload}
        brief = files_at(words.pop("brief")) if "brief" in words else ()
        given = {key: file_at(value) if key in files else value for key, value in words.items()}
        invocation = Invocation(
            self.place,
            self.person,
            name,
            given,
            self.person == OWNER,
            mentioned=tuple(self._people.values()),
            attachments=brief,
        )
        reply = await self.core.command(invocation)
        if reply and reply.started:
            started = await self.core.scenes.open(reply.started)
            await self._take(reply.started)
            self.live = started
        return None if reply and reply.transient else reply

    async def _say(self, text: str, files: tuple[Attachment, ...] = ()) -> None:
        if self.live is None:
            raise Refusal("No scene is open. Start one with `/debate TOPIC`, or see `/help`.")
        if self.live.scene.status.over:
            raise Refusal("This scene is over. `/debate TOPIC` starts another.")
        if len(text) > LONGEST_MESSAGE:
            raise Refusal(f"A message can have {LONGEST_MESSAGE:,} characters at most.")
        message = Message(uuid4().hex, self.live.place, self.person, text, time.time(), attachments=files)
        self._show(Post("human", line_of(message), self.person.name))
        await self.core.message(message)

    def _show(self, post: Post) -> None:
        self.platform.show(self.live.id if self.live else None, post)


def typed(button: Button) -> str:
    """What to type in place of pressing a button."""
    return " ".join([button.command, *(f"{name}:" for name in button.asks)])
