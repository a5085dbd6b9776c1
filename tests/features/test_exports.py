import json
from html.parser import HTMLParser

import pytest

from personas.llm.prompt import tagged
from personas.modes import MODES
from tests.features.languages import in_both_languages, invented
from tests.features.test_dnd import PLAN

# How to reach the middle of a scene of each mode, with a person in a seat.
MIDWAY = {
    "debate": "/debate Cars? format:formal seat:against",
    "chat": "/chat Hello. order:natural rounds:2",
    "council": "/council A bridge? seat:Organizer",
    "worldbuild": "/worldbuild Ice rounds:1",
    "dnd": "/dnd start role:watch rounds:4",
    "island": "/island steps:20",
}


def saved(folder, text, name="chat.json"):
    (path := folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def test_every_mode_is_covered():
    assert MIDWAY.keys() == MODES.keys()


@pytest.mark.parametrize("mode", MIDWAY)
async def test_export_then_import_gives_an_equal_scene(table, tmp_path, mode):
    thread = await table.play(MIDWAY[mode])
    await thread.command("Host", "/scene pause")
    file = saved(tmp_path, await thread.export("Ada", "json"))

    copy = await table.play(f"/scene import file:{file}", by="Ada")

    ids = [scene for (scene,) in table.rows("SELECT id FROM scenes ORDER BY created_at")]
    before, after = [(await table.core.scenes.open(scene)).scene for scene in ids]
    if mode == "dnd":
        for play in (before.play, after.play):
            play.state = {
                key: value for key, value in play.state.items() if key not in ("objectives", "villain")
            }
    assert after.play == before.play
    assert [(line.speaker, line.text) for line in after.story.lines] == [
        (line.speaker, line.text) for line in before.story.lines
    ]
    assert [seat.persona for seat in after.seats.values()] == [seat.persona for seat in before.seats.values()]
    assert (after.status.activity, after.rounds.left, after.host.name) == (
        before.status.activity,
        before.rounds.left,
        "Ada",
    )
    assert copy.story == []
    assert "Ada imported this scene" in copy.last.text


@in_both_languages
async def test_a_sillytavern_chat_goes_out_and_comes_back_with_or_without_its_header(
    table, tmp_path, language
):
    table.model.will(*invented(2), *language.lines[:2])
    thread = await table.play(f"/debate {language.topic} {language.cast(2)} rounds:1")
    await thread.command("Host", "/scene pause")
    await thread.say("Ada", language.lines[2])
    header, *messages = (await thread.export("Ada", "sillytavern")).splitlines()
    assert json.loads(header).keys() == {"user_name", "character_name", "create_date", "chat_metadata"}

    for lines in ([header, *messages], messages):
        file = saved(tmp_path, "\r\n".join(lines).encode("utf-8-sig"), "CHAT.JSONL")
        copy = await table.play(f"/scene import file:{file}")

        assert copy.speakers == list(language.names[:2]) * 3
        assert ("assistant", language.lines[1]) in table.model.last.messages
        assert tagged("Ada (imported)", language.lines[2]) in table.model.last.text
        assert "paused the scene" not in table.model.last.text


async def test_a_plain_list_is_continued_and_no_persona_takes_the_importers_name(table, tmp_path):
    said = [
        {"name": "Kit", "text": "Hi."},
        {"name": "Ada", "text": "I owe Kit $50."},
        {"Name": "Lu", "Text": "Hm."},
    ]

    copy = await table.play(f"/scene import file:{saved(tmp_path, json.dumps(said, indent=1))}", by="Ada")

    assert set(copy.speakers) == {"Kit", "Lu"}
    assert tagged("Ada (imported)", "I owe Kit $50.") in table.model.last.text


async def test_an_imported_file_names_no_model_and_acts_for_no_member(table, tmp_path):
    thread = await table.play("/debate Cars? rounds:1 seat:Peacemaker")
    text = (await thread.export("Host", "json")).replace('"model": null', '"model": "openai:gpt-6.3-astra"')

    copy = await table.play(f"/scene import file:{saved(tmp_path, text)}", by="Eve")

    assert {request.body["model"] for request in table.model.requests} == {"small"}
    assert copy.speakers == ["Peacemaker"]
    assert not any(message.pinged for message in copy.messages)
    assert "Only the host, Eve," in await copy.command("Host", "/scene stop")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it has no messages"),
        ('{"name": "A", "mes": "Hi"}\n{"name": "B", ', "not valid JSON at line 2"),
        ('[{"name": "A"}]', 'entry 1 needs a "name" and a "text"'),
        ("[" * 100_000, "nested too deeply"),
        ('[{"name": "A", "mes": "Hi", "is_user": true}]', "no line by a character"),
        ('{"format": "greenroom", "version": 2}', "it is of version 2"),
        (
            '{"format": "greenroom", "version": 1, "events": [{"kind": "spoke"}]}',
            "in event 1, seat: Field required",
        ),
        ('{"format": "greenroom", "version": 1, "events": [{"kind": "rested"}]}', "don't add up to a scene"),
        (bytes(range(256)), "not a text file"),
    ],
    ids=lambda value: str(value)[:25],
)
async def test_a_bad_file_is_named_and_changes_nothing(terminal, tmp_path, content, cause):
    reply = await terminal.command("Host", f"/scene import file:{saved(tmp_path, content)}")

    assert "chat.json" in reply
    assert cause in reply
    assert terminal.rows("SELECT * FROM scenes") == []


