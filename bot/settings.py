"""Settings, from the environment over a `.env` file. `.env.example` explains each."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Self

from dotenv import dotenv_values
from platformdirs import user_data_path
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator
from pydantic_core import PydanticCustomError

from personas.refusal import Refusal

_Address = Annotated[str, Field(pattern=r"^(http|ws)s?://\S+$")]
_Dollars = Annotated[float, Field(ge=0), BeforeValidator(lambda typed: typed.strip("$ "))]
_Ids = Annotated[frozenset[str], BeforeValidator(lambda typed: re.findall(r"\w+", typed.upper()) or [typed])]


def data_folder() -> Path:
    return user_data_path("greenroom", appauthor=False)


def _default_database() -> str:
    return f"sqlite:///{data_folder() / 'greenroom.db'}"


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, alias_generator=lambda name: f"GREENROOM_{name.upper()}"
    )

    discord_token: str | None = Field(default=None, alias="DISCORD_TOKEN", repr=False)
    discord_api_url: _Address | None = None
    discord_gateway_url: _Address | None = None
    slack_bot_token: str | None = Field(default=None, alias="SLACK_BOT_TOKEN", repr=False)
    slack_app_token: str | None = Field(default=None, alias="SLACK_APP_TOKEN", repr=False)
    slack_api_url: _Address | None = None
    slack_command: str = "/greenroom"

    models: str = ""
    context_tokens: int = Field(default=8000, ge=1000)
    database_url: str = Field(default_factory=_default_database, repr=False)
    pace: float | None = Field(default=None, ge=0)
    personas: Path | None = None
    seed: str | None = None

    scene_budget: _Dollars = 1
    community_budget: _Dollars = 5
    daily_budget: _Dollars = 20
    communities: _Ids = frozenset()
    channels: _Ids = frozenset()

    # All of them, since NAME_BASE_URL and NAME_API_KEY can define a provider of any name.
    variables: Mapping[str, str] = Field(alias="variables", repr=False)

    @field_validator("slack_command")
    @classmethod
    def _slash_and_word(cls, name: str) -> str:
        if not re.fullmatch(r"/?[\w-]{1,31}", name):
            raise PydanticCustomError("word", "should be one word of at most 31 letters")
        return f"/{name.removeprefix('/').lower()}"

    @classmethod
    def load(cls) -> Self:
        try:
            saved = dotenv_values(".env", encoding="utf-8-sig", interpolate=False)
        except UnicodeDecodeError:
            raise Refusal("I can't read .env, because it is not saved as UTF-8.") from None
        except OSError as error:
            raise Refusal(f"I can't read .env: {error.strerror}.") from None
        return cls.of({**_set(saved), **_set(os.environ)})

    @classmethod
    def of(cls, variables: Mapping[str, str]) -> Self:
        try:
            return cls.model_validate({**variables, "variables": variables})
        except ValidationError as error:
            problem = error.errors()[0]
            wanted = problem["msg"].split(",")[0].removeprefix("Input ")
            if problem["type"] == "string_pattern_mismatch":
                wanted = "should be a full address, such as http://127.0.0.1:8000"
            raise Refusal(f'{problem["loc"][0]} {wanted}, not "{problem["input"]}".') from None


def _set(variables: Mapping[str, str | None]) -> dict[str, str]:
    """A blank value means unset, as in a copy of `.env.example`."""
    return {name.upper(): value.strip() for name, value in variables.items() if value and value.strip()}
