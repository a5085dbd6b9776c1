"""What each family of models is known to need in its requests, as data."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from bot.models.providers import Provider

_Parameters = Mapping[str, Any]


@dataclass(frozen=True)
class Quirks:
    """What one family of models needs in its requests."""

    # What to send for each level of thinking. A level that is missing is left to the model.
    thinking: Mapping[str, _Parameters] = field(default_factory=dict)
    # Thinking counts against the reply's cap, and a model that thinks refuses a temperature.
    always_thinks: bool = False
    # The parts of a request that it doesn't take, named as in `adaptations.py`.
    refused: frozenset[str] = frozenset()
    # Of the usual cap on free text.
    cap_share: float = 1


def _levels(off: _Parameters, low: _Parameters, high: _Parameters) -> dict[str, _Parameters]:
    return {"off": off, "low": low, "high": high}


def _efforts(least: str) -> dict[str, _Parameters]:
    return _levels(*({"reasoning_effort": effort} for effort in (least, "low", "high")))


def _nested(name: str, least: _Parameters | None = None, **more: Any) -> dict[str, _Parameters]:
    low, high = ({name: {"effort": effort}, **more} for effort in ("low", "high"))
    return _levels(least or low, low, high)


_DISABLED, _ENABLED = {"thinking": {"type": "disabled"}}, {"thinking": {"type": "enabled"}}
# Most compatible servers silently ignore OpenAI's newer name for the cap, and its own reasoning models need it.
_OPENAI = frozenset({"max_tokens"})
_CLAUDE = frozenset({"schema_bounds", "temperature"})
_PICTURES = frozenset({"pictures"})
_NO_SCHEMA = frozenset({"json_schema", "json_object"})

# By "provider:model". The first match counts.
_QUIRKS = (
    (
        r"openai:gpt-(6(\.\d+)?-(luna|terra)|5\.[1-9](?!.*(pro|codex|chat)))",
        Quirks(_efforts("none"), refused=_OPENAI),
    ),
    (r"openai:(gpt-([5-9]|\d\d)|o\d)", Quirks(_efforts("low"), always_thinks=True, refused=_OPENAI)),
    (r"openai:", Quirks(refused=_OPENAI)),
    (r"anthropic:claude-haiku-5", Quirks(_nested("output_config", _DISABLED), refused=_CLAUDE)),
    (r"anthropic:claude-(sonnet|opus|fable)-[5-9]", Quirks(_nested("output_config"), True, _CLAUDE)),
    (r"anthropic:", Quirks(refused=_CLAUDE)),
    (r"gemini:gemini-2\.5-flash", Quirks(_efforts("none"))),
    (r"gemini:", Quirks(_efforts("low"), always_thinks=True)),
    (r"deepseek:", Quirks(_levels(_DISABLED, _ENABLED, _ENABLED), refused=_PICTURES | {"json_schema"})),
    (r"openrouter:.*anthropic/", Quirks(_nested("reasoning"), True, _CLAUDE)),
    (r"openrouter:", Quirks(_nested("reasoning"), always_thinks=True)),
    (r"ollama:.*gpt-oss.*[-:]cloud$", Quirks(_efforts("low"), True, _NO_SCHEMA)),
    (r"ollama:.*gpt-oss", Quirks(_efforts("low"), always_thinks=True)),
    (r"ollama:.*[-:]cloud$", Quirks(_efforts("none"), refused=_NO_SCHEMA)),
    (r"ollama:", Quirks(_efforts("none"))),
    # It never ends free text by itself, and writes about ten words a second.
    (r"local:.*SmolLM", Quirks(refused=_PICTURES, cap_share=0.25)),
    (r"local:", Quirks(refused=_PICTURES)),
)
_UNKNOWN = Quirks({"high": {"reasoning_effort": "high"}})


@lru_cache(maxsize=256)
def quirks_of(name: str) -> Quirks:
    return next((quirks for pattern, quirks in _QUIRKS if re.match(pattern, name)), _UNKNOWN)


def cache_marker(provider: Provider, model: str) -> Mapping[str, object] | None:
    """The providers that take no marker cache a repeated prefix by themselves."""
    if provider.name == "openai" and re.match(r"gpt-(5\.[6-9]|[6-9]|\d\d)", model):
        return {"prompt_cache_breakpoint": {"mode": "explicit"}}
    if provider.protocol == "anthropic" or (provider.name == "openrouter" and "anthropic/" in model):
        return {"cache_control": {"type": "ephemeral"}}
    return None
