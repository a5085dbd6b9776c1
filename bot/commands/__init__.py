"""The table of commands. Slash commands, text commands, buttons and help all come from it."""

from typing import Any

from bot.commands import (
    controls,
    export,
    fork,
    halt,
    join,
    memory,
    mode_commands,
    note,
    persona,
    privacy,
    retry,
    roll,
    scenario,
    settings,
    start,
    summary,
    undo,
    usage,
    whisper,
)
from bot.commands.command import Command
from bot.commands.help import help_command

# In the order of /help.
_MODULES = (
    *(start, scenario, summary, join, roll, mode_commands, controls, whisper, note, settings),
    *(retry, undo, fork, export, persona, memory, usage, halt, privacy),
)
COMMANDS: dict[str, Command[Any]] = {each.name: each for module in _MODULES for each in module.COMMANDS}
COMMANDS["help"] = help_command(COMMANDS)
