import ast
from pathlib import Path

import bot.platforms.discord

UNDOCUMENTED = {"http", "ws", "gateway", "dispatch", "_state", "_connection"}


def names_used(node):
    match node:
        case ast.Attribute(attr=name) | ast.FunctionDef(name=name):
            return [name]
        case ast.ImportFrom(module=module) if module.startswith("discord."):
            return module.split(".")
    return []


def test_only_one_module_uses_discord_pys_undocumented_parts():
    users = {
        path.name
        for path in Path(bot.platforms.discord.__file__).parent.glob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if UNDOCUMENTED.intersection(names_used(node))
    }

    assert users == {"internals.py"}