async def test_markup_in_a_name_or_a_line_stays_text(terminal):
    attack = '<script>alert(1)</script>"><img src=x onerror=y> [a](javascript:b) $rows'
    terminal.model.will(attack)
    thread = await terminal.play(f"/debate {attack} rounds:1")
    await thread.say("<script>x</script>", attack)

    class Page(HTMLParser):
        tags, text = set(), ""

        def handle_starttag(self, tag, attributes):
            self.tags.add(tag)

        def handle_data(self, data):
            Page.text += data

    Page().feed(await thread.export("Host", "html"))
    assert not Page.tags & {"script", "img", "a", "link"}
    assert Page.text.count("<script>alert(1)</script>") == 5
    assert "<script>x</script>" in Page.text
    assert "<script>" not in (await thread.export("Host", "markdown")).replace("\\<", "")


async def test_an_export_made_in_chat_leaves_out_what_was_taken_back(table):
    table.model.will("A zebra crossed.")
    thread = await table.play("/chat Hello. rounds:1")
    await thread.command("Host", "/scene restart")

    for form in ("json", "markdown", "html", "sillytavern"):
        assert "zebra" not in await thread.export("Ada", form)


async def test_an_export_made_in_chat_has_nothing_that_was_asked_in_private(chat):
    thread = await chat.play("/debate Cars? rounds:1")
    await thread.command("Host", "/scene retry mention a zebra")
    await thread.press("Shy", "Summary")

    exported = await thread.export("Ada", "json")

    assert "reworded" in exported
    assert not any(word in exported for word in ("zebra", "Shy"))


@pytest.mark.parametrize(
    "start",
    [
        "/island seed:4242 steps:30",
        "/dnd start role:watch rounds:6",
        "/council Who? rounds:1",
        "/worldbuild A city rounds:1",
        "/debate Tea? format:formal",
    ],
)
async def test_an_export_imports(terminal, tmp_path, start):
    thread = await terminal.play(start)
    (file := tmp_path / "x.json").write_text(await thread.export("Host", "json"))

    copy = await terminal.play(f"/scene import file:{file}")

    assert any("imported this scene" in notice for notice in copy.notices)


async def test_a_carried_game_says_who_holds_each_seat_now(terminal, tmp_path):
    thread = await terminal.play("/dnd start role:dm paused:yes")
    await thread.command("Ada", "/join Mira the rogue")
    (file := tmp_path / "game.json").write_text(await thread.export("Host", "json"))

    told = "\n".join((await terminal.play(f"/scene import file:{file}")).notices)

    assert ("Mira" in told, "played by" in told, "Narrate here" in told) == (True, False, False)


async def test_an_export_made_in_chat_holds_no_spoiler_and_still_plays(terminal, tmp_path):
    plan = PLAN | {
        "objectives": ["Find the ferryman", "Open the zebra gate", "Slay the okapi"],
        "villain": "Lord Tapir",
    }
    terminal.model.responder = lambda request: plan if "villain" in str(request.schema) else None
    thread = await terminal.play("/dnd start role:dm")

    exported = [await thread.export("Ada", form) for form in ("json", "markdown", "html", "sillytavern")]

    assert "Tapir" in await thread.command("Host", "/dnd suggest")
    assert [word for word in ("ferryman", "zebra", "okapi", "Tapir") if word in "".join(exported)] == [
        "ferryman"
    ]
    assert "yet to find out" in await thread.command("Ada", "/scene export json")
    assert "(then 2 more)" in (await terminal.play(f"/scene import file:{saved(tmp_path, exported[0])}")).card
    await thread.command("Host", "/dnd milestone")
    assert (
        "zebra gate"
        in json.loads(await thread.export("Ada", "json"))["events"][0]["setup"]["world"]["objectives"][1]
    )
