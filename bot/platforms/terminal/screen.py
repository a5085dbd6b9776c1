"""The full-screen terminal interface."""

import asyncio
import sys
from typing import ClassVar

from rich.text import Text
from textual import on, work
from textual.app import App, ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal, HorizontalGroup, Vertical, VerticalScroll
from textual.widgets import Button, Input, Static

from bot.logs import held_logs
from bot.platforms.terminal.completion import Completer, hint
from bot.platforms.terminal.table import Table, typed
from bot.platforms.terminal.text import steady, styled
from personas.cast.persona import Persona
from personas.render import status
from personas.scene.posts import Post, notice
from personas.text import literal

_COLOURS = ("#ff9e64", "#7dcfff", "#bb9af7", "#f7768e", "#e0af68", "#73daca", "#7aa2f7", "#ff9ecd")
_PERSON_COLOUR = "#9ece6a"
_POSTS_KEPT = 300
_WELCOME = "Welcome. Try `/debate Should cities ban cars?`, `/dnd start`, or `/help`."
_KEYS = "Tab completes · PgUp/PgDn scroll · /as NAME changes who types · /attach PATH · Ctrl+Q leaves"


class TableScreen(App[None]):
    """The full-screen Textual app: the chat, a status panel and an input line."""

    ENABLE_COMMAND_PALETTE = False
    CSS_PATH = "screen.tcss"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "quit", priority=True),
        Binding("tab", "complete", priority=True),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]

    def __init__(self, table: Table, command: str, earlier: list[Post]) -> None:
        super().__init__()
        self._table, self._command, self._earlier = table, command, earlier
        self._colours: dict[str, str] = {}
        self._entering = asyncio.Lock()
        self._chat = VerticalScroll(id="chat", can_focus=False)
        self._draft = Static(id="draft")
        self._panel = Static(id="panel")
        self._hint = Static(_KEYS, id="hint", markup=False)
        self._line = Input(placeholder="Say something, or type / for commands", suggester=Completer(table))

    def compose(self) -> ComposeResult:
        with Horizontal():
            with Vertical():
                with self._chat:
                    yield self._draft
                yield self._line
            yield self._panel
        yield self._hint

    def on_mount(self) -> None:
        self.theme = "tokyo-night"
        self._table.platform.view = self
        self._chat.anchor()
        self._line.focus()
        self._panel.border_title = "Greenroom"
        for post in self._earlier[-_POSTS_KEPT:]:
            self.show(None, post)
        self._table.wake()
        self._enter(self._command)

    def on_resize(self) -> None:
        self._panel.display = self.size.width >= 76

    def show(self, scene: str | None, post: Post, message: str = "") -> None:
        if not self.is_running:
            return
        self._refresh_panel()
        if post.kind == "status":
            return
        body = styled(post.text)
        if post.mention:
            body = Text.assemble((f"{post.mention.name}: ", f"bold {_PERSON_COLOUR}"), body)
        if post.kind in ("speech", "human", "report"):
            colour = _PERSON_COLOUR if post.kind == "human" else self._colour(post.speaker)
            body = Text.assemble((f"{post.emoji} {post.speaker}\n".lstrip(), f"bold {colour}"), body)
        buttons = [Button(Text(button.label), name=typed(button), compact=True) for button in post.buttons]
        for button in buttons:
            button.can_focus = False
        rows = [HorizontalGroup(*buttons, name=message, classes="buttons")] if buttons else []
        self._chat.mount(
            Static(steady(body), name=message, classes=f"post {post.kind}"), *rows, before=self._draft
        )
        self._chat.remove_children(self._chat.children[:-_POSTS_KEPT])

    def withdraw(self, message: str) -> None:
        self._chat.remove_children([shown for shown in self._chat.children if shown.name == message])

    def show_draft(self, persona: Persona, text: str | None) -> None:
        if not self.is_running:
            return
        self._draft.display = text is not None
        name = (f"{persona.emoji} {persona.name} ", f"bold {self._colour(persona.name)}")
        self._draft.update(steady(Text.assemble(name, ("is writing…\n", "italic"), styled(text or ""))))

    def action_complete(self) -> None:
        self._line.action_cursor_right()

    def action_page(self, direction: int) -> None:
        if direction < 0:
            self._chat.scroll_page_up()
        else:
            self._chat.scroll_page_down()

    @on(Input.Changed)
    def _show_hint(self, change: Input.Changed) -> None:
        self._hint.update(hint(change.value) or _KEYS)

    @on(Input.Submitted)
    def _submit(self, submitted: Input.Submitted) -> None:
        self._line.clear()
        self._chat.anchor()
        if submitted.value.strip().lower() == "/quit":
            self.exit()
        else:
            self._enter(submitted.value)

    @on(Button.Pressed)
    def _press(self, pressed: Button.Pressed) -> None:
        line = f"/{pressed.button.name}"
        if line.endswith(":"):
            # There are no forms here, so its options are left to be filled in.
            self._line.value, self._line.cursor_position = line, line.index(":") + 1
        else:
            self._enter(line)

    @work
    async def _enter(self, line: str) -> None:
        async with self._entering:
            # Inventing a cast can take a while.
            self._line.border_subtitle = "working…"
            await self._table.enter(line)
            self._line.border_subtitle = ""
            self._refresh_panel()

    def _refresh_panel(self) -> None:
        live = self._table.live
        self._line.border_title = Text(self._table.person.name)
        text = f"{status(live.scene)}\n\nScene `{live.id}`" if live else "No scene yet."
        self._panel.update(steady(styled(text)))

    def _colour(self, speaker: str) -> str:
        return self._colours.setdefault(speaker, _COLOURS[len(self._colours) % len(_COLOURS)])


async def play_on_screen(table: Table, command: str, scene: str | None) -> None:
    earlier = await table.resume(scene) if scene else []
    if not scene and not command:
        earlier.append(notice(_WELCOME))
    # The screen covers the start-up notes that were logged, so they are repeated as notices.
    screen = TableScreen(table, command, [*(notice(literal(note)) for note in table.core.notes), *earlier])
    with held_logs():
        await screen.run_async()
    if table.live and not table.live.scene.status.over:
        print(f"To go on: greenroom play --scene {table.live.id}", file=sys.stderr)
