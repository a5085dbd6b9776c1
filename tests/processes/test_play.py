import json
from pathlib import Path

import pytest

from personas.llm.prompt import tagged
from tests.support.standins.model import Fails

DEBATE = "/debate Should cities ban cars? rounds:1"


async def test_a_piped_scene_prints_json_is_listed_and_resumes(greenroom, model):
    typed = "\ufeff/as Zoë\r\nWhat about ambulances?\r\n\r\n/nonsense\r\n/summary"
    played = await greenroom.run("play", DEBATE, "--json", typed=typed, LC_ALL="C")

    posts = [json.loads(line) for line in played.out.splitlines()]
    assert (played.code, played.err) == (0, "")
    assert all(list(post) == ["scene", "kind", "speaker", "text"] for post in posts)
    assert [(post["kind"], post["speaker"]) for post in posts if post["kind"] != "notice"] == [
        ("speech", "Contrarian"),
        ("speech", "Peacemaker"),
        ("human", "Zoë"),
        ("speech", "Contrarian"),
        ("speech", "Peacemaker"),
        ("report", "Summary"),
    ]

    listed = json.loads((await greenroom.run("scenes", "--json")).out)
    assert {listed["id"]} == {post["scene"] for post in posts}
    assert (listed["mode"], listed["state"]) == ("debate", "resting")

    resumed = await greenroom.run("play", "--scene", listed["id"], typed="/scene step\n")
    assert resumed.out.startswith("Contrarian: ")
    assert tagged("Zoë", "What about ambulances?") in model.last.text


@pytest.mark.slow
async def test_a_wrong_key_loses_nothing(greenroom, model):
    model.will(Fails(401))
    played = await greenroom.run("play", DEBATE, "--json")
    last = json.loads(played.out.splitlines()[-1])
    assert "check MOCK_API_KEY" in last["text"]
    assert "Traceback" not in played.err

    resumed = await greenroom.run("play", "--scene", last["scene"], typed="/scene resume")
    assert "Peacemaker: " in resumed.out


@pytest.mark.parametrize(
    ("arguments", "variables", "sentence"),
    [
        (["play", DEBATE], {"GREENROOM_MODELS": "openai:gpt-6-luna"}, "needs a key: set OPENAI_API_KEY"),
        (["play", "/debate Cars rounds:many"], {}, "rounds must be a whole number"),
        (["play", "--scene", "nope"], {}, 'No scene "nope"'),
        (["play"], {"GREENROOM_PERSONAS": "nowhere"}, "GREENROOM_PERSONAS folder"),
        (["scenes"], {"GREENROOM_DATABASE_URL": "log.db"}, "sqlite:///PATH"),
        (["run"], {}, "set DISCORD_TOKEN"),
    ],
)
@pytest.mark.slow
async def test_a_mistake_gives_one_sentence(greenroom, arguments, variables, sentence):
    finished = await greenroom.run(*arguments, **variables)

    assert (finished.code, finished.out) == (2, "")
    assert sentence in finished.err
    assert finished.err.count("\n") == 1


@pytest.mark.slow
async def test_a_councils_files_have_paths_and_the_operator_can_export_and_delete_it(greenroom):
    played = await greenroom.run("play", "/council A bridge? rounds:1", "--json")

    files = [post for post in map(json.loads, played.out.splitlines()) if post["kind"] == "file"]
    assert [Path(file["path"]).read_text(encoding="utf-8")[:11] for file in files] == ["# A bridge?"] * 3
    exported = await greenroom.run("export", files[0]["scene"], "--format", "json")
    assert json.loads(exported.out)["events"][-1]["kind"] == "ended"

    assert (await greenroom.run("delete", files[0]["scene"])).out.startswith("The scene is erased.")
    assert "There is no scene" in (await greenroom.run("export", files[0]["scene"])).err
