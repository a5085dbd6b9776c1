"""Providers, and the quirks of each and of their models, as data."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from yarl import URL

from bot.settings import checked_key
from personas.refusal import Refusal
from personas.text import listing

EMBEDDED_MODEL = "local:HuggingFaceTB/SmolLM2-360M-Instruct"
_THINKING_TOKENS = 3000


@dataclass(frozen=True)
class Provider:
    """A service that hosts models: its address, key and protocol."""

    name: str
    base_url: str = ""
    protocol: Literal["openai", "anthropic", "embedded"] = "openai"
    # Set for hosted providers, which need a key.
    cheap_model: str | None = None
    # Its id in genai-prices.
    price_list: str | None = None
    # Most compatible servers silently ignore OpenAI's newer name.
    length_parameter: str = "max_tokens"
    json_mode: Literal["json_schema", "json_object"] = "json_schema"
    window: int | None = None
    seconds_per_turn: float = 120
    key: str | None = field(default=None, repr=False)

    @property
    def is_free(self) -> bool:
        """Whether it runs on the operator's own machine. Whatever takes a key is taken to send a bill."""
        is_here = URL(self.base_url).host in ("localhost", "127.0.0.1", "::1")
        return self.protocol == "embedded" or (self.key is None and (is_here or self.name == "ollama"))

    @property
    def key_setting(self) -> str:
        return _setting(self.name, "API_KEY")

    @property
    def address_setting(self) -> str:
        return _setting(self.name, "BASE_URL")


# A model on the operator's own processor can take minutes to read a prompt.
_SLOW = 600

_KNOWN = (
    Provider(
        "openai",
        "https://api.openai.com/v1",
        cheap_model="gpt-6-luna",
        price_list="openai",
        length_parameter="max_completion_tokens",
    ),
    Provider("anthropic", "https://api.anthropic.com", "anthropic", "claude-haiku-5-5", "anthropic"),
    Provider(
        "gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        cheap_model="gemini-3.5-flash-lite",
        price_list="google",
    ),
    Provider(
        "deepseek",
        "https://api.deepseek.com",
        cheap_model="deepseek-flash",
        price_list="deepseek",
        json_mode="json_object",
    ),
    Provider(
        "openrouter", "https://openrouter.ai/api/v1", cheap_model="openai/gpt-6-luna", price_list="openrouter"
    ),
    # Past its default window, Ollama drops the oldest messages without a word.
    Provider("ollama", "http://127.0.0.1:11434/v1", window=4096, seconds_per_turn=_SLOW),
    # A longer prompt costs it minutes and gains nothing.
    Provider("local", protocol="embedded", window=3072, seconds_per_turn=_SLOW),
)
KNOWN = {provider.name: provider for provider in _KNOWN}


@dataclass(frozen=True)
class Quirks:
    """What one family of models needs in its requests."""

    # What makes the model think least.
    parameters: Mapping[str, Any] = field(default_factory=dict)
    # Thinking counts against the reply's cap, and a model that thinks refuses a temperature.
    thinks: bool = False

    def most_output(self, reply_tokens: int) -> int:
        return reply_tokens + _THINKING_TOKENS * self.thinks


_LOW_EFFORT = Quirks({"reasoning_effort": "low"}, thinks=True)
_NO_EFFORT = Quirks({"reasoning_effort": "none"})

# By "provider:model". The first match counts.
_QUIRKS = (
    (r"openai:gpt-(6(\.\d+)?-(luna|terra)|5\.[1-9](?!.*(pro|codex|chat)))", _NO_EFFORT),
    (r"openai:(gpt-([5-9]|\d\d)|o\d)", _LOW_EFFORT),
    (r"anthropic:claude-haiku-5", Quirks({"thinking": {"type": "disabled"}})),
    (
        r"anthropic:claude-(sonnet|opus|fable)-[5-9]",
        Quirks({"output_config": {"effort": "low"}}, thinks=True),
    ),
    (r"gemini:gemini-2\.5-flash", _NO_EFFORT),
    (r"gemini:", _LOW_EFFORT),
    (r"deepseek:", Quirks({"thinking": {"type": "disabled"}})),
    (r"openrouter:", Quirks({"reasoning": {"effort": "low"}}, thinks=True)),
    (r"ollama:", _NO_EFFORT),
)


def quirks_of(provider: Provider, model: str) -> Quirks:
    name = f"{provider.name}:{model}"
    return next((quirks for pattern, quirks in _QUIRKS if re.match(pattern, name)), Quirks())


def cache_marker(provider: Provider, model: str) -> Mapping[str, object] | None:
    """For OpenAI's protocol. The providers that take no marker cache a repeated prefix by themselves."""
    if provider.name == "openai" and re.match(r"gpt-(5\.[6-9]|[6-9]|\d\d)", model):
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    if provider.name == "openrouter" and "anthropic/" in model:
        return {"cache_control": {"type": "ephemeral"}}
    return None


def configured_models(
    listed: str, variables: Mapping[str, str], deadline: float | None = None
) -> list[tuple[Provider, str]]:
    """The models that the operator allows, the default first."""
    names = [name.strip() for name in listed.split(",") if name.strip()] or [
        f"{provider.name}:{provider.cheap_model}"
        for provider in _KNOWN
        if provider.cheap_model and provider.key_setting in variables
    ]
    models = (_configured(name, variables) for name in dict.fromkeys(names or [EMBEDDED_MODEL]))
    return [
        (replace(provider, seconds_per_turn=deadline or provider.seconds_per_turn), model)
        for provider, model in models
    ]


def _configured(name: str, variables: Mapping[str, str]) -> tuple[Provider, str]:
    prefix, _, model = (part.strip() for part in name.partition(":"))
    if not prefix or not model:
        raise Refusal(f'"{name}" in GREENROOM_MODELS should be provider:model, such as openai:gpt-6-luna.')
    provider = KNOWN.get(prefix.lower()) or Provider(prefix.lower(), seconds_per_turn=_SLOW)
    address, key = variables.get(provider.address_setting), variables.get(provider.key_setting)
    if provider.name not in KNOWN and not address:
        known = listing(list(KNOWN), "or")
        raise Refusal(f'There is no provider "{prefix}": use {known}, or set {provider.address_setting}.')
    if provider.cheap_model and not key and not address:
        raise Refusal(f"{name} needs a key: set {provider.key_setting} in the environment or in .env.")
    if address:
        _check_address(provider.address_setting, address, has_key=key is not None)
    key = key and checked_key(provider.key_setting, key)
    return replace(provider, base_url=address or provider.base_url, key=key), model


def _check_address(setting: str, address: str, *, has_key: bool) -> None:
    if not re.fullmatch(r"https?://\S+", address):
        raise Refusal(f"{setting} should start with http:// or https://.")
    try:
        url = URL(address)
    except ValueError:
        raise Refusal(
            f"{setting} should be an address such as http://127.0.0.1:8000/v1. Check its port."
        ) from None
    if url.user and has_key:
        raise Refusal(
            f"{setting} has a user name and there is a key too. A request can carry only one of them."
        )


def _setting(provider: str, suffix: str) -> str:
    return f"{re.sub(r'[^A-Za-z0-9]', '_', provider).upper()}_{suffix}"
