import pytest

from bot.library.files import read_file
from tests.support.cards import CONTAINERS, DATA, WORLD_INFO, as_json, as_png
from tests.support.standins.serving import eventually

FORM = {"name": "Moss", "description": "You are a slow troll.", "examples": "Hrm.", "model": "mock:small"}
SCENARIO = """
mode = "council"
premise = "Who gets the orchard?"
document = "will"
rounds = 1
[[cast]]
name = "Farmer"
brief = "The trees are dying."
[[cast]]
name = "Niece"
description = "You are the late owner's niece."
"""


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


async def test_a_card_and_a_lorebook_are_imported_and_played(table, saved):
    table.model.will({"emoji": "⛵"})
    added = await table.command("Ada", f"/persona import {saved('ZOE.PNG', CONTAINERS['zTXt'])}")
    lore = await table.command("Ada", f"/persona import {saved('w.json', as_json(WORLD_INFO))} name:Zoë")
    thread = await table.play("/chat cast:Zoë")

    assert "Zoë" in added
    assert "no effect here: sticky" in lore
    assert [(line.speaker, line.text) for line in thread.story] == [
        ("Zoë", "Zoë coils a rope. Crossing, are we?")
    ]
    assert "⛵ Zoë" in thread.messages[0].text

    await thread.say("Ada", "Is the ferry wooden?")
    prompt = table.model.last.text
    assert (
        prompt.index("Deep enough")
        < prompt.index("Speak in riddles")
        < prompt.index("You are in a free chat")
    )
    assert not any(text in prompt for text in ("eats lanterns", "true memory", "Switched off", "my sister"))

    await thread.say("Ada", "What is the toll to the wood?")
    assert "The wood eats lanterns.\nThe toll is one true memory." in table.model.last.text


async def test_a_card_is_shown_and_exported_with_its_portrait(table, saved):
    thread = await table.play("/debate Tea? rounds:1")
    await thread.command("Ada", f"/persona import {saved('z.png', CONTAINERS['tEXt'])} emoji:🦊")
    await table.restart()

    assert "Made for my sister" in await thread.command("Bo", "/persona show zoë")
    assert thread._last_file().startswith(b"\x89PNG")

    await thread.command("Bo", "/persona export zoë")
    extensions = {**DATA["extensions"], "greenroom": {"emoji": "🦊"}}
    assert read_file("z.png", thread._last_file()).data == {**DATA, "extensions": extensions}


async def test_only_the_creator_and_moderators_change_a_persona_and_a_scene_keeps_its_cast(table):
    face = "https://example.org/clyde.png"
    await table.command("Ada", f'/persona create Clyde description:"You are a mule." picture:{face}')
    thread = await table.play('/debate Oats? cast:"Clyde, Clyde" rounds:1')

    assert [name.replace("\u200a", "") for name in thread.speakers] == ["Clyde", "Clyde (2)"]
    assert thread.story[0].face == face
    assert "Only whoever added" in await table.command("Bo", "/persona create clyde emoji:🐴")
    assert "Only whoever added" in await table.command("Bo", "/persona delete Clyde")
    assert "only a moderator" in await table.command("Bo", "/persona create Poet emoji:🐴")
    assert "Changed" in await table.command("Mod", '/persona create clyde description:"You are a horse."')
    assert "horse" in await table.command("Bo", "/persona show Clyde")
    assert "Deleted" in await table.command("Ada", "/persona delete Clyde")
    assert "Clyde" not in await table.command("Ada", "/persona list")

    await thread.press("Host", "Continue")
    assert "You are a mule." in table.model.last.text


async def test_an_import_never_replaces_a_namesake_and_a_bad_file_changes_nothing(terminal, saved):
    other = saved("other.json", as_json({"name": "Zoë", "description": "Another."}))
    for path in (saved("zoe.json", CONTAINERS["json"]), other, other):
        await terminal.command("Ada", f"/persona import {path}")
    refusal = await terminal.command("Ada", f"/persona import {saved('cat.png', as_png())}")

    assert "cat.png: it is a picture with no character card" in refusal
    assert terminal.rows("SELECT name FROM shelves ORDER BY name") == [("Zoë",), ("Zoë (2)",)]


