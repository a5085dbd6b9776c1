"""Piped play, for scripts: it reads a line whenever the scene is idle, and prints each post."""

import asyncio
import json
import sys
import threading
from collections.abc import AsyncIterator
from dataclasses import dataclass

from bot.chat.markdown import plain
from bot.platforms.terminal.table import Table, TerminalPlatform, typed
from personas.cast.persona import Persona
from personas.refusal import Refusal
from personas.scene.posts import NARRATOR, Post
from personas.text import printable


@dataclass
class PipeView:
    """A view that prints each post to standard output, as text or as a line of JSON."""

    platform: TerminalPlatform
    as_json: bool
    reader_left: asyncio.Event

    def show(self, scene: str | None, post: Post, message: str = "") -> None:
        text = printable(post.text if post.kind in ("speech", "human", "report") else plain(post.text))
        if post.mention:
            text = f"{post.mention.name}: {text}"
        if self.as_json:
            fields = {"scene": scene, "kind": post.kind, "speaker": post.speaker, "text": text}
            if post.file:
                fields["path"] = str(self.platform.path(scene, post.file))
            line = json.dumps(fields, ensure_ascii=False)
        else:
            commands = "  ".join(f"[{button.label}: /{typed(button)}]" for button in post.buttons)
            # Indented, so that no line of a post can pass for another speaker's.
            body = "\n".join(filter(None, (text, commands))).replace("\n", "\n  ")
            line = f"* {body}\n" if post.speaker == NARRATOR else f"{post.speaker}: {body}\n"
        try:
            print(line, flush=True)
        except BrokenPipeError:
            self.reader_left.set()

    def withdraw(self, message: str) -> None:
        pass

    def show_draft(self, persona: Persona, text: str | None) -> None:
        pass


async def play_piped(table: Table, command: str, scene: str | None, as_json: bool) -> None:
    view = table.platform.view = PipeView(table.platform, as_json, asyncio.Event())
    table.platform.edits_in_place = False
    tasks = [
        asyncio.create_task(_play(table, command, scene)),
        asyncio.create_task(view.reader_left.wait()),
    ]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        done.pop().result()
    finally:
        for task in tasks:
            task.cancel()


async def _play(table: Table, command: str, scene: str | None) -> None:
    if scene:
        await table.resume(scene)
        table.wake()
    if command and (reply := await table.answer(command.strip())):
        if reply.refused:
            raise Refusal(plain(reply.text))
        table.tell(reply)
    await table.at_rest()
    async for line in _input_lines():
        await table.enter(line)
        await table.at_rest()


async def _input_lines() -> AsyncIterator[str]:
    loop = asyncio.get_running_loop()

    def read_into(line: asyncio.Future[str]) -> None:
        try:
            loop.call_soon_threadsafe(line.set_result, sys.stdin.readline())
        except UnicodeDecodeError:
            loop.call_soon_threadsafe(line.set_exception, Refusal("The input is not UTF-8 text."))

    while True:
        # A daemon, because a pool's thread that waits for input would keep the process from exiting.
        threading.Thread(target=read_into, args=(line := loop.create_future(),), daemon=True).start()
        if not (text := await asyncio.shield(line)):
            return
        yield text
