"""Settings, from the environment over a `.env` file. `.env.example` explains each."""

import os
import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Self

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)
from pydantic_core import PydanticCustomError

from bot.env_file import read_env_file
from personas.refusal import Refusal

PERSONS_SHARE = 0.4


def _ids(typed: str) -> list[str]:
    words = re.findall(r"\w+", typed)
    # Some of Slack's older ids have no digit.
    if not words or not all(re.search(r"\d|^[A-Z]{9,}$", word) for word in words):
        raise PydanticCustomError("ids", "should list ids such as 1234567890 or C0123ABCD")
    return [word.upper() for word in words]


def _at_home(path: Path) -> Path:
    try:
        return path.expanduser()
    except RuntimeError:
        raise PydanticCustomError("home", "should start with ~/ for your home folder") from None


_Ids = Annotated[frozenset[str], BeforeValidator(_ids)]
_Path = Annotated[Path, AfterValidator(_at_home)]
_Address = Annotated[str, Field(pattern=r"^(http|ws)s?://\S+$")]
_Dollars = Annotated[float, Field(ge=0), BeforeValidator(lambda typed: typed.strip("$ "))]
_Numbers = Annotated[tuple[int, ...], BeforeValidator(lambda typed: typed.replace(",", " ").split())]
_Words = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda typed: [word.strip() for word in typed.split(",") if word.strip()]),
]


def checked_key(name: str, key: str) -> str:
    if not re.fullmatch(r"[!-~]+", key):
        raise Refusal(f"{name} has a space or another character that no key has: paste it again.")
    return key


def data_folder() -> Path:
    return user_data_path("greenroom", appauthor=False)


def default_database() -> Path:
    return data_folder() / "greenroom.db"


class Settings(BaseModel):
    """The operator's settings, checked."""

    model_config = ConfigDict(
        frozen=True, allow_inf_nan=False, alias_generator=lambda name: f"GREENROOM_{name.upper()}"
    )

    discord_token: str | None = Field(default=None, alias="DISCORD_TOKEN", repr=False)
    discord_api_url: _Address | None = None
    discord_gateway_url: _Address | None = None
    discord_shard_count: int | None = Field(default=None, ge=1)
    discord_shard_ids: _Numbers = ()
    slack_bot_token: str | None = Field(default=None, alias="SLACK_BOT_TOKEN", repr=False)
    slack_app_token: str | None = Field(default=None, alias="SLACK_APP_TOKEN", repr=False)
    slack_api_url: _Address | None = None
    slack_command: str = "/greenroom"

    models: str = ""
    small_models: str = ""
    context_tokens: int = Field(default=16_000, ge=1000)
    database_url: str = Field(default_factory=lambda: f"sqlite:///{default_database()}", repr=False)
    pace: float | None = Field(default=None, ge=0)
    personas: _Path | None = None
    seed: str | None = None
    deadline: float | None = Field(default=None, gt=0)

    scene_budget: _Dollars = 1
    community_budget: _Dollars = 5
    daily_budget: _Dollars = 20
    person_budget: _Dollars | None = None
    communities: _Ids = frozenset()
    channels: _Ids = frozenset()
    roles: _Ids = frozenset()
    commands_per_minute: int = Field(default=30, ge=1)
    scenes_per_person: int = Field(default=5, ge=1)
    scenes_per_community: int = Field(default=50, ge=1)

    rules: str = Field(default="", max_length=1000)
    banned_words: _Words = ()
    retention_days: float | None = Field(default=None, gt=0)
    trace: _Path | None = None
    health_port: int | None = Field(default=None, ge=1, le=65535)
    health_host: str = "127.0.0.1"
    failover_seconds: float = Field(default=12, ge=1)

    # All of them, since NAME_BASE_URL and NAME_API_KEY can define a provider of any name.
    variables: Mapping[str, str] = Field(alias="variables", repr=False)

    @property
    def dollars_a_person(self) -> float:
        return self.community_budget * PERSONS_SHARE if self.person_budget is None else self.person_budget

    @property
    def secrets(self) -> list[str]:
        """What must never be logged."""
        keys = [value for name, value in self.variables.items() if name.endswith(("_KEY", "_TOKEN"))]
        headers = (value for name, value in self.variables.items() if name.endswith("_HEADERS"))
        keys += (word for value in headers for word in re.findall(r"[\w.+/=-]{16,}", value))
        return [*keys, *re.findall(r"://[^/@:\s]*:(\S+)@", "\n".join(self.variables.values()))]

    def unknown_names(self) -> dict[str, str | None]:
        """Variables that look like ours and are not, each with the setting that it resembles."""
        known = [field.alias or "" for field in type(self).model_fields.values()]
        strays = (name for name in self.variables if name.startswith("GREENROOM_") and name not in known)
        return {name: next(iter(get_close_matches(name, known, cutoff=0.85)), None) for name in strays}

    @field_validator("discord_token", "slack_bot_token", "slack_app_token")
    @classmethod
    def _pasted_whole(cls, token: str, info: ValidationInfo) -> str:
        return checked_key(str(info.field_name).upper(), token)

    @field_validator("slack_command")
    @classmethod
    def _slash_and_word(cls, name: str) -> str:
        if not re.fullmatch(r"/?[\w-]{1,31}", name):
            raise PydanticCustomError("word", "should be one word of at most 31 letters")
        return f"/{name.removeprefix('/').lower()}"

    @classmethod
    def load(cls) -> Self:
        given = (*read_env_file(Path(".env")), *os.environ.items())
        # A blank value means unset, as in a copy of `.env.example`.
        return cls.of({name.upper(): value.strip() for name, value in given if value.strip()})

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
