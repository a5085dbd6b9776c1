"""Discord sends a message that is too long as a file, `message.txt`."""

from contextlib import suppress
from dataclasses import replace

from bot.chat.platform import Message
from bot.documents.decoding import decoded
from bot.documents.file_reader import fetched
from personas.log.events import LONGEST_MESSAGE
from personas.refusal import Refusal
from personas.text import with_plain_lines

_NAME = "message.txt"


async def with_long_text(message: Message) -> Message:
    """With that file as its text. One that is too long for a message, or can't be read, stays a file."""
    for file in (
        each for each in message.attachments if each.name == _NAME and each.size <= 4 * LONGEST_MESSAGE
    ):
        with suppress(Refusal):
            text = f"{message.text}\n{with_plain_lines(decoded(await fetched(file)))}".strip()
            if len(text) <= LONGEST_MESSAGE:
                others = tuple(each for each in message.attachments if each is not file)
                message = replace(message, text=text, attachments=others)
    return message
