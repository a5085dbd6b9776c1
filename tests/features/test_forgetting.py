"""What `/forget` finds of a member's words in other people's scenes, and what it leaves of theirs."""

import pytest

from tests.features.test_deleting_messages import stored
from tests.features.test_erasing import ids_that_never_spell_the_marker  # noqa: F401


async def test_forget_reaches_a_language_that_a_game_inherited(terminal):
    world = await terminal.play("/worldbuild A city rounds:1 language:zqxish", by="Ada")
    await world.press("Bob", "Play D&D in this world")
    await terminal.command("Ada", "/forget")
    assert stored(terminal) == []


@pytest.mark.parametrize(
    "start",
    [
        "/dnd start party:Moss",
        "/chat cast:Moss,Farmer rounds:1",
        "/debate Tea? cast:Moss,Moss rounds:1",
        "/island 3 steps:2 castaway:Moss",
    ],
)
async def test_forget_reaches_a_library_persona_in_every_mode(terminal, tmp_path, start):
    (card := tmp_path / "moss.toml").write_text(
        'name = "Moss"\ndescription = "A zqxtroll."\ngreeting = "Hello {{user}}, zqxhrm."'
    )
    await terminal.command("Ada", f"/persona import {card}")
    await terminal.command("Bob", start)
    await terminal.command("Ada", "/forget")
    assert stored(terminal) == []


async def test_forget_reaches_personas_that_share_a_description(terminal):
    await terminal.command("Ada", "/persona create Zqxmoss description:Grumpy")
    await terminal.command("Bob", "/persona create Fern description:Grumpy")
    await terminal.play("/debate Tea? cast:Zqxmoss,Fern rounds:1", by="Cy")
    await terminal.command("Ada", "/forget")
    assert stored(terminal) == []


async def test_forget_reaches_a_persona_that_a_scenario_overrides(terminal, tmp_path):
    (card := tmp_path / "moss.toml").write_text('name = "Moss"\ndescription = "A zqxtroll."')
    await terminal.command("Ada", f"/persona import {card}")
    (file := tmp_path / "S.toml").write_text(
        'mode = "debate"\npremise = "Who?"\nrounds = 1\n[[cast]]\nname = "Moss"\nemoji="🐸"\n[[cast]]\nname = "Poet"'
    )
    await terminal.play(f"/scenario file:{file}", by="Bob")
    await terminal.command("Ada", "/forget")
    assert stored(terminal) == []


async def test_a_forgotten_heros_name_does_not_rename_foes(terminal):
    thread = await terminal.play("/dnd start role:dm", by="Ada")
    await thread.command("Eve", "/join Wolf the rogue")
    await thread.command("Ada", "/dnd fight 2 wolves budget:no")
    await thread.command("Eve", "/forget")
    text = await thread.export("Ada", "markdown")
    assert "Wolf 1" in text, text[-900:]


async def test_forget_keeps_anothers_message_that_equals_the_premise(terminal):
    thread = await terminal.play("/chat Hello rounds:1", by="Ada")
    await thread.say("Bob", "Hello")
    await thread.command("Ada", "/forget")
    assert terminal.rows("SELECT text FROM events WHERE kind = 'said'") == [("Hello",)]
