"""The table of commands. Slash commands, text commands, buttons and help all come from it."""

from typing import Any

from bot.commands import (
    characters,
    erasing,
    in_scene,
    observing,
    remembering,
    scenarios,
    spending,
    starting,
    transcripts,
)
from bot.commands.command import Command
from bot.commands.helping import help_command

COMMANDS: dict[str, Command[Any]] = {}
COMMANDS.update(
    {
        command.name: command
        for command in (
            *starting.COMMANDS,
            *scenarios.COMMANDS,
            *observing.COMMANDS,
            *in_scene.COMMANDS,
            *remembering.COMMANDS,
            *transcripts.COMMANDS,
            *characters.COMMANDS,
            *spending.COMMANDS,
            *erasing.COMMANDS,
        )
    }
)
COMMANDS["help"] = help_command(COMMANDS)
