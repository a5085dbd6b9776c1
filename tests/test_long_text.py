"""One long message must not stall every community, nor one file fill the memory."""

import json
import signal
import tracemalloc
import zipfile
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.chat.markdown import plain
from bot.library.files import read_file
from bot.transcripts.importing import read_transcript
from personas.llm.small_checks import cleaned, is_near_copy
from personas.log import events as ev
from personas.modes import replay
from personas.modes.chat import with_italics
from personas.modes.dnd.engine.heroes import new_hero
from personas.modes.dnd.gm.prompts import without_mechanics
from personas.modes.dnd.gm.rulings import plain_reading
from personas.observers.transcript import Transcript
from personas.refusal import Refusal
from personas.scene.options import Upload
from personas.text import folded
from tests.support.text_readers import ADA, OPENED, PIECES, READERS, among_others, name_of, read, repetitive

ROOT = Path(__file__).parent.parent
# Their patterns meet only the operator's settings, values of a few hundred characters, or run once in an upgrade.
BOUNDED = {
    "storage.migrations.versions.0003_copies_and_scrubs",
    "bot.settings",
    "bot.models.providers",
    "bot.models.quirks",
    "bot.platforms.slack.listeners",
    "personas.cast.persona",
}
SOME = st.lists(st.sampled_from(PIECES), max_size=3).map("".join)


@contextmanager
def ending():
    """It only stops a test from hanging: linear work here takes under a second, and quadratic work minutes."""
    if not hasattr(signal, "setitimer"):
        yield
        return
    usual = signal.signal(signal.SIGVTALRM, lambda *_: pytest.fail("It never ends."))
    signal.setitimer(signal.ITIMER_VIRTUAL, 20)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, usual)


def test_every_module_with_a_pattern_has_a_reader():
    sources = (path for package in ("bot", "personas", "storage") for path in (ROOT / package).rglob("*.py"))
    with_patterns = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts)
        for path in sources
        if "\nimport re\n" in path.read_text("utf-8")
    }

    assert with_patterns - BOUNDED - {reader.__module__ for reader in READERS} == set()


@pytest.mark.parametrize("reader", READERS, ids=name_of)
@settings(max_examples=8)
@given(before=SOME, repeated=SOME.filter(bool), after=SOME)
def test_long_repetitive_text_is_read_or_refused_and_gives_no_more_than_it_took(
    reader, before, repeated, after
):
    words = repetitive(before, repeated, after, 20_000)

    with ending():
        result = read(reader, words)

    assert len(str(result)) < 100 * len(words)


LONG = 400_000
WIZARD = new_hero("s1", "Mira", "wizard")
ONCE_QUADRATIC = {
    "heading": lambda: plain(f"# a{' ' * LONG}b") == f"a{' ' * LONG}b",
    "fences": lambda: plain("```a\n" * 80_000).count("a") == 80_000,
    "potion": lambda: plain_reading(WIZARD, "use " * LONG, fighting=False) is None,
    "gold": lambda: plain_reading(WIZARD, "I give " * 100_000, fighting=False) is None,
    "digits": lambda: without_mechanics("1" * LONG) == "1" * LONG,
    "braces": lambda: with_italics("{" * LONG) == "{" * LONG,
    "accents": lambda: len(folded("x" + "\u0301\u0316" * LONG)) > LONG,
    "paraphrase": lambda: (
        is_near_copy(among_others("a b " * LONG, 1), [among_others("a c " * LONG, 2)]) is False
    ),
}


@pytest.mark.parametrize("case", ONCE_QUADRATIC)
def test_text_that_makes_a_careless_pattern_quadratic_is_read_rightly(case):
    with ending():
        assert ONCE_QUADRATIC[case]()


@pytest.mark.parametrize("name", ["Person {}", "Sam"])
def test_a_crowd_is_told_apart_and_nobody_in_it_is_spoken_for(name):
    crowd = [ev.Person(id=f"p{number}", name=name.format(number)) for number in range(10_000)]
    said = [ev.Briefed(seq=seq, person=person, text="Hello.") for seq, person in enumerate(crowd, 2)]

    with ending():
        scene, talk = replay([OPENED, *said]), Transcript.of_talk(said)
        reply = cleaned(f"Welcome.\n{scene.label(crowd[0])}: Thanks.", "stop", scene.voices("s1"))

    assert reply == "Welcome."
    assert (
        len({line.speaker for line in scene.story.lines})
        == len({line.speaker for line in talk.lines})
        == 10_000
    )


def many(value, size=18_000_000):
    return b"[" + value * (size // len(value)) + b"0]"


def card_with(extra):
    return b'{"name": "Vex", "description": "A voice.", "extensions": {"a": ' + extra + b"}}"


def archive_of_many_files():
    with zipfile.ZipFile(packed := BytesIO(), "w") as archive:
        for number in range(10_001):
            archive.writestr(str(number), b"")
    return packed.getvalue()


def as_transcript(content):
    return read_transcript(Upload(name="chat.json", content=content), ADA, [])


def as_card(content):
    return read_file("card", content)


@pytest.mark.parametrize(
    ("reader", "make", "cause"),
    [
        (as_transcript, lambda: many(b"{},"), "more objects and values"),
        (as_transcript, lambda: b"[]\n" * 6_000_000, "more objects and values"),
        (as_card, lambda: card_with(many(b"{},")), "more objects and values"),
        (as_card, lambda: b"a." * 400_000 + b"a = 1", "dots and brackets"),
        (as_card, archive_of_many_files, "more than 10,000 files"),
    ],
    ids=["transcript", "lines", "card", "dotted key", "archive"],
)
def test_a_file_that_would_swell_in_memory_is_refused_before_it_does(reader, make, cause):
    content = make()
    tracemalloc.start()
    try:
        with ending(), pytest.raises(Refusal, match=cause):
            reader(content)
        assert tracemalloc.get_traced_memory()[1] < 30_000_000
    finally:
        tracemalloc.stop()


def test_the_largest_real_files_are_still_read():
    entry = {"key": ["a", "b"], "content": "Lore, [with] {marks}.", **dict.fromkeys(map(str, range(45)), 0)}
    line = {
        "name": "Vex",
        "is_user": False,
        "mes": "Hello, you.",
        "send_date": "today",
        "extra": {"api": "x"},
    }

    assert len(as_card(json.dumps({"entries": [entry] * 5000}).encode()).book["entries"]) == 5000
    assert len(as_transcript(f"{json.dumps(line)}\n".encode() * 50_000)) > 50_000
