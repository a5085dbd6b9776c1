"""Every function that reads what a person or a model wrote, and the repetitive texts to give it.

tests/test_long_text.py checks that each copes, and `python -m benchmarks.long_text` how its cost grows.
"""

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache
from random import Random
from types import SimpleNamespace

from bot.chat import markdown as chat_markdown
from bot.chat import splitting
from bot.chat.platform import Message, Place
from bot.commands import mentions
from bot.commands import parsing as typed
from bot.commands.persona import _file_name
from bot.documents import tables, totals, word, worker
from bot.inbox import proxies
from bot.library import json_and_toml, lorebooks
from bot.library.card import Card
from bot.library.files import read_file
from bot.library.macros import Macros
from bot.logs import Redacting
from bot.memory.dates import dates_named
from bot.models.adaptations import _REFUSALS, for_refusal
from bot.models.provider_errors import failure
from bot.models.providers import Provider
from bot.platforms.discord import content as discord_content
from bot.platforms.discord import reading as from_discord
from bot.platforms.discord import rendering as to_discord
from bot.platforms.slack import reading as from_slack
from bot.platforms.slack import rendering as to_slack
from bot.platforms.terminal import completion
from bot.platforms.terminal import files as terminal_files
from bot.platforms.terminal.text import steady, styled
from bot.transcripts.formats import FORMATS
from bot.transcripts.importing import read_transcript
from personas import dice, keywords, markdown, text
from personas.actions import addressing, attachments, messages, seating, secrets, table_talk
from personas.cast import invention
from personas.cast.lorebook import Entry, Lorebook
from personas.cast.persona import EMOJI, Persona
from personas.context import fetched
from personas.context.turn_prompt import turn_prompt
from personas.documents import excerpts
from personas.documents.document import Document, numbered
from personas.documents.search import best_passages
from personas.documents.splitting import Part, passages_of
from personas.llm import answers, repetition, replies, small_checks, voices, wrappers
from personas.llm.content_rules import ContentRules
from personas.llm.profiles import PromptContext
from personas.llm.prompt import tagged
from personas.log import events as ev
from personas.memory import notes, recalled, segment
from personas.memory.question import question_in, to_answer
from personas.modes import replay
from personas.modes.chat import with_italics
from personas.modes.dnd import dm_input as dungeon_master
from personas.modes.dnd import joining
from personas.modes.dnd.engine import encounters
from personas.modes.dnd.engine.heroes import new_hero
from personas.modes.dnd.gm import prompts, rulings
from personas.modes.dnd.srd import rulebook
from personas.numbers import with_leading_digits
from personas.observers import summary, transcript
from personas.observers.judge import _QUOTATION, Side, _hider, judge
from personas.refusal import Refusal
from personas.rewrites import cast_erasure, import_limits
from personas.scene.options import Upload
from personas.scene.posts import Post
from personas.search import scores_of_texts

# What the readers' patterns look for. A text repeats a few of these, between two others.
PIECES = (
    *" \n\t.,:;!?'\"“”„‘’「」«*_~`#>-+|\\/<@&=()[]{}a1é字🙂\u0301\u0316\u200d",
    *(
        "```",
        "```\n",
        "```a\n",
        "\n\n",
        "# ",
        "- ",
        "> ",
        "1. ",
        "**",
        "](",
        "![",
        "{{",
        "}}",
        "((",
        "))",
        "<@",
        "<a ",
        "(ooc ",
        ":)",
        "[Attached: ",
        "<t:1",
        "2*",
    ),
    *(
        "a ",
        "a.",
        "a, ",
        " a:",
        "Ab ",
        "http://",
        "[a](http://a",
        "&amp;",
        ":a",
        "<think>",
        "</think>",
        "<|im_end|>",
        "<|channel|>",
        "<s>",
        "<post ",
        "\nAda: I ",
        "\nUser: ",
        "<START>",
        "\n[",
    ),
    *(
        "{{char}}: ",
        "{{random:",
        "@@",
        "Vex",
        "Vex: ",
        "[Vex]",
        "Vex said, ",
        "You are ",
        "Here is my ",
        "Thank ",
    ),
    *(
        "use ",
        "I give ",
        "cast ",
        "cast:",
        "rounds: ",
        "d6",
        "1d6+",
        "1/",
        "gold ",
        "the ",
        "and ",
        "one two three ",
    ),
)

ADA = ev.Person(id="1", name="Ada")
SEATS = seating.seat_cast(Persona(name=name, description="A voice.") for name in ("Vex", "Marie Curie"))
OPENED = ev.Opened(seq=1, mode="chat", person=ADA, text="Hi", seats=tuple(SEATS), rounds=3)
VOICES = voices.Voices("Vex", ("Marie Curie", "Ada"))
LORE = Lorebook(entries=(Entry(content="Lore.", keys=("aa", "/(a+)+b/")),))


