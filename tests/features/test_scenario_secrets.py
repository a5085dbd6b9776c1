"""A scenario's secrets belong to its author, whoever plays it."""

import pytest

SCENARIO = """
mode = "council"
premise = "Who gets the orchard?"
paused = true
[[cast]]
name = "Farmer"
brief = "The trees are dying."
[[cast]]
name = "Poet"
"""


@pytest.fixture
def file(tmp_path):
    (folder := tmp_path / "scenarios").mkdir()
    (path := folder / "Orchard.toml").write_text(SCENARIO)
    return path


async def test_another_member_can_play_it_but_not_read_them(table, file):
    await table.play(f"/scenario file:{file}", by="Ada")
    assert "belongs to the scenario's author" in await table.command("Eve", "/scenario Orchard seat:Farmer")
    thread = await table.play("/scenario Orchard", by="Eve")

    await thread.command("Eve", "/join Farmer")
    assert "Only the scenario's author or a moderator" in await thread.press("Eve", "Approve")

    assert "dying" not in await thread.command("Eve", "/secrets")
    assert "dying" not in await thread.export("Eve", "json")
    assert "dying" in await thread.command("Ada", "/secrets")
    await thread.command("Eve", "/scene step")
    assert "dying" in table.model.last.text


async def test_its_author_can_let_somebody_into_a_seat(chat, file):
    await chat.play(f"/scenario file:{file}", by="Ada")
    thread = await chat.play("/scenario Orchard seat:Poet", by="Eve")

    await thread.command("Bob", "/join Farmer")
    assert thread.last.pinged == ("Ada",)
    await thread.press("Ada", "Approve")

    assert "dying" in await thread.command("Bob", "/secrets")


async def test_a_moderators_new_version_is_not_the_first_authors_to_read(terminal, file):
    await terminal.play(f"/scenario file:{file}", by="Ada")
    file.write_text(SCENARIO.replace("dying", "stolen"))
    await terminal.play(f"/scenario file:{file}", by="Mod")

    thread = await terminal.play("/scenario Orchard", by="Ada")

    assert "stolen" not in await thread.command("Ada", "/secrets")


async def test_only_a_moderator_opens_a_seat_of_the_operators_scenario(terminal, file):
    await terminal.restart(GREENROOM_PERSONAS=str(file.parent))
    thread = await terminal.play("/scenario Orchard", by="Eve")

    await thread.command("Eve", "/join Farmer")
    assert "dying" not in await thread.command("Eve", "/secrets")
    assert "Only a moderator" in await thread.press("Eve", "Approve")
    await thread.press("Mod", "Approve")

    assert "dying" in await thread.command("Eve", "/secrets")


async def test_a_scenarios_secrets_key_is_its_authors(terminal, tmp_path):
    (file := tmp_path / "Orchard.toml").write_text(
        'mode = "council"\npremise = "Who?"\npaused = true\n'
        'cast = "Farmer, Poet"\nsecrets = "Farmer: The trees are dying."'
    )
    await terminal.play(f"/scenario file:{file}", by="Ada")
    thread = await terminal.play("/scenario Orchard", by="Eve")
    assert "dying" not in await thread.command("Eve", "/secrets")
