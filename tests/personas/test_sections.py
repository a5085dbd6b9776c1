from functools import partial

from hypothesis import given
from hypothesis import strategies as st

from personas.llm.sections import BulletList, Layout, Priority, Section
from personas.text import clip, tokens

LONG = "word " * 1000


def section(name, priority, size, text=LONG, max_size=0):
    return Section(name, priority, size, partial(clip, text), max_size)


def sizes(layout):
    return {name: round(tokens(text), -1) for name, text in layout.texts.items()}


def test_the_lowest_priority_is_cut_first_wherever_it_stands():
    layout = Layout([section("lore", Priority.LOW, 200), section("cue", Priority.HIGH, 200)], 300)

    assert list(sizes(layout).items()) == [("lore", 100), ("cue", 200)]


def test_a_short_section_leaves_its_room_to_the_others():
    layout = Layout([section("lore", Priority.LOW, 200), section("cue", Priority.HIGH, 200, "Go on.")], 300)

    assert sizes(layout)["lore"] == 200
    assert layout.text.endswith("\n\nGo on.")


def test_reserved_room_is_kept_from_lower_priorities_only():
    story = Section("story", Priority.NORMAL, 200, write=None)

    layout = Layout([story, section("lore", Priority.LOW, 200), section("cue", Priority.HIGH, 200)], 300)

    assert sizes(layout) == {"story": 0, "lore": 0, "cue": 200}


def test_spare_room_goes_by_priority_to_the_sections_that_may_grow():
    card = section("card", Priority.ESSENTIAL, 100)
    lore, cue = section("lore", Priority.LOW, 100, LONG, 300), section("cue", Priority.HIGH, 100, LONG, 300)
    layout = Layout([card, lore, cue], 300)

    layout.grow(250)

    assert sizes(layout) == {"card": 100, "lore": 150, "cue": 300}


@given(st.lists(st.integers(0, 200), max_size=20), st.integers(20, 400), st.integers(0, 400))
def test_a_list_fits_its_room_and_keeps_every_item_when_given_more(lengths, room, more):
    items = BulletList("Facts:", (f"{index}\n{'word ' * length}" for index, length in enumerate(lengths)))

    before, after = items.write(room), items.write(room + more)

    def shown(text):
        return {line.split()[1] for line in text.splitlines()[1:]}

    assert tokens(before) <= room
    assert tokens(after) <= room + more
    assert shown(before) <= shown(after)