async def test_a_name_with_a_comma_is_deleted_as_it_was_typed(terminal):
    await terminal.command("Ada", '/persona create "Smith, John" description:Quiet')

    assert "Deleted Smith John." in await terminal.command("Ada", '/persona delete "Smith, John"')


async def test_a_persona_is_invented_from_one_line(terminal):
    terminal.model.will({"name": "Agnes", "description": "She hates gulls and visitors.", "emoji": "🏮"})

    assert "🏮 Agnes" in await terminal.command("Ada", "/persona create a grumpy lighthouse keeper")
    assert "hates gulls" in await terminal.command("Ada", "/persona show Agnes")


async def test_a_card_too_big_for_the_window_loses_its_examples_first(terminal, saved):
    card = {"name": "Big", "description": "Tall. " * 100 + "Kind.", "mes_example": "Hum. " * 50_000}
    await terminal.command("Ada", f"/persona import {saved('big.json', as_json(card))}")
    await terminal.play('/debate Tea? cast:"Poet, Big" rounds:1')

    assert card["description"] in terminal.model.last.text
    assert 0 < terminal.model.last.text.count("Hum.") < 12_000


async def test_personas_belong_to_their_community(discord):
    await discord.command("Ada", '/persona create Moss description:"You are a troll."')
    discord.rows("UPDATE shelves SET community = 'discord:1'")

    assert "no persona called" in await discord.command("Ada", "/persona show Moss")


async def test_the_form_on_discord(discord):
    ada = discord.member("Ada")
    opened = await ada.slash(discord.channel, "persona create")
    await eventually(lambda: opened.modal)
    sent = await ada.submit_modal(opened, {**FORM, "model": [FORM["model"]]})

    assert "Moss" in await eventually(lambda: discord.told(sent))
    assert "Says: Hrm.\nModel: mock:small" in await discord.command("Ada", "/persona show Moss")


async def test_the_form_on_slack(slack):
    await slack.command("Ada", "/persona create")

    assert "Moss" in await slack.told("Ada", lambda me: slack.slack.submit(me, **FORM))
    assert "Says: Hrm.\nModel: mock:small" in await slack.command("Ada", "/persona show Moss")


async def test_a_worlds_gallery_is_kept(table):
    gallery = {"names": ["Ila", "Oren", "Pim"], "descriptions": ["A keeper of the whale."] * 3}
    table.model.responder = lambda request: gallery if "List three to five" in request.text else None
    thread = await table.play("/worldbuild A city on a whale rounds:1")
    await thread.press("Ada", "Keep the characters")

    assert "Ila, Oren, Pim\n" in await table.command("Bo", "/persona list")


async def test_a_scenario_file_is_played_with_private_briefs_and_again_by_name(table, saved):
    first = await table.play(f"/scenario file:{saved('Orchard.toml', SCENARIO.encode())}")
    second = await table.play("/scenario orchard")

    assert first.speakers == second.speakers == ["Farmer", "Niece"]
    assert {each.speaker for each in table.model.requests if "trees are dying" in each.text} == {"Farmer"}
    assert "Orchard" in await table.command("Bo", "/scenario")
    assert "Deleted" in await table.command("Host", "/scenario Orchard delete:yes")


@pytest.mark.parametrize(
    ("name", "speaker", "brief"),
    [
        ("Decision review", "Support lead", "loses attachments"),
        ("River treaty", "The Vale", "canals leak"),
        ("Classroom debate", "Opposer", "self-control"),
        ("One-shot dungeon", "Wren", "forty gold"),
    ],
)
async def test_each_stock_scenario_gives_a_seat_its_brief(terminal, name, speaker, brief):
    thread = await terminal.play(f"/scenario {name}")
    if name == "One-shot dungeon":
        await thread.command("Host", "/whisper Wren Do you know this place?")

    assert {each.speaker for each in terminal.model.requests if brief in each.text} == {speaker}
