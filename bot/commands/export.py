"""Exporting and importing a scene."""

import asyncio
from typing import Annotated, Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from bot.commands.start import open_scene
from bot.scenes.new_scene import Origins, new_scene_id
from bot.transcripts.formats import FORMATS, FormatName, public
from bot.transcripts.importing import read_transcript
from personas.scene.options import Option, Options, Upload
from personas.scene.posts import File

_WHOLE = "`/scene fork` keeps that, and so does the operator's `greenroom export`."


class ExportOptions(Options):
    format: Annotated[FormatName, Option("JSON can be imported again; HTML is a page to read")] = "markdown"


class ImportOptions(Options):
    file: Annotated[Upload, Option("Our JSON, a SillyTavern chat, or a JSON list of names and texts")]


async def _export(call: Call, options: ExportOptions) -> Reply:
    live, kind = call.live, FORMATS[options.format]
    log = await asyncio.to_thread(public, await live.log())
    text, told = await asyncio.to_thread(kind.write, log), "Here is the transcript."
    if options.format == "json" and getattr(log[0], "setup", None) != live.scene.opened.setup:
        told += f" It leaves out what the table has yet to find out. {_WHOLE}"
    return Reply(told, file=File(f"greenroom-{live.id}.{kind.extension}", text.encode()))


async def _import(call: Call, options: ImportOptions) -> Reply:
    log = await asyncio.to_thread(
        read_transcript, options.file, call.person, call.services.writers.catalog.names
    )
    return await open_scene(call, new_scene_id(), call.beside, log, Origins())


COMMANDS: list[Command[Any]] = [
    Command("scene export", "Get the transcript as a file", ExportOptions, Access.READER, _export),
    Command("scene import", "Continue a transcript in a new thread", ImportOptions, Access.OPEN, _import),
]
