import asyncio
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from bot.cli import app

POSTGRES = "postgresql://greenroom@127.0.0.1/unused"


class Proactor(asyncio.SelectorEventLoop):
    """Stands for Windows' default loop, which psycopg refuses."""


@pytest.mark.parametrize(
    ("command", "database", "loop"),
    [
        ("run", POSTGRES, asyncio.SelectorEventLoop),
        ("worker", POSTGRES, asyncio.SelectorEventLoop),
        ("run", "sqlite:///unused.db", Proactor),
        ("play", POSTGRES, Proactor),
    ],
)
def test_windows_gets_the_selector_loop_only_to_serve_from_postgresql(
    monkeypatch, tmp_path, command, database, loop
):
    used = []

    async def note_the_loop(*_, **__):
        used.append(type(asyncio.get_running_loop()))

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("bot.app.event_loop.sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr("asyncio.new_event_loop", Proactor)
    monkeypatch.setattr("bot.cli.log_to_stderr", lambda *_, **__: None)
    monkeypatch.setattr("bot.cli._play", note_the_loop)
    monkeypatch.setattr("bot.app.serve.serve", note_the_loop)

    CliRunner().invoke(app, [command], env={"GREENROOM_DATABASE_URL": database}, catch_exceptions=False)

    assert used == [loop]
