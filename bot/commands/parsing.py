"""Commands typed as text: `debate Resolved: ban cars rounds:2 cast:"Socrates, a taxi driver"`."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from bot.commands import COMMANDS
from personas.refusal import Refusal
from personas.scene.options import Option, Upload
from personas.text import listing

LONGEST_COMMAND = 40_000
# What other programs, and our buttons, call a command.
_ELSEWHERE = {"continue": "resume", "regenerate": "retry", "reroll": "retry", "swipe": "retry"}

_QUOTED = r"""["“”„][^"“”„]*+["“”]|「[^「」]*+」|['‘](?:[^'’‘]|['’‘](?<=\w.)(?=\w))*+['’](?!\w)"""
# Bare, a value is at least one word, or a list with commas: `cast:Socrates, Plato`.
_VALUE = re.compile(rf"(?P<quoted>{_QUOTED})|(?:\S*,[ ]+(?!\w+[:=]))*\S+")
_UNFINISHED = re.compile(r"(?<!\S)(?:an?|the|my)$", re.IGNORECASE)
_ASIDE = re.compile(
    r"[,(] ?(?:just |only |for )?(?P<count>\w+) (?P<name>round|step)s?(?: please| only)?[.)]?$", re.IGNORECASE
)
_WORD = re.compile(rf"\s*(?:(?P<quoted>{_QUOTED})|\S+)")
_PAIR = re.compile(
    rf"(?<!\S)(?:{_QUOTED}|(?P<flag>--)?(?P<name>[a-z][a-z_-]{{1,30}})(?(flag)[ =]|[ ]?[:=：])"
    rf"(?P<space>[ ])?(?!//)(?P<value>{_QUOTED}|\S+))",
    re.IGNORECASE,
)


def command_named(text: str) -> tuple[str, str] | None:
    """The command that the text starts with, and the rest of the text."""
    for length in (2, 1):
        words = text.split(maxsplit=length)
        if (name := " ".join(words[:length]).lower()) in COMMANDS:
            return name, "".join(words[length:])
    return None


def is_command(text: str) -> bool:
    """Whether text that follows a prefix is meant as a command, rightly typed or not."""
    first = text.split(maxsplit=1)[0].lower() if text[:1].isalpha() else ""
    return first in {name.split()[0] for name in COMMANDS}


def lacks_its_group(text: str) -> bool:
    """As "undo" does, for "scene undo"."""
    word = text.strip().lower()
    return f"scene {_ELSEWHERE.get(word, word)}" in COMMANDS


def parse(text: str) -> tuple[str, dict[str, str]]:
    """The command's name and the options given, from text without its prefix."""
    if len(text) > LONGEST_COMMAND:
        raise Refusal(f"A command can have {LONGEST_COMMAND:,} characters at most.")
    if (found := command_named(text)) is None:
        raise _unknown(text)
    name, rest = found
    options = COMMANDS[name].options.declared()
    given, free = _named_values(name, rest, options)
    unset = [option for option in options if option.name not in given]
    if not any(option.prose for option in unset):
        refuse_stray_option(name, free)
    return name, given | _free_values(name, free.strip(), unset, options)


def argument_of(text: str) -> str:
    """The main text that a typed command gives, such as its topic. Empty if it has none, or can't be read."""
    try:
        name, given = parse(text)
    except Refusal:
        return ""
    texts = (each.name for each in COMMANDS[name].options.declared() if each.kind is str and not each.choices)
    return given.get(next(texts, ""), "")


def refuse_stray_option(command: str, words: str) -> None:
    """Free words that are plainly meant as an option would otherwise pass for part of a topic or a name."""
    own = [option.name for option in COMMANDS[command].options.declared()]
    secret = {option.name for option in COMMANDS[command].options.declared() if option.secret}
    known = {option.name for each in COMMANDS.values() for option in each.options.declared()}
    words = words.strip()
    for pair in (pair for pair in _PAIR.finditer(words) if pair["name"]):
        name, is_last = pair["name"].lower(), pair.end() == len(words)
        # Not "Re:Zero", "Resolved: ban cars" or "Is language: a prison?".
        is_number, ends_like_one = pair["value"][0].isdecimal(), is_last and pair["name"].islower()
        if pair["flag"] or any(
            each != name or each in secret for each in get_close_matches(name, own, cutoff=0.8)
        ):
            is_meant = True
        elif pair["space"]:
            is_meant = ends_like_one and (name in known or pair["value"].isdecimal())
        else:
            is_meant = name in known or is_number or ends_like_one or pair["value"][0] in '"“'
        if is_meant:
            raise _stray(command, name, own)
    if (aside := _ASIDE.search(words)) and (name := f"{aside['name'].lower()}s") in own:
        raise Refusal(
            f"If you mean the option, write `{name}:{aside['count']}`. If not, put quotation marks around the text."
        )


def _stray(command: str, name: str, own: Sequence[str]) -> Refusal:
    as_text = "If it is part of your text, put quotation marks around the text."
    if name in own:
        return Refusal(f"`{name}` has a field of its own, so give it there. {as_text}")
    if close := get_close_matches(name, own, n=1, cutoff=0.75):
        return Refusal(f"`/{command}` has no option `{name}`. Did you mean `{close[0]}`? {as_text}")
    has = f"It has {listing([f'`{each}`' for each in own])}. {as_text}" if own else "It takes none."
    return Refusal(f"`/{command}` has no option `{name}`. {has}")


def _unknown(text: str) -> Refusal:
    word = next(iter(text.lower().split()), "")[:40]
    if members := [name.split()[1] for name in COMMANDS if name.startswith(f"{word} ")]:
        return Refusal(f"`/{word}` needs one of these after it: {listing(members, 'or')}.")
    members = [name for name in COMMANDS if name.endswith(f" {_ELSEWHERE.get(word, word)}")]
    close = members or get_close_matches(word, COMMANDS, n=1, cutoff=0.7)
    hint = f"Did you mean `/{close[0]}`?" if close else "`/help` lists them."
    return Refusal(f'There is no command "{word}". {hint}')


def _named_values(command: str, text: str, options: Sequence[Option]) -> tuple[dict[str, str], str]:
    """The `name:value` pairs, and the text that is left."""
    if not options:
        return {}, text
    by_name = {option.name: option for option in options}
    label = re.compile(rf"(?<!\S)(--)?({'|'.join(by_name)})(?(1)[ =]|[ ]?[:=：][ ]?)", re.IGNORECASE)
    takers = _taking_free_words(options)
    # A quotation at the start is free words, whatever it holds.
    position = quoted.end() if (quoted := re.match(_QUOTED, text)) else 0
    given, free = dict[str, str](), text[:position]
    while found := label.search(text, position):
        option, value = by_name[found[2].lower()], _VALUE.match(text, found.end())
        before = text[position : found.start()]
        if value is None or label.match(text, value.start()):
            # Left blank, as in `name: class:rogue`.
            free, position = free + before, found.end()
            continue
        end = following.start() if (following := label.search(text, value.end())) else len(text)
        more = "" if value["quoted"] else text[value.end() : end].rstrip()
        # After a space, `language: French` is an option, but `Is language: a prison?` is a topic.
        is_amid_words = found[0].endswith(" ") and not found[1] and before.strip() and more
        is_a_list = "," in value[0] or (option.suggest == "cast" and "," in more)
        if is_amid_words and not (is_a_list or option.secret or before.rstrip().endswith((".", "?", "!"))):
            free, position = free + text[position : found.end()], found.end()
            continue
        if option.name in given:
            raise Refusal(f"`{option.name}` is given twice.")
        free += before.rstrip(" ")
        # Words after a text are more of it, unless the command still has a use for free words.
        takes_more = len(free.split()) >= sum(each.name not in (option.name, *given) for each in takers)
        if not (takes_more and option.kind in (str, Upload) and not option.choices):
            more = ""
        elif not option.prose:
            refuse_stray_option(command, more)
        given[option.name], position = _unquoted(option, value) + more, value.end() + len(more)
        if _UNFINISHED.search(given[option.name]) and text[position:end].strip():
            raise Refusal(f"I can't tell where `{option.name}` ends. Put quotation marks around its value.")
    return given, free + text[position:]


def _taking_free_words(options: Sequence[Option]) -> list[Option]:
    return [each for each in options if each.required or (each is options[0] and not each.only_by_name)]


def _unquoted(option: Option, value: re.Match[str]) -> str:
    if not value["quoted"] and value[0][0] in '"“':
        raise Refusal(f"The quotation mark after `{option.name}` is never closed.")
    return value[0][1:-1] if value["quoted"] else value[0]


def _free_values(command: str, text: str, unset: list[Option], options: Sequence[Option]) -> dict[str, str]:
    """Free words fill the first option. Where several are required, each but the last takes one word."""
    if not text or (command, text.lower()) == ("forget", "me"):
        return {}
    takers = [option for option in _taking_free_words(options) if option in unset]
    if not takers:
        hint = "Put quotation marks around text that has an option's name in it. " if options else ""
        raise Refusal(
            f'I don\'t know what "{text[:40]}" means here. {hint}`/help {command}` shows the options.'
        )
    values = {}
    for option in takers[:-1]:
        if word := _WORD.match(text):
            values[option.name] = word["quoted"][1:-1] if word["quoted"] else word[0].strip()
            text = text[word.end() :].strip()
    return {**values, takers[-1].name: text[1:-1] if re.fullmatch(_QUOTED, text) else text}
