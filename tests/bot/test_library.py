import zipfile
from contextlib import suppress
from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.library.card import Card
from bot.library.files import LooseLore, load_stock, read_file
from personas.refusal import Refusal
from tests.support.cards import CARD, CONTAINERS, DATA, WORLD_INFO, as_json, as_png, as_zip

ZOE = 'name = "Zoë"\nemoji = "🦊"\ndescription = """\nA fox.\nShe talks."""\n'
SCENARIO = 'mode = "debate"\npremise = "Tea?"\nrounds = 2\n[[cast]]\nname = "Poet"\n[[cast]]\nname = "Kid"\n'


def only_default_model(name):
    if name:
        raise Refusal(f"The model {name} is not allowed.")


def persona_in(content, name="card"):
    card = read_file(name, content)
    return card.read(card.name(name)).persona


def lore_for(text, *entries, **book):
    lore = persona_in(as_json({**DATA, "character_book": {"entries": list(entries), **book}})).lore
    return lore.chooser([text])(1000)


def test_the_stock_has_a_dozen_distinct_personas_and_some_scenarios():
    stock, skipped = load_stock(None, only_default_model)

    assert skipped == []
    assert len({persona.emoji for persona in stock.personas.values()}) == len(stock.personas) >= 12
    assert len(stock.scenarios) == 4


def test_a_file_saved_by_windows_gives_the_same_persona(tmp_path):
    (tmp_path / "ZOE.TOML").write_bytes(ZOE.replace("\n", "\r\n").encode("utf-8-sig"))

    zoe = load_stock(tmp_path, only_default_model)[0].personas["zoë"]

    assert (zoe.name, zoe.emoji, zoe.description) == ("Zoë", "🦊", "A fox.\nShe talks.")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"name = Zoe", "it is not valid TOML: Invalid value (at line 1, column 8)"),
        (b'name = "Zoe"', '"description" is missing'),
        (b'name = "Zoe"\ndescripton = "A fox."', '"descripton" is not one of the keys'),
        (f"{ZOE}temperature = 9".encode(), '"temperature" should be less than or equal to 2'),
        (ZOE.replace("🦊", "fox").encode(), '"emoji" should be one emoji'),
        (f'{ZOE}picture = "file:///a.png"'.encode(), '"picture" should be an address'),
        (f'{ZOE}model = "x:y"'.encode(), "The model x:y is not allowed"),
        (bytes(range(256)), "it is not a text file"),
        (b"#" * 1_000_001, "it is larger than 1 MB"),
        (as_png(), "it is a picture with no character card in it"),
        (b"\xff\xd8\xff\xe0JFIF", "it is a picture with no character card in it"),
        (as_png(chara=CARD)[:60], "its picture is damaged"),
        (as_png(size=(6000, 6000), chara=CARD), "its picture has more than 25 million pixels"),
        (as_zip({"inner/card.json": b"{}"}), "it is an archive with no card.json"),
        (as_zip({"card.json": b" " * 20_000_001}), "its contents are larger than 20 MB"),
        (b'{"a":' * 60 + b"1" + b"}" * 60, "its JSON is nested more than 50 deep"),
        (b'{"version": 2}', "it is no character card"),
        (as_json(WORLD_INFO), "it is a lorebook"),
        (SCENARIO.replace("debate", "duel").encode(), '"mode" must be debate, chat'),
        (SCENARIO.replace("rounds", "ronuds").encode(), '"ronuds" is not one of the keys'),
        (SCENARIO.replace("2", "0").encode(), "`rounds` must be a whole number"),
        (f"{SCENARIO}rounds = 3".encode(), 'in member 2 of the cast, "rounds" is not one of the keys'),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_and_skipped(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_bytes(content)
    (tmp_path / "good.PNG").write_bytes(CONTAINERS["tEXt"])

    stock, [sentence] = load_stock(tmp_path, only_default_model)

    assert "zoë" in stock.personas
    assert f"bad.toml: {cause}" in sentence


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_container_gives_the_same_persona_and_exports_whole(container):
    card = read_file("card", CONTAINERS[container])
    persona = persona_in(CONTAINERS[container])
    again = read_file("card", card.exported()[1])

    assert persona == persona_in(CONTAINERS["json"])
    assert persona.description == "Zoë keeps the ferry, and distrusts the guest.\n\nPersonality: dry"
    assert persona.examples == "the guest: How deep is it?\nZoë: Deep enough."
    assert (persona.instructions, persona.talkativeness) == ("Speak in riddles.", 0.8)
    assert again.document == card.document
    assert again.data.items() >= DATA.items()
    assert again.portrait() == card.portrait()
    assert (card.portrait() is None) == (card.container is None)


def test_an_archive_keeps_its_other_files():
    _, content = read_file("card", CONTAINERS["charx"]).edited({"emoji": "🦊"}).exported()

    assert zipfile.ZipFile(BytesIO(content)).read("song.mp3") == b"la"
    assert persona_in(content).emoji == "🦊"


def test_a_card_that_breaks_the_spec_is_read_as_it_was_meant():
    data = {
        "name": "",
        "description": ["A fox.", "<START>", "{{CHAR}}: Yip.", "[Genre: fable]"],
        "personality": None,
        "first_mes": 7,
        "extensions": None,
        "alternate_greetings": "Hello again.",
        "character_book": {
            "scan_depth": "1",
            "entries": [None, {"keys": "den, burrow", "content": "Dry.", "enabled": "true", "priority": "3"}],
        },
    }
    card = read_file("Reynard, the Red.json", as_json({"spec": "chara_card_v2", "data": data}))
    fox, ignored = card.read(card.name("Reynard, the Red"))

    assert (fox.name, fox.greeting, fox.examples) == ("Reynard the Red", "7", "Reynard the Red: Yip.")
    assert fox.description == "A fox.\n\n[Genre: fable]"
    assert fox.lore.chooser(["a burrow"])(100) == ["Dry."]
    assert fox.lore.chooser(["a burrow", "no more"])(100) == []
    assert ignored == ["alternate_greetings"]


@pytest.mark.parametrize(
    ("entry", "hit", "miss"),
    [
        ({"keys": ["wood"]}, "Into the WOOD.", "A wooden spoon"),
        ({"keys": ["森"]}, "暗い森へ行く", "海へ行く"),
        ({"keys": ["Will"], "case_sensitive": True}, "Ask Will.", "I will."),
        ({"keys": ["king"], "secondary_keys": ["old", "dead"]}, "The old king", "The king"),
        ({"key": ["king"], "keysecondary": ["old"], "selectiveLogic": 2}, "The king", "The old king"),
        (
            {"key": ["king"], "keysecondary": ["old", "dead"], "selectiveLogic": 3},
            "old dead king",
            "old king",
        ),
        ({"keys": ["/drago?ns?/i"]}, "Dragons!", "Drakes!"),
        ({"keys": ["elf|elves"], "use_regex": True}, "Two elves", "A dwarf"),
        ({"keys": ["elf"], "use_regex": True}, "An elf", "A shelf"),
        ({"keys": ["/^(a+)+$/", "/(/", "/(?<=a)b/"]}, "aaa", "a" * 3000 + "b"),
    ],
)
def test_an_entry_applies_only_when_its_keys_come_up(entry, hit, miss):
    assert lore_for(hit, {**entry, "content": "Fact."}) == ["Fact."]
    assert lore_for(miss, {**entry, "content": "Fact."}) == []


def test_lore_keeps_its_order_and_drops_the_lowest_priority_to_fit_its_budget():
    entries = [
        {"keys": ["sea"], "content": "Third " * 5, "insertion_order": 3},
        {"keys": ["sea"], "content": "Second " * 5, "insertion_order": 2},
        {"keys": [], "content": "@@depth 2\nFirst", "insertion_order": 1, "constant": True},
    ]

    assert [text.split()[0] for text in lore_for("sea", *entries)] == ["First", "Second", "Third"]
    assert [text.split()[0] for text in lore_for("sea", *entries, token_budget=15)] == ["First", "Third"]


def read_fully(content):
    with suppress(Refusal):
        found = read_file("file", content)
        if isinstance(found, LooseLore):
            found = Card.of(CARD).with_lore(found.book)
        if isinstance(found, Card):
            persona = found.read(found.name("file")).persona
            assert persona.model_validate_json(persona.model_dump_json()) == persona
            found.portrait(), found.exported()


@settings(max_examples=400)
@given(
    st.sampled_from([*CONTAINERS.values(), as_json(WORLD_INFO), ZOE.encode(), SCENARIO.encode()]),
    st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 4), st.binary(max_size=4)), max_size=3),
)
def test_a_damaged_file_gives_a_persona_or_a_refusal(content, damages):
    for at, length, replacement in damages:
        at %= len(content)
        content = content[:at] + replacement + content[at + length :]
    read_fully(content)


