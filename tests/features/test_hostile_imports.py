"""An import meets the limits of live input, and a scene that can't be read harms no other."""

import json
from random import Random

import pytest

from bot.transcripts.formats import FORMATS
from tests.bot.test_faults import expecting_errors
from tests.features.test_exports import MIDWAY, saved
from tests.support.tables.terminal import TerminalThread

DEBATE = "/debate Cars? rounds:1"
SOMEBODY = {"id": "1", "name": "Eve"}


async def exported(table, start=DEBATE):
    return json.loads(await (await table.play(start)).export("Host", "json"))


def adding(*events):
    return lambda log: log.extend(
        {"seq": seq, **event} for seq, event in enumerate(events, log[-1]["seq"] + 1)
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda log: log[-1].update(seq=1073741821), "numbered past 100,000,000"),
        (lambda log: log[0].update(text="word " * 60_000), "event 1 (opened) has 300,000 characters"),
        (lambda log: log[0].update(language="x" * 300_000), 'too much in "language"'),
        (lambda log: log[1].update(text="word " * 60_000), "the most is 50,000"),
        (
            adding({"kind": "amended", "person": SOMEBODY, "target": 1, "text": "x" * 5000}),
            "the most is 1,000",
        ),
        (adding({"kind": "amended", "person": SOMEBODY, "target": 99, "text": "x"}), "isn't there"),
        (adding(*[{"kind": "noted", "person": SOMEBODY, "text": "x"}] * 11), "11 notes"),
        (adding(*[{"kind": "resumed", "person": SOMEBODY, "extra_rounds": 1000}] * 3), "3,000 rounds left"),
        (adding({"kind": "retracted", "person": SOMEBODY, "seqs": [1], "why": "undo"}), "doesn't open one"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_what_could_not_be_typed_cannot_be_imported(terminal, tmp_path, change, cause):
    change((archive := await exported(terminal))["events"])

    assert cause in await terminal.command(
        "Eve", f"/scene import file:{saved(tmp_path, json.dumps(archive))}"
    )
    assert terminal.rows("SELECT count(*) FROM scenes") == [(1,)]


async def test_a_report_by_an_unknown_observer_is_kept_and_exported(terminal, tmp_path):
    archive = await exported(terminal)
    adding({"kind": "reported", "observer": "oracle", "text": "It bodes well."})(archive["events"])

    copy = await terminal.play(f"/scene import file:{saved(tmp_path, json.dumps(archive))}")

    assert "**Report**\n\n> It bodes well." in await copy.export("Host", "markdown")


async def test_a_restart_says_one_opening_line_whatever_the_file_claims(terminal, tmp_path):
    archive = await exported(terminal, "/chat Hello. rounds:5")
    archive["events"][0] |= {"prelude": 1000, "rounds": 1, "paused": True}
    copy = await terminal.play(f"/scene import file:{saved(tmp_path, json.dumps(archive))}")

    await copy.command("Host", "/scene restart")

    assert len(copy.story) == 2


def places_in(value):
    for key in range(len(value)) if isinstance(value, list) else list(value):
        yield value, key
        if isinstance(value[key], dict | list) and key != "persona":
            yield from places_in(value[key])


@pytest.mark.slow
@pytest.mark.parametrize("mode", MIDWAY)
async def test_a_damaged_export_is_refused_or_can_be_loaded_exported_and_deleted(terminal, tmp_path, mode):
    whole, random, outcomes = json.dumps(await exported(terminal, MIDWAY[mode])), Random(mode), set()
    for _ in range(40):
        holder, key = random.choice(list(places_in((archive := json.loads(whole))["events"])))
        holder[key] = random.choice([None, 0, -1, 3, 2**31, 1e18, "", "s2", "x" * 2000, [], {}, True])
        before = set(terminal.rows("SELECT id FROM scenes"))
        refusal = await terminal.command("Eve", f"/scene import file:{saved(tmp_path, json.dumps(archive))}")
        outcomes.add(bool(refusal))
        if refusal:
            assert refusal.startswith("I can't import"), refusal
            continue
        [(scene,)] = set(terminal.rows("SELECT id FROM scenes")) - before
        terminal.keyboards = {scene: None}
        await terminal.restart()
        copy = TerminalThread(terminal, scene)
        for form in FORMATS:
            assert await copy.export("Eve", form)
        assert "erased" in await copy.command("Eve", "/scene delete")
        terminal.keyboards = {}
    assert outcomes == {True, False}


@pytest.mark.parametrize("damage", ["kind = 'unknown'", "data = 'junk'", """data = '{"seat": "nobody"}'"""])
async def test_a_scene_that_cannot_be_read_blocks_nothing_and_can_be_deleted(chat, damage, caplog):
    other = await chat.play("/debate Tea? rounds:1")
    broken = await chat.play(DEBATE)
    await broken.say("Ada", "Mind zqxword.")
    [(scene,)] = chat.rows("SELECT scene FROM events WHERE text = 'Cars?'")
    chat.rows(f"UPDATE events SET {damage} WHERE scene = ? AND seq = 2", scene)
    await chat.restart()

    await broken.say("Bob", "Anybody?")
    assert "can't read the scene" in await broken.command("Bob", "/scene status")
    assert "Start a scene" in await chat.command("Bob", "/help")
    assert "is paused" in await chat.command("Bob", "/scene halt")
    assert "Hosted by" in await other.command("Bob", "/scene status")
    assert "from 1 scene" in await broken.command("Ada", "/forget")
    assert chat.rows("SELECT text FROM events WHERE text LIKE '%zqx%'") == []

    assert "can't read the scene" in await broken.command("Bob", "/scene delete")
    assert "is erased" in await broken.command("Host", "/scene delete")
    assert len((await chat.play(DEBATE)).story) == 2
    assert [record.getMessage() for record in expecting_errors(caplog)] == [
        f"The scene {scene} can't be loaded"
    ]


async def test_a_stored_scene_whose_numbers_have_grown_large_plays_on(terminal):
    thread = await terminal.play(DEBATE)
    terminal.rows("UPDATE events SET seq = 1073741830 WHERE kind = 'rested'")
    await terminal.restart()

    await thread.say("Ada", "Anybody?")

    assert thread.speakers[-3:] == ["Ada", "Contrarian", "Peacemaker"]


async def test_a_digest_that_covers_no_stretch_is_refused(terminal, tmp_path):
    log = json.loads(await (await terminal.play("/debate Tea? rounds:1")).export("Host", "json"))
    log["events"].append({"kind": "digested", "seq": 50, "text": "Notes.", "since": 2, "upto": 2})
    (file := tmp_path / "scene.json").write_text(json.dumps(log))

    assert "covers no stretch" in await terminal.command("Host", f"/scene import {file}")
