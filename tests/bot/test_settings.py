import re
from pathlib import Path

import pytest

from bot.settings import Settings
from personas.refusal import Refusal
from tests.support.systems import needs_user_lookup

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


def test_a_blank_line_of_the_example_does_not_undo_a_setting_above_it():
    Path(".env").write_text(f"GREENROOM_DAILY_BUDGET=2 # dollars\n{EXAMPLE.read_text()}")

    assert Settings.load().daily_budget == 2


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ('GREENROOM_CHANNELS="111", "222"', "Line 3 of .env should be NAME=value"),
        ("GREENROOM_DAILY_BUDGET: 2", "Line 3 of .env should be NAME=value"),
        ('GREENROOM_RULES="No gore\nGREENROOM_DAILY_BUDGET=2\nA_KEY="s3cret"', "Line 3 of .env should be"),
        ("GREENROOM_RULES=Rule #1: no gore.", "Line 3 of .env has a #"),
        ("GREENROOM_CHANNELS=#general", "GREENROOM_CHANNELS should list ids"),
        ("GREENROOM_ROLES=Game Masters", "GREENROOM_ROLES should list ids"),
        pytest.param(
            "GREENROOM_TRACE=~no-such-user/trace",
            "GREENROOM_TRACE should start with ~/",
            marks=needs_user_lookup,
        ),
        ('DISCORD_TOKEN="s3cret\ns3cret"', "DISCORD_TOKEN has a space or another character"),
    ],
)
def test_a_mistake_that_would_lose_a_setting_is_refused(typed, complaint):
    Path(".env").write_text(f"# Mine\n\n{typed}\n")

    with pytest.raises(Refusal, match=complaint) as refusal:
        Settings.load()
    assert "s3cret" not in str(refusal.value)


def test_ids_are_read_as_they_are_pasted():
    assert Settings.of({"GREENROOM_CHANNELS": "<#123>, c0a1 CGXYZABCD"}).channels == {
        "123",
        "C0A1",
        "CGXYZABCD",
    }
