"""Providers: their addresses, keys and windows, and reading the operator's list of models."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from yarl import URL

from bot.settings import checked_key
from personas.refusal import Refusal
from personas.text import listing

EMBEDDED_MODEL = "local:HuggingFaceTB/SmolLM2-360M-Instruct"
_HEADER = re.compile(r"([\w-]+)[ ]*[:=][ ]*([ -~]*)", re.ASCII)
_BETWEEN_HEADERS = re.compile(r"\n|[;,][ ]*(?=[\w-]+[ ]*:)")
_SMALLEST_WINDOW = 1024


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
    # In tokens, if the price list doesn't say.
    window: int | None = None
    # The operator gave the window, so nothing else is believed.
    is_window_set: bool = False
    seconds_per_turn: float = 120
    # For a call that is to think hard.
    seconds_to_think: float = 600
    key: str | None = field(default=None, repr=False)
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    # It passes calls on to a service that sends a bill, although it needs no key.
    is_a_relay: bool = False

    @property
    def is_free(self) -> bool:
        """Whether it runs on the operator's own machine. Whatever takes a key is taken to send a bill."""
        is_here = URL(self.base_url).host in ("localhost", "127.0.0.1", "::1")
        is_keyless = self.key is None and not (self.headers or self.is_a_relay)
        return self.protocol == "embedded" or (is_keyless and (is_here or self.name == "ollama"))

    @property
    def key_setting(self) -> str:
        return _setting(self.name, "API_KEY")

    @property
    def address_setting(self) -> str:
        return _setting(self.name, "BASE_URL")

    @property
    def window_setting(self) -> str:
        return _setting(self.name, "CONTEXT_TOKENS")


# A model on the operator's own processor can take minutes to read a prompt.
_SLOW = 600

_KNOWN = (
    Provider(
        "openai",
        "https://api.openai.com/v1",
        cheap_model="gpt-6-luna",
        price_list="openai",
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
    ),
    Provider(
        "openrouter", "https://openrouter.ai/api/v1", cheap_model="openai/gpt-6-luna", price_list="openrouter"
    ),
    # Past its window, Ollama drops the oldest messages without a word. This is its smallest, until it has been asked.
    Provider("ollama", "http://127.0.0.1:11434/v1", window=4096, seconds_per_turn=_SLOW),
    # A longer prompt costs it minutes and gains nothing.
    Provider("local", protocol="embedded", window=3072, seconds_per_turn=_SLOW),
)
KNOWN = {provider.name: provider for provider in _KNOWN}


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
        (
            replace(provider, seconds_per_turn=deadline, seconds_to_think=deadline) if deadline else provider,
            model,
        )
        for provider, model in models
    ]


def small_models(listed: str, allowed: Sequence[tuple[Provider, str]]) -> list[str]:
    """The names in GREENROOM_SMALL_MODELS, in which the provider may be left out."""
    names = {
        name.casefold(): f"{p.name}:{model}" for p, model in allowed for name in (model, f"{p.name}:{model}")
    }
    wanted = [name.strip() for name in listed.split(",") if name.strip() not in ("", EMBEDDED_MODEL)]
    if stray := next((name for name in wanted if name.casefold() not in names), None):
        raise Refusal(f'"{stray}" is in GREENROOM_SMALL_MODELS, but not in GREENROOM_MODELS.')
    return [names[name.casefold()] for name in wanted]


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
    if provider.name == "ollama" and model.endswith(("-cloud", ":cloud")):
        provider = replace(provider, is_a_relay=True, window=None)
    if window := variables.get(provider.window_setting):
        provider = replace(provider, window=_window(provider.window_setting, window), is_window_set=True)
    url = URL(address or provider.base_url)
    # People paste the whole address of the call.
    url = (
        url.with_path(url.path.rstrip("/").removesuffix("/chat/completions"), keep_query=True)
        if address
        else url
    )
    headers = _headers(setting := _setting(provider.name, "HEADERS"), variables.get(setting, ""))
    if key and (
        provider.name == "azure" or (url.host or "").endswith(".azure.com") or "api-version" in url.query
    ):
        headers = {"api-key": key, **headers}
    return replace(provider, base_url=str(url), key=key, headers=tuple(headers.items())), model


def _window(setting: str, typed: str) -> int:
    digits = re.sub(r"[ ,_]", "", typed).lower()
    number, unit = (digits[:-1], 1000) if digits.endswith("k") else (digits, 1)
    if not (number.isdecimal() and (window := int(number) * unit) >= _SMALLEST_WINDOW):
        raise Refusal(f'{setting} should be a number of tokens, at least {_SMALLEST_WINDOW}, not "{typed}".')
    return window


def _headers(setting: str, typed: str) -> dict[str, str]:
    """From "Name: value; Name: value", or a JSON object. No error quotes them, since they hold keys."""
    try:
        lines = [f"{name}: {value}" for name, value in json.loads(typed).items()]
    except (ValueError, AttributeError):
        lines = [line for line in _BETWEEN_HEADERS.split(typed) if line.strip()]
    found = [_HEADER.fullmatch(line.strip()) for line in lines]
    if not all(found):
        raise Refusal(
            f'{setting} should be "Name: value", with a semicolon between two headers, in plain ASCII.'
        )
    return {each[1]: each[2].strip() for each in found if each}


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
