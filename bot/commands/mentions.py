"""What a message asks of us: a typed command, a summary, or the answer to a question."""

import re
from dataclasses import replace
from difflib import get_close_matches

from bot.chat.platform import Invocation, Message, Reply
from bot.commands import COMMANDS
from bot.commands.parsing import command_named, is_command, lacks_its_group, parse
from personas.actions.table_talk import without_table_talk
from personas.observers import OBSERVERS
from personas.refusal import Refusal
from personas.scene.options import Upload

_PLEASE = r"(?:(?:hey|hi|please|pls|can you|could you|would you|give (?:me|us)(?: an?)?|an?)[ ,]+){0,4}"
_THIS = r"(?:[ ,]+(?:of|this|that|the|it|all|everything|above|thread|discussion|up|so far|for (?:me|us)|please|pls))*"
_FOR_A_SUMMARY = re.compile(
    rf"{_PLEASE}(?:summar(?:y|i[sz]e)|sum(?=.* up)|recap|tl;? ?dr|catch (?:me|us) up){_THIS}[ .!?]*",
    re.IGNORECASE,
)
_LONGEST_REQUEST = 100
# An option that can be longer takes sentences.
_LONGEST_ARGUMENT = 200
_QUESTION_MARK = "To ask me a question, end it with a question mark."
_HOW_TO_ASK = (
    "Mention me with a question in a thread, or with a file, and I answer from that. "
    "`/debate TOPIC` starts a scene, and `/help` lists the rest."
)


def is_for_us(message: Message) -> bool:
    """Whether a person mentions us, other than in table talk."""
    is_table_talk = message.question and not (
        without_table_talk(message.text) and without_table_talk(message.question)
    )
    return message.by == "person" and message.question is not None and not is_table_talk


def command_in(message: Message) -> str | None:
    """In a scene, "!nice" and "@Greenroom what now?" are just talk."""
    question = message.question or ""
    if message.by != "person":
        return None
    if len(question) <= _LONGEST_REQUEST and _FOR_A_SUMMARY.fullmatch(question):
        return "summary"
    if message.command is not None and is_command(message.command):
        return None if message.question and _is_a_question(message.command) else message.command
    if message.command and message.question is None and lacks_its_group(message.command):
        return message.command
    # Discord has no typed commands, but these only post in the thread.
    name = command_named(question) if not (question.endswith("?") or _is_a_question(question)) else None
    return question if name and name[0] in OBSERVERS else None


def holds_command(message: Message) -> bool:
    return command_in(message) is not None


def invocation_in(message: Message) -> Invocation:
    typed = command_in(message)
    name, given = parse(typed) if typed else ("summary", {"question": _question_in(message)})
    # A brief can be any number of files, so its command takes them as they are.
    files = [
        each.name
        for each in COMMANDS[name].options.declared()
        if each.kind is Upload and each.name != "brief"
    ]
    return Invocation(
        message.place,
        message.person,
        name,
        {**given, **dict(zip(files, message.attachments, strict=False))},
        message.moderator,
        mentioned=message.mentioned,
        source=message.id,
        reads_history=message.reads_history,
        attachments=message.attachments[len(files) :],
        embedded=message.embedded,
        reply_to=message.reply_to,
    )


def with_how_to_ask(reply: Reply | None, message: Message) -> Reply | None:
    """A refused command may have been meant as a question, as "roll back or wait it out" was."""
    typed = (message.question and command_in(message)) or ""
    may_ask = "?" not in typed and not message.attachments and _is_a_question(f"{typed}?")
    return (
        replace(reply, text=f"{reply.text} {_QUESTION_MARK}")
        if reply and reply.refused and may_ask
        else reply
    )


def _is_a_question(typed: str) -> bool:
    """Although it starts with a command's name, as "roll back or fix forward?" does."""
    name, rest = command_named(typed) or ("", typed)
    takes_prose = name and any(
        each.kind is str and each.most > _LONGEST_ARGUMENT for each in COMMANDS[name].options.declared()
    )
    takes_nothing = name and not COMMANDS[name].options.declared()
    return _asks_for_help(typed) or (
        " " in rest and bool(takes_nothing or (rest.endswith("?") and not takes_prose))
    )


def _asks_for_help(typed: str) -> bool:
    """As in "help me understand this", and not "help debate"."""
    match typed.lower().split(maxsplit=2):
        case ["help", word, _]:
            return not is_command(word.lstrip("/!"))
    return False


def _question_in(message: Message) -> str:
    question = without_table_talk(message.question or "")
    word = next(iter(question.lower().split(maxsplit=1)), "")[:40]
    if not (question.endswith("?") or _is_a_question(question)):
        if message.command is None and (found := command_named(question.lstrip("/"))):
            raise Refusal(f"To give a command, use `/{found[0]}`. {_QUESTION_MARK}")
        if word.isalpha() and (close := get_close_matches(word, COMMANDS, n=1, cutoff=0.85)):
            raise Refusal(f"Did you mean `/{close[0]}`? {_QUESTION_MARK}")
    if not (message.attachments or message.embedded or (question and message.place.thread)):
        raise Refusal(_HOW_TO_ASK)
    return question
