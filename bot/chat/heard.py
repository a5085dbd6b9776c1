"""What the cast hears of a message."""

from dataclasses import replace

from bot.chat.platform import Message
from personas.actions.messages import attached_note
from personas.actions.table_talk import without_table_talk
from personas.log.events import LONGEST_MESSAGE
from personas.text import printable, shorten


def without_asides(message: Message) -> Message:
    """If its text is all table talk, so is whatever came with it."""
    typed = printable(message.text).strip()
    if (text := without_table_talk(typed)) or not typed:
        return replace(message, text=text)
    return replace(message, text="", embedded="", attachments=())


def line_of(message: Message) -> str:
    """All of it as one text, with its files by their names."""
    parts = (
        message.text,
        printable(message.embedded).strip(),
        attached_note([each.name for each in message.attachments]),
    )
    return shorten("\n".join(filter(None, parts)), LONGEST_MESSAGE)


def hides_a_link(text: str) -> bool:
    """Whether an aside has one, so that its preview must not be heard either."""
    return "://" in text and without_table_talk(text).count("://") < text.count("://")


def quoted(heading: str, text: str) -> str:
    """Somebody else's words in a message, such as a forward. Their asides stay theirs."""
    if text.strip() and not (text := without_table_talk(text)):
        return ""
    return "\n".join([f"[{heading}]", *(f"> {line}".rstrip() for line in text.strip().splitlines())])
