import pytest

from bot.library import load_library
from personas.refusal import Refusal

ZOE = 'name = "Zoë"\nemoji = "🦊"\ndescription = """\nA fox.\nShe talks."""\n'


def only_default_model(name):
    if name:
        raise Refusal(f"The model {name} is not allowed.")


def test_the_library_has_a_dozen_distinct_personas():
    library, skipped = load_library(None, only_default_model)

    assert skipped == []
    assert len({persona.emoji for persona in library.values()}) == len(library) >= 12


def test_a_file_saved_by_windows_gives_the_same_persona(tmp_path):
    (tmp_path / "ZOE.TOML").write_bytes(ZOE.replace("\n", "\r\n").encode("utf-8-sig"))

    zoe = load_library(tmp_path, only_default_model)[0]["zoë"]

    assert (zoe.name, zoe.emoji, zoe.description) == ("Zoë", "🦊", "A fox.\nShe talks.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name = Zoe", "it is not valid TOML: Invalid value (at line 1, column 8)"),
        (b'name = "Zoe"', '"description" is missing'),
        (b'name = "Zoe"\ndescripton = "A fox."', '"descripton" is not one of the keys'),
        (f"{ZOE}temperature = 9".encode(), '"temperature" should be less than or equal to 2'),
        (ZOE.replace("🦊", "fox").encode(), '"emoji" should be one emoji'),
        (f'{ZOE}model = "x:y"'.encode(), "The model x:y is not allowed"),
        (ZOE.encode("utf-16"), "it is not saved as UTF-8"),
        (b"#" * 1_000_001, "it is larger than 1 MB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_named_and_skipped(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_bytes(content)
    (tmp_path / "good.toml").write_text('name = "Good"\ndescription = "Fine."')

    library, [sentence] = load_library(tmp_path, only_default_model)

    assert "good" in library
    assert f"bad.toml: {cause}" in sentence
