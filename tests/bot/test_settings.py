import re
from pathlib import Path

import pytest

from bot.settings import Settings
from personas.refusal import Refusal

EXAMPLE = Path(__file__).parents[2] / ".env.example"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.environ", {})


def test_the_example_lists_every_setting_and_changes_none():
    listed = set(re.findall(r"^(\w+)=", EXAMPLE.read_text(), re.MULTILINE))
    defaults = Settings.load()
    Path(".env").write_bytes(EXAMPLE.read_bytes())

    assert {field.alias for field in Settings.model_fields.values()} - {"variables"} <= listed
    assert Settings.load() == defaults


def test_a_dotenv_from_windows_is_read_and_the_environment_wins(monkeypatch):
    Path(".env").write_bytes('DISCORD_TOKEN = "a$b${c}"\r\nGREENROOM_PACE=2\r\n'.encode("utf-8-sig"))
    monkeypatch.setattr("os.environ", {"GREENROOM_PACE": "5"})

    settings = Settings.load()

    assert (settings.discord_token, settings.pace) == ("a$b${c}", 5)


def test_a_bad_value_is_named():
    with pytest.raises(Refusal, match=r'^GREENROOM_PACE should be a valid number, not "fast"\.$'):
        Settings.of({"GREENROOM_PACE": "fast"})
