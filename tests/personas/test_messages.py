"""Reading a person's message: its asides, and who it is for."""

import pytest

from personas.actions.addressing import addressed
from personas.actions.seating import seat_cast
from personas.actions.table_talk import without_table_talk
from personas.cast.persona import Persona

SEATS = seat_cast(
    Persona(name=name, description="A voice.") for name in ("Poet", "Farmer", "Marie Curie", "花子")
)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Farmer, is Poet right?", "Farmer"),
        ("Is Poet right, Farmer?", "Farmer"),
        ("Poet makes a fair point. Farmer, your view?", "Farmer"),
        ("What do you think, Farmer? Poet, stay out of it.", "Farmer"),
        ("Farmer, tell us more. Thanks, Poet.", "Farmer"),
        ("poet is wrong lol. farmer what do u think", "Farmer"),
        ("I liked what Poet said @Farmer", "Farmer"),
        ("Poet has said enough. Let's hear from Farmer", "Farmer"),
        ("I want Farmer's view, not Poet's.", "Farmer"),
        ('*I walk past Poet and turn to Farmer.* "Well?"', "Farmer"),
        ('*Poet frowns.* "And you, Madame Curie?"', "Marie Curie"),
        ("Poet, that was lovely\nMarie: would it work?", "Marie Curie"),
        ("Poet and Farmer, what do you both think?", "Poet"),
        ("Fair enough, Farmer, but why?", "Farmer"),
        ("Good point, Farmer, but how would you answer Poet?", "Farmer"),
        ("Thanks, Poet, over to you, Farmer", "Farmer"),
        ("Enough, Poet. I'd love Farmer's view.", "Farmer"),
        ("> Poet, why?\nI wonder what Farmer makes of that", "Farmer"),
        ("I'm with Poet here, but Farmer what about rain?", "Farmer"),
        ("Farmer is wrong. Not to be a poet about it", "Farmer"),
        ("Both Farmer and Poet: one line each", "Farmer"),
        ("Farmr, is Poet right?", "Farmer"),
        ("Oops, wrong version. Farmr, redo the sums", "Farmer"),
        ("Former, I think.", None),
        ("Does anyone other than Poet have a view?", None),
        ("Thanks Poet!", "Poet"),
        ("Poetの話は面白い。花子さん、どう思う？", "花子"),
        ("*I ignore Poet.*", None),
        ("Poetry is for farmers.", None),
    ],
)
def test_the_one_who_is_spoken_to_is_addressed(text, name):
    seat = addressed(text, SEATS)

    assert (seat and seat.persona.name) == name


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Why?", "Farmer"),
        ("But Poet said no.", "Farmer"),
        ("Thanks, Poet.", "Farmer"),
        ("Poet is this true?", "Poet"),
    ],
)
def test_a_reply_goes_to_its_posts_speaker_unless_another_is_spoken_to(text, name):
    assert addressed(text, SEATS, replied_to="s2").persona.name == name


@pytest.mark.parametrize(
    ("typed", "heard"),
    [
        ("I nod ((sorry :) phone)) and leave.", "I nod and leave."),
        ("I nod. ((brb (door)))", "I nod."),
        ("I nod. ((two\nlines))\n\nI leave.", "I nod. \n\nI leave."),
        ("I nod. ((forgot to close", "I nod."),
        ("I nod. [OOC: tired]", "I nod."),
        ("I nod.\n// brb\nOOC: back\nI leave.", "I nod.\nI leave."),
        ("うなずく（（離席））", "うなずく"),
        ("*((brb))*", ""),
        ("(OOC) my cat is ill", ""),
        ("// brb\nin five", ""),
    ],
)
def test_asides_are_removed(typed, heard):
    assert without_table_talk(typed) == heard


@pytest.mark.parametrize(
    "typed",
    [
        "Is f((a + b)) the same as ((a + b) * c)?",
        "Try `((x))` or\n```\n// a comment\n((y))\n```",
        "See https://example.com (an aside in one bracket).",
        "жаль((",
        "*...*",
    ],
)
def test_code_sums_and_smileys_are_no_asides(typed):
    assert without_table_talk(typed) == typed
