"""Who can be cast."""

import re
from collections.abc import Collection
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator

from personas.cast.lorebook import Lorebook
from personas.text import one_line, printable, tokens

MASK = "🎭"
# What a card's {{user}} becomes. A card is written for one user, and a table has many.
USER = "the guest"
LONGEST_NAME = 60
LONGEST_TEXT = 60_000
# Slack's limit for an address.
LONGEST_PICTURE = 255

# Most symbols below U+1F300 are not emoji, and have no picture on any platform.
_PICTOGRAPH = (
    "[\U0001f300-\U0001faff"
    "©®‼⁉™ℹ↔-↙↩↪⌚⌛⌨⏏⏩-⏳⏸-⏺Ⓜ▪▫▶◀◻-◾☀-☄☎☑☔☕☘☝☠☢☣☦☪☮☯☸-☺"
    "♀♂♈-♓♟♠♣♥♦♨♻♾♿⚒-⚗⚙⚛⚜⚠⚡⚧⚪⚫⚰⚱⚽⚾⛄⛅⛈⛎⛏⛑⛓⛔⛩⛪⛰-⛵⛷-⛺⛽✂✅✈-✍✏"
    "✒✔✖✝✡✨✳✴❄❇❌❎❓-❕❗❣❤➕-➗➡➰➿⤴⤵⬅-⬇⬛⬜⭐⭕〰〽㊗㊙🀄🃏🅰🅱"
    "🅾🅿🆎🆑-🆚🈁🈂🈚🈯🈲-🈺🉐🉑"
    "]"
)
_DRESSED = f"{_PICTOGRAPH}[\ufe0f\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
EMOJI = re.compile(f"[\U0001f1e6-\U0001f1ff]{{2}}|[0-9#*]\ufe0f?\u20e3|{_DRESSED}(?:\u200d{_DRESSED})*")


_Prose = Annotated[str, AfterValidator(printable), Field(max_length=LONGEST_TEXT)]


class Profile(BaseModel):
    """All of a persona that a person writes by hand."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: Annotated[str, AfterValidator(one_line), Field(min_length=1, max_length=LONGEST_NAME)]
    description: Annotated[_Prose, Field(min_length=1)]
    emoji: str = MASK
    tagline: Annotated[str, AfterValidator(one_line), Field(max_length=80)] = ""
    examples: _Prose = ""
    # Their first line, in a chat that is given none.
    greeting: _Prose = ""
    # These add to the table's rules, and never replace them.
    instructions: _Prose = ""
    # An address that the platform fetches. We never do.
    picture: str | None = Field(default=None, max_length=LONGEST_PICTURE)
    model: str | None = None
    talkativeness: float = Field(default=0.5, ge=0, le=1)
    temperature: float | None = Field(default=None, ge=0, le=2)

    @field_validator("emoji")
    @classmethod
    def _one_emoji(cls, emoji: str) -> str:
        if not EMOJI.fullmatch(emoji):
            raise ValueError(f"should be one emoji, such as {MASK}")
        return emoji

    @field_validator("picture")
    @classmethod
    def _an_address(cls, picture: str | None) -> str | None:
        if picture is not None and not re.fullmatch(
            r"https://[\w-]+(?:\.[\w-]+)+(?::\d+)?/[!-~]*", picture, re.ASCII
        ):
            raise ValueError("should be an address that starts with https://")
        return picture


class Persona(Profile):
    """An AI character, as a scene holds it."""

    lore: Lorebook | None = None

    @property
    def size(self) -> int:
        """The tokens that it takes of each of its prompts."""
        return tokens(self.description) + tokens(self.instructions) + tokens(self.examples or self.greeting)

    def within(self, models: Collection[str]) -> Self:
        """On the default model, unless its own is one of these."""
        return self if self.model in (None, *models) else self.model_copy(update={"model": None})