def repetitive(before, repeated, after, length):
    return before + repeated * (length // len(repeated)) + after


def shapes(random: Random):
    """For ever: each piece alone, then mixtures."""
    yield from (("", piece, "") for piece in PIECES)
    while True:
        repeated = "".join(random.choices(PIECES, k=random.randint(1, 3)))
        yield "".join(random.choices(PIECES, k=random.randint(0, 2))), repeated, random.choice(("b", *PIECES))


def _log(words):
    return [OPENED, ev.Spoke(seq=2, seat="s1", text=words), ev.Said(seq=3, person=ADA, text=words)]


def _transcript(words):
    scene = replay(_log(words))
    return transcript.Transcript.of(scene, scene.story.lines)


def _turn(words):
    scene = replay(_log(words))
    return turn_prompt(
        scene,
        scene.play.next_step(scene),
        PromptContext(8000),
        about=keywords.keywords(to_answer(scene, "s2")),
    )


def _judged(words):
    transcript = _transcript(words)
    _hider({Side("", transcript.lines): "Side A"})(words)
    return _QUOTATION.findall(words), Side("", transcript.lines).said(words[:300])


def _message(words):
    return Message("1", Place("discord", "1", "2", "3"), ADA, words, 0)


def _reposted(words):
    (recent := proxies.Proxies()).note(_message(words))
    return recent.original_of(replay(_log(words)), replace(_message(words[9:]), by="webhook")) is None


def _excerpt(words):
    document = Document("a.txt", numbered(passages_of([Part(words)])))
    return excerpts.excerpt([document], excerpts.query_of({"one"}, [words]), 1000)


def _from_slack(words):
    return from_slack._USER.findall(words), from_slack.restored(words, {})


def _card(words):
    book = {"entries": [{"keys": words, "content": words, "use_regex": True}]}
    return Card.of({"name": words, "description": words, "first_mes": "Hi", "character_book": book}).read(
        "Vex"
    )


@cache
def _wizard():
    return new_hero("s1", "Mira", "wizard")


READERS = {
    text.printable: text.printable,
    text.literal: text.literal,
    text.folded: text.folded.__wrapped__,
    text.short_names: text.short_names,
    text.find_word: lambda words: text.find_word("aa", words),
    text.clip: lambda words: text.clip(words, 500),
    keywords.keywords: keywords.keywords,
    markdown.quoted: markdown.quoted,
    chat_markdown.spans: chat_markdown.plain,
    splitting.split: lambda words: splitting.split(words, 1750),
    typed.parse: lambda words: typed.parse(f"debate {words}"),
    typed.refuse_stray_option: lambda words: typed.refuse_stray_option("debate", words),
    completion.hint: lambda words: (
        completion.hint(f"/{words}"),
        completion._OPTION_BEING_TYPED.search(words),
    ),
    styled: lambda words: steady(styled(words)),
    to_discord.content: lambda words: (
        to_discord.content(Post("speech", words)),
        to_discord.webhook_name(words),
        to_discord.unlinked(words),
    ),
    from_discord.shows: from_discord._wording,
    discord_content.readable: lambda words: discord_content.readable(
        words, SimpleNamespace(guild=None, mentions=[])
    ),
    to_slack.message: lambda words: to_slack.message(Post("notice", words), "scene", "!"),
    from_slack.restored: _from_slack,
    Redacting._hide: Redacting(["a-secret"], structured=True)._hide,
    lorebooks.entries_of: lambda words: lorebooks._listed(words),
    failure: lambda words: failure(Provider("mock"), "small", 400, words),
    **{form.write: lambda words, form=form: form.write(_log(words)) for form in FORMATS.values()},
    read_transcript: lambda words: read_transcript(
        Upload(name="chat", content=json.dumps([{"name": words, "text": words}]).encode()), ADA, []
    ),
    json_and_toml.json_object: lambda words: json_and_toml.json_object(f'{{"a": {words}}}'),
    json_and_toml.toml_table: lambda words: json_and_toml.toml_table(f"{words}a = 1"),
    read_file: lambda words: read_file("a.toml", f"name = 'a'\ndescription = '''{words}'''".encode()),
    Card.read: _card,
    Macros.expand: Macros("Vex").expand,
    Lorebook.chooser: lambda words: LORE.chooser([words])(500),
    _file_name: _file_name,
    invention.split_names: lambda words: (
        invention.split_names(words),
        invention.castable(words),
        EMOJI.search(words),
    ),
    invention.wish_in: lambda words: invention.wish_in(
        SimpleNamespace(description=f"You play this part: {words}")
    ),
    cast_erasure.with_plain_personas: lambda words: cast_erasure._renamed(words, {"a": "b", "Vex": "c"}),
    dice.read_roll: dice.read_roll,
    messages.typed_part: messages.typed_part,
    table_talk.without_table_talk: table_talk.without_table_talk,
    attachments.has_link: attachments.has_link,
    addressing.addressed: lambda words: addressing.addressed(words, SEATS),
    mentions.command_in: lambda words: mentions.command_in(replace(_message(words), question=words[:100])),
    proxies.Proxies.original_of: _reposted,
    terminal_files.read_attach: terminal_files.read_attach,
    import_limits.check_events: lambda words: import_limits._is_base64(words),
    worker.read: lambda words: worker.read(".md", words.encode()).text,
    tables.read_csv: tables.read_csv,
    totals.totals_of: lambda words: totals.totals_of(
        "".join(f"| {n}{words[: len(words) // 200]} |\n" for n in range(200))
    ),
    word._with_authors: lambda words: word._with_authors(words, SimpleNamespace(namelist=list)),
    passages_of: lambda words: list(passages_of([Part(words, has_headings=True)])),
    best_passages: _excerpt,
    fetched.pictures_to_show: fetched._A_PICTURE.search,
    secrets.read_secrets: lambda words: secrets.read_secrets(words, ADA, SEATS),
    ContentRules.forbid: ContentRules(banned=("aa", "a b")).forbid,
    segment._keywords_of_line: lambda words: segment._keywords_of_line(f"{words}?"),
    notes.digest_and_notes: lambda words: notes.digest_and_notes(f"{words}\nINDEX\n{words}"),
    recalled._excerpt: lambda words: recalled._excerpt(words, {"a"}, 200),
    dates_named: lambda words: dates_named(words, 10**9),
    question_in: lambda words: question_in(replay(_log("a")), words),
    scores_of_texts: lambda words: scores_of_texts([words, words], keywords.keywords(words)),
    turn_prompt: _turn,
    replies.check_reply: lambda words: replies.check_reply(
        words, "length", replies.Expectation(VOICES, [words[::-1]]), {replies.Flaw.OTHER_VOICE}
    ),
    replies.joined: lambda words: replies.joined(words, words[7:]),
    small_checks.cleaned: lambda words: small_checks.cleaned(words, "length", VOICES, [words[::-1]]),
    small_checks.is_near_copy: lambda words: small_checks.is_near_copy(
        among_others(words, 1), [among_others(words, 2)]
    ),
    wrappers.unwrapped: lambda words: (
        wrappers.unwrapped(words),
        wrappers.has_unopened_thought(words),
        wrappers.reads_like_reasoning(words),
    ),
    voices.others_lines: lambda words: len(voices.others_lines(words, VOICES, [words])),
    tagged: lambda words: tagged("Ada", words),
    for_refusal: lambda words: for_refusal(SimpleNamespace(cap=0, parts=set(_REFUSALS)), words[:600]),
    replies.draft_so_far: lambda words: replies.draft_so_far(words, VOICES),
    repetition.is_stale: lambda words: repetition.is_stale(words, [words], words),
    answers.read_answer: lambda words: answers.read_answer(words, invention.Face),
    with_italics: with_italics,
    summary.sources: lambda words: summary.sources(words, _transcript(words).lines),
    judge: _judged,
    transcript.Transcript.condensed: lambda words: list(transcript._pack([f"({words})"], 600)),
    rulings.plain_reading: lambda words: rulings.plain_reading(_wizard(), words, fighting=True),
    rulings.as_mundane: lambda words: rulings.as_mundane(rulings.Ruling(kind="item"), words),
    rulings.creature_named: lambda words: rulings.creature_named([_wizard()], words),
    rulebook.skill_named: rulebook.skill_named,
    prompts.without_mechanics: prompts.without_mechanics,
    joining.hero_name: joining.hero_name,
    encounters.is_plural: encounters.is_plural,
    dungeon_master.read_groups: lambda words: dungeon_master.read_groups(words, Random(1)),
    with_leading_digits: with_leading_digits,
    dungeon_master.read_gifts: lambda words: dungeon_master.read_gifts([], text.one_line(words)),
    dungeon_master.read_check: lambda words: dungeon_master.read_check(f"stealth {words}"),
}


def among_others(words, seed):
    """After phrases of which some are shared, so that the two texts have to be compared word by word."""
    return " ".join([*(f"w{number}" for number in range(30)), *(f"{seed}w{n}" for n in range(60)), words])


def name_of(reader):
    return f"{reader.__module__}.{reader.__qualname__}"


def read(reader, words):
    """Refusing is one way to read."""
    with suppress(Refusal, answers.InvalidAnswer):
        return READERS[reader](words)
