"""Who can be cast."""

import re
import tomllib
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, field_validator

from personas.refusal import Refusal
from personas.text import listing, one_line, printable

MASK = "🎭"
LONGEST_NAME = 60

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


class Persona(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    name: Annotated[str, AfterValidator(one_line), Field(min_length=1, max_length=LONGEST_NAME)]
    description: Annotated[str, AfterValidator(printable), Field(min_length=1, max_length=20_000)]
    emoji: str = MASK
    tagline: Annotated[str, AfterValidator(one_line), Field(max_length=80)] = ""
    model: str | None = None
    talkativeness: float = Field(default=0.5, ge=0, le=1)
    temperature: float | None = Field(default=None, ge=0, le=2)

    @field_validator("emoji")
    @classmethod
    def _one_emoji(cls, emoji: str) -> str:
        if not EMOJI.fullmatch(emoji):
            raise ValueError(f"should be one emoji, such as {MASK}")
        return emoji


def read_persona(content: bytes) -> Persona:
    """The persona in a TOML file."""
    try:
        return Persona.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except UnicodeDecodeError:
        raise Refusal("it is not saved as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Refusal(f"it is not valid TOML: {error}") from None
    except ValidationError as error:
        raise Refusal(_first_problem(error)) from None


def _first_problem(error: ValidationError) -> str:
    # A misspelt key also shows as a missing one, and the misspelling is the cause.
    problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    key = problem["loc"][0]
    match problem["type"]:
        case "extra_forbidden":
            return f'"{key}" is not one of the keys {listing(list(Persona.model_fields))}'
        case "missing" | "too_short":
            return f'"{key}" is missing'
        case _:
            return f'"{key}" ' + re.sub("^(Value error,|Input|String|Value) ", "", problem["msg"])
