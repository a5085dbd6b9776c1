import logging
from contextlib import asynccontextmanager
from functools import partial

import pytest
from hypothesis import settings

from bot.app.event_loop import new_event_loop
from bot.app.garbage_collector import calm_garbage_collector
from tests.processes.program import Greenroom
from tests.support.standins.model import ScriptedModel
from tests.support.standins.postgres import INITDB, running_postgres
from tests.support.tables.discord import DiscordTable
from tests.support.tables.slack import SlackTable
from tests.support.tables.terminal import TerminalTable

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

CHAT_TABLES = [DiscordTable, SlackTable]
TABLES = [TerminalTable, *CHAT_TABLES]


def pytest_asyncio_loop_factories(config, item):
    return {"ours": partial(new_event_loop, for_postgres="cluster" in item.fixturenames)}


def pytest_collection_finish():
    calm_garbage_collector()


@pytest.fixture(autouse=True)
def no_real_waits(monkeypatch):
    monkeypatch.setattr("bot.backoff.FIRST_SECONDS", 0.005)
    monkeypatch.setattr("bot.chat.platform.Platform.seconds_between_edits", 0.05)
    monkeypatch.setattr("bot.platforms.discord.gateway.GUILD_WAIT_SECONDS", 0.03)


@pytest.fixture(autouse=True)
def no_hidden_errors(caplog):
    """The bot survives its own bugs, so a test must look in the log for them."""
    yield
    errors = [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
    assert [record.getMessage() for record in errors] == []


@pytest.fixture
async def model():
    async with ScriptedModel().serving() as model:
        yield model


@pytest.fixture
async def greenroom(tmp_path, model):
    program = Greenroom(tmp_path, model.variables)
    yield program
    await program.kill()


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("procrastinate", reason="The `postgres` extra isn't installed")
    if INITDB is None:
        pytest.skip("PostgreSQL's server isn't installed")
    with running_postgres() as server:
        yield server


@asynccontextmanager
async def set_table(kind, model, folder):
    async with kind(model, folder).standing_in() as table:
        try:
            await table.boot()
            yield table
        finally:
            await table.shut_down()


def table_fixture(*kinds, clustered=False):
    @pytest.fixture(params=kinds, ids=[kind.name for kind in kinds])
    async def fixture(request, model, tmp_path):
        kind = request.param
        if clustered:
            address = request.getfixturevalue("postgres").new_database()
            from tests.support.tables.cluster import Clustered

            kind = partial(type("Cluster", (Clustered, kind), {}), address=address)
        async with set_table(kind, model, tmp_path) as table:
            yield table

    return fixture


# A test that takes `table` runs on every platform.
table = table_fixture(*TABLES)
chat = table_fixture(*CHAT_TABLES)
cluster = table_fixture(*CHAT_TABLES, clustered=True)
terminal = table_fixture(TerminalTable)
discord = table_fixture(DiscordTable)
slack = table_fixture(SlackTable)
