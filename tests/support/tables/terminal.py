from collections import defaultdict
from contextlib import asynccontextmanager

from bot.app.wiring import assemble
from bot.chat.markdown import plain
from bot.platforms.terminal import table as terminal
from personas.log.events import Person
from tests.support.tables.table import BOT, Seen, Table, Thread, display_name


class TerminalTable(Table):
    name = "terminal"

    @asynccontextmanager
    async def standing_in(self):
        self.shown = defaultdict(list)
        self.keyboards, self._shown_as = {}, {}
        yield self

    async def _boot(self, settings, stack):
        self.platform = terminal.TerminalPlatform(self.database.parent / "files")
        self.platform.view = self
        self.core = await stack.enter_async_context(assemble(settings, [self.platform]))
        for scene in self.keyboards:
            keyboard = self.keyboards[scene] = self._keyboard()
            await keyboard.resume(scene)
            keyboard.wake()

    def _keyboard(self):
        keyboard = terminal.Table(self.core, self.platform)
        self._running.push_async_callback(keyboard.aclose)
        return keyboard

    def _has_heard(self):
        return True

    def show(self, scene, post, message=""):
        ours = post.kind not in ("speech", "human")
        text = f"{post.speaker}\n{post.text}" if post.kind == "report" else post.text
        seen = Seen(
            BOT if ours else post.speaker,
            plain(text),
            tuple(button.label for button in post.buttons),
            (post.mention.name,) if post.mention else (),
            post.picture or post.emoji,
            post,
            post.file and (post.file.name, self.platform.path(scene, post.file).read_bytes()),
        )
        self._shown_as[message] = seen
        shown = self.shown[scene]
        card = next((index for index, earlier in enumerate(shown) if earlier.handle.kind == "status"), None)
        if post.kind == "status" and card is not None:
            shown[card] = seen
        else:
            shown.append(seen)

    def withdraw(self, message):
        for shown in self.shown.values():
            shown[:] = [seen for seen in shown if seen is not self._shown_as.get(message)]

    def show_draft(self, persona, text):
        pass

    async def start(self, command, by="Host"):
        keyboard = self._keyboard()
        refusal = await type_in(keyboard, by, command)
        assert keyboard.live, refusal
        self.keyboards[keyboard.live.id] = keyboard
        return TerminalThread(self, keyboard.live.id)

    async def next_scene(self):
        """The scene that a command given in another one has just started."""
        [(old, keyboard)] = [(key, board) for key, board in self.keyboards.items() if board.live.id != key]
        self.keyboards[keyboard.live.id] = keyboard
        self.keyboards[old] = self._keyboard()
        await self.keyboards[old].resume(old)
        return TerminalThread(self, keyboard.live.id)

    async def command(self, who, text):
        return await type_in(self._keyboard(), who, text)


class TerminalThread(Thread):
    def __init__(self, table, scene):
        self.table, self.scene = table, scene

    @property
    def messages(self):
        return self.table.shown[self.scene]

    async def _say(self, who, text):
        await self._command(who, text)

    async def _attach(self, who, files, text):
        paths = [self.table.database.parent / name for name in files]
        for path in paths:
            path.write_bytes(files[path.name])
        refusal = await self._command(
            who, " ".join(["/attach", *(f'"{path}"' for path in paths), f'text:"{text}"'])
        )
        assert refusal is None

    async def _command(self, who, text):
        return await type_in(self.table.keyboards[self.scene], who, text)

    async def _press(self, who, message, label, form):
        command = next(button.command for button in message.handle.buttons if button.label == label)
        return await self._command(
            who, " ".join([f"/{command}", *(f'{name}:"{value}"' for name, value in form.items())])
        )


async def type_in(keyboard, who, line):
    # The terminal's one moderator is whoever opened it.
    owner = terminal.OWNER
    keyboard.person = owner if who == "Mod" else Person(id=f"person:{who}", name=display_name(who))
    reply = await keyboard.answer(line)
    if reply and reply.file:
        keyboard.tell(reply)
    return reply and plain(reply.text)