ENTRY_KEYS = ["key", "keys", "secondary_keys", "content", "order", "priority", "extensions", "use_regex"]
ODD_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "1e99", "/(/", "{{roll:0}}", "é"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["entries", "greenroom", "emoji", "scan_depth", *ENTRY_KEYS]), inner, max_size=3
        )
    ),
    max_leaves=6,
)


@settings(max_examples=150)
@given(st.sampled_from(list(DATA)), st.sampled_from(ENTRY_KEYS), ODD_VALUES)
def test_a_value_of_any_type_gives_a_persona_or_a_refusal(field, entry_field, value):
    read_fully(as_json({**DATA, field: value}))
    read_fully(as_json({"entries": [{"keys": ["a"], "content": "b", entry_field: value}]}))


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ([{"content": "a"}] * 5001, "more than 5,000 entries"),
        ([{"content": "a" * 4_000_001}], "more than 4,000,000 characters"),
        ([{"content": "a", "keys": "a," * 20_001}], "more than 20,000 keys"),
        ([{"content": "a", "keys": ["/a/"] * 201}], "200 patterns"),
    ],
    ids=["entries", "characters", "keys", "patterns"],
)
def test_a_lorebook_past_a_limit_is_refused(entries, cause):
    with pytest.raises(Refusal, match=cause):
        lore_for("a", *entries)
