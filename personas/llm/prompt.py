"""What a model is sent, in no provider's terms."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from personas.text import tokens

Role = Literal["user", "assistant"]
# The formats that both OpenAI and Anthropic accept.
MediaType = Literal["image/png", "image/jpeg", "image/gif", "image/webp"]

# An estimate for a picture of about a megapixel. Providers charge by its dimensions, each in its own way.
PICTURE_TOKENS = 1600
_OUR_TAG = re.compile(r"<(?=\s{0,9}/?\s{0,9}(?:post|event|document)\b)", re.IGNORECASE)
_PICTURE, _UNSEEN = (
    "The picture {name}:",
    "(The picture {name} was attached, but you can't see it. Say so if it matters.)",
)


@dataclass(frozen=True)
class Text:
    """A part of a message that is words."""

    text: str


@dataclass(frozen=True)
class Picture:
    """A part of a message that is an image file."""

    data: bytes = field(repr=False)
    media_type: MediaType
    name: str


Part = Text | Picture


@dataclass(frozen=True)
class Prompt:
    """One request to a model: a system prompt, the conversation so far, and what to do now."""

    system: str
    # What to do now. It comes last, because all that precedes it can be cached.
    cue: str
    # Alternating, from a user's message to a user's message.
    history: tuple[tuple[Role, str], ...] = ()
    reply_tokens: int = 400
    temperature: float | None = None
    # Shown just before the cue, after all that can be cached.
    pictures: tuple[Picture, ...] = ()
    # It judges, plans or concludes, so the model may think first.
    deliberates: bool = False
    # The names of the sections that didn't fit whole.
    cuts: tuple[str, ...] = ()

    def closing(self) -> list[Part]:
        """The parts that end the last user message, after the history's last text if there is one."""
        labelled = (
            part for each in self.pictures for part in (Text(_PICTURE.format(name=_quoted(each.name))), each)
        )
        return [*labelled, Text(f"\n\n{self.cue}" if self.history else self.cue)]

    def showing(self, pictures: Sequence[Picture], most: int) -> "Prompt":
        """With the last `most` of the pictures, and a note in place of each of the others."""
        if not pictures:
            return self
        first = max(len(pictures) - most, 0)
        notes = (_UNSEEN.format(name=_quoted(picture.name)) for picture in pictures[:first])
        return replace(self, cue="\n\n".join([*notes, self.cue]), pictures=tuple(pictures[first:]))

    def without_pictures(self) -> "Prompt":
        """For a reader of text alone."""
        return self.showing(self.pictures, most=0)

    def messages(self) -> list[tuple[Role, str]]:
        """The text of each message after the system prompt."""
        if not self.history:
            return [("user", self.cue)]
        return [*self.history[:-1], ("user", f"{self.history[-1][1]}\n\n{self.cue}")]

    def size(self) -> int:
        words = tokens(self.system) + sum(tokens(text) + 4 for _, text in self.messages())
        return words + PICTURE_TOKENS * len(self.pictures)

    def adding(self, sentence: str) -> "Prompt":
        return replace(self, cue=f"{self.cue} {sentence}") if sentence else self

    def after(self, reply: str, remark: str, cue: str) -> "Prompt":
        """This prompt, the model's reply to it, and then a remark on that reply with what to do now."""
        history: tuple[tuple[Role, str], ...] = (*self.messages(), ("assistant", reply), ("user", remark))
        return replace(self, history=history, cue=cue)


def defused(text: str) -> str:
    """With none of our tags in it."""
    return _OUR_TAG.sub("[", text)


def scripted(speaker: str, text: str) -> str:
    """A line of the story in the fewest tokens. It is on one line, so that it can't forge another's."""
    return defused(f"{speaker}: {text}" if speaker else f"({text})").replace("\n", " ")


def tagged(speaker: str, text: str) -> str:
    """A line of the story as it was written. It can't close its own tag, and so forge another's line."""
    text = defused(text)
    return f"<post by={_quoted(speaker)}>\n{text}\n</post>" if speaker else f"<event>\n{text}\n</event>"


def document_tag(name: str, text: str, shown: str = "") -> str:
    """A document, or the part of it that `shown` names."""
    part = f' shown="{shown}"' if shown else ""
    return f"<document name={_quoted(name)}{part}>\n{defused(text)}\n</document>"


def pictures_that_fit(room: int) -> int:
    """They may take half of a prompt."""
    return room // 2 // PICTURE_TOKENS


def _quoted(name: str) -> str:
    return '"' + defused(name).replace('"', "'") + '"'


def reported(speaker: str, text: str) -> str:
    """A line of the story on one line, so that it can't forge another's."""
    return (f'{speaker} said, "{text}"' if speaker else f"({text})").replace("\n", " ")
