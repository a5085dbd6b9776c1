"""Answering slash commands, autocomplete and buttons."""

from functools import partial
from typing import Any

import aiohttp
import discord

from bot.chat.platform import Invocation, Place, Reply
from bot.chat.splitting import split
from bot.commands import COMMANDS
from bot.inbox.core import Core
from bot.platforms.buttons import button_id, read_button
from bot.platforms.discord import rendering, slash
from bot.platforms.discord.reading import person_of, place_of
from personas.log.events import Button

_LONGEST_CHOICE = 100


async def answer(core: Core, interaction: discord.Interaction, session: aiohttp.ClientSession) -> None:
    if interaction.guild_id is None or interaction.channel is None:
        await interaction.response.send_message("Scenes are played in servers, not in direct messages.")
        return
    place = place_of(interaction.guild_id, interaction.channel)
    data: Any = interaction.data
    person, moderator = person_of(interaction.user), interaction.permissions.manage_threads
    invocation = partial(
        Invocation,
        place,
        person,
        moderator=moderator,
        in_fields=True,
        reads_history=interaction.permissions.read_message_history,
    )
    match interaction.type:
        case discord.InteractionType.autocomplete:
            await _complete(core, interaction, place, data)
        case discord.InteractionType.application_command:
            name, options = slash.invoked(data)
            if not options and name in COMMANDS and (asks := COMMANDS[name].form):
                await _ask(core, interaction, button_id("", Button(label=name, command=name, asks=asks)))
                return
            await interaction.response.defer(ephemeral=True, thinking=True)
            given = {option["name"]: slash.value_of(option, data, session) for option in options}
            if reply := await core.command(invocation(name, given)):
                await _tell(interaction, reply)
            else:
                await interaction.delete_original_response()
        case _ if press := read_button(data.get("custom_id", "")):
            submitted = interaction.type is discord.InteractionType.modal_submit
            if press.asks and not submitted:
                await _ask(core, interaction, data["custom_id"])
                return
            # A form opened by a slash command has no message to update, so it needs a "thinking" reply.
            await interaction.response.defer(ephemeral=True, thinking=press.scene is None)
            typed = {**press.given, **(rendering.filled(data) if submitted else {})}
            if reply := await core.command(invocation(press.command, typed, scene=press.scene)):
                await _tell(interaction, reply)


async def _ask(core: Core, interaction: discord.Interaction, identifier: str) -> None:
    press = read_button(identifier)
    assert press
    await interaction.response.send_modal(
        rendering.form(identifier, press.command, map(core.autocomplete.as_field, press.asks))
    )


async def _tell(interaction: discord.Interaction, reply: Reply) -> None:
    if reply.file and len(reply.file.content) > interaction.filesize_limit:
        reply = Reply(
            "That file is too large for Discord. The operator can get a scene with `greenroom export`."
        )
    link = f" <#{reply.see.thread}>" if reply.see else ""
    *parts, last = split(rendering.disarm(reply.text) + link, 2000)
    for part in parts:
        await interaction.followup.send(part, ephemeral=True)
    await interaction.followup.send(
        last, files=[rendering.file(reply.file)] if reply.file else [], ephemeral=True
    )


async def _complete(core: Core, interaction: discord.Interaction, place: Place, data: Any) -> None:
    name, options = slash.invoked(data)
    focused = next(option for option in options if option.get("focused"))
    option = next(option for option in COMMANDS[name].options.declared() if option.name == focused["name"])
    values = [
        v
        for v in await core.autocomplete.suggest(place, option, focused["value"])
        if len(v) <= _LONGEST_CHOICE
    ]
    choices = [
        discord.app_commands.Choice(name=value, value=value) for value in values[: rendering.MOST_CHOICES]
    ]
    await interaction.response.autocomplete(choices)
