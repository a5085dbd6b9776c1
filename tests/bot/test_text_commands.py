import pytest

from bot.commands import COMMANDS
from bot.commands.parsing import parse
from personas.refusal import Refusal


@pytest.mark.parametrize(
    ("typed", "given"),
    [
        (
            'debate Resolved: cities should ban cars rounds:2 cast:"Socrates, a taxi driver"',
            {"topic": "Resolved: cities should ban cars", "rounds": "2", "cast": "Socrates, a taxi driver"},
        ),
        ("DEBATE Rounds=2 cast=“Kid, a cat” Cars?", {"topic": "Cars?", "rounds": "2", "cast": "Kid, a cat"}),
        (
            "debate Cars cast:Kid, Poet, Farmer rounds: 2",
            {"topic": "Cars", "cast": "Kid, Poet, Farmer", "rounds": "2"},
        ),
        ("debate Cars cast:'Kid, the king's cat'", {"topic": "Cars", "cast": "Kid, the king's cat"}),
        (
            "debate Cars cast: Kid, Poet seat: language: French",
            {"topic": "Cars", "cast": "Kid, Poet", "language": "French"},
        ),
        (
            "debate Cars cast:Socrates, a taxi driver rounds:1",
            {"topic": "Cars", "cast": "Socrates, a taxi driver", "rounds": "1"},
        ),
        ("debate cast:Kid, Poet Ban cars?", {"topic": "Ban cars?", "cast": "Kid, Poet"}),
        ("debate topic:Cats are best rounds:1", {"topic": "Cats are best", "rounds": "1"}),
        ("debate topic: Cats are best rounds: 1", {"topic": "Cats are best", "rounds": "1"}),
        ("debate Cars language:Swiss German", {"topic": "Cars", "language": "Swiss German"}),
        ("debate Cars --rounds 1", {"topic": "Cars", "rounds": "1"}),
        ("debate Cars rounds = 1", {"topic": "Cars", "rounds": "1"}),
        ("debate Is language: a prison?", {"topic": "Is language: a prison?"}),
        ('debate "Is rounds:2 enough?" paused: yes', {"topic": "Is rounds:2 enough?", "paused": "yes"}),
        ('debate "Free" isn\'t "free" at 10:30', {"topic": '"Free" isn\'t "free" at 10:30'}),
        ("debate Is the best anime Re:Zero", {"topic": "Is the best anime Re:Zero"}),
        ("debate Is x=4 true of https://a.example/b", {"topic": "Is x=4 true of https://a.example/b"}),
        ('debate Is "level:7" fair?', {"topic": 'Is "level:7" fair?'}),
        ('debate "Cars level:7"', {"topic": "Cars level:7"}),
        ('debate topic:"Cars or buses"', {"topic": "Cars or buses"}),
        ("debate 車を禁止すべきか\u3000rounds：２", {"topic": "車を禁止すべきか", "rounds": "２"}),
    ],
)
def test_free_words_fill_the_first_option_and_only_known_names_are_options(typed, given):
    assert parse(typed) == ("debate", given)


@pytest.mark.parametrize(
    ("typed", "complaint"),
    [
        ("debat Cars", "Did you mean `/debate`?"),
        ("pause", "Did you mean `/scene pause`?"),
        ("scene dance", "`/scene` needs one of these"),
        ("", "There is no command"),
        ("scene host", "That needs `person`"),
        ("debate Cars rounds:many", '`rounds` must be a whole number from 1 to 100, not "many".'),
        ("debate Cars rounds:0", "`rounds` must be a whole number"),
        ("debate Cars guests:maybe", "`guests` must be yes or no"),
        ("debate Cars rounds:1 rounds:2", "given twice"),
        ('debate Cars cast:"Kid, Poet', "never closed"),
        ("debate " + "x" * 1001, "`topic` can have 1,000 characters"),
        ("dnd start level:7", "`/dnd start` has no option `level`. It has `quest`, `role`,"),
        ("dnd start Level:7 The lost mine", "has no option `level`"),
        ("dnd start The lost mine level: 7", "has no option `level`"),
        ("debate Cars time:4 rounds:2", "`/debate` has no option `time`"),
        ("debate Cars rounds:2 tone=calm", "has no option `tone`"),
        ("debate round:2 Cars", "Did you mean `rounds`?"),
        ("chat Hello format:formal there", "has no option `format`"),
        ("debate Cars langauge: French", "Did you mean `language`?"),
        ("debate Cars --time 4", "has no option `time`"),
        ("debate Cars cast:Kid, Poet level:7", "has no option `level`"),
        ("debate cast:Socrates, a taxi driver Ban cars?", "can't tell where `cast` ends"),
        ("council A venue secret:Auditor takes bribes", "Did you mean `secrets`?"),
        ("council A venue secret: Auditor takes bribes", "Did you mean `secrets`?"),
        ("debate Pizza, 2 rounds please", "write `rounds:2`"),
        ("judge side:for", "It takes none."),
        ("leave now", 'I don\'t know what "now" means'),
    ],
)
def test_a_mistake_is_named(typed, complaint):
    def read():
        name, given = parse(typed)
        COMMANDS[name].options.fill(given)

    with pytest.raises(Refusal) as refusal:
        read()
    assert complaint in str(refusal.value)


def test_a_secret_never_passes_for_part_of_a_topic():
    _, given = parse("council A venue secrets: Auditor: takes bribes")

    assert given == {"scenario": "A venue", "secrets": "Auditor: takes bribes"}


def test_prose_may_hold_what_looks_like_an_option():
    assert parse("whisper Kid the code:1234") == ("whisper", {"seat": "Kid", "text": "the code:1234"})


@pytest.mark.parametrize(
    ("topic", "told"), [("Cars time:4", "has no option time"), ("Cars rounds:2", "a field of its own")]
)
async def test_an_option_typed_into_a_field_is_named_and_nothing_starts(discord, topic, told):
    assert told in await discord.command("Host", f'/debate "{topic}"')
    assert discord.rows("SELECT id FROM scenes") == []


async def test_an_option_that_has_no_use_here_is_not_passed_over(terminal):
    thread = await terminal.play("/debate Tea? paused:yes")

    assert "class has no meaning" in await thread.command("Ada", "/join class:rogue")
    assert "you have none" in await terminal.command("Ada", "/dnd start role:watch class:rogue")


async def test_the_last_two_of_a_cast_may_be_joined_by_and(terminal):
    thread = await terminal.play("/debate Tea? cast:Poet, Farmer and Kid rounds:1")

    assert thread.speakers == ["Poet", "Farmer", "Kid"]
