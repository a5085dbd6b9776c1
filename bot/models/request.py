"""One call to a model: a prompt, with the parameters that this model is known or has been found to take."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from bot.models.providers import Provider
from bot.models.quirks import cache_marker, quirks_of
from personas.llm.prompt import Prompt

# Added to the cap, by the level of thinking. "off" is for a model that can't stop.
THINKING_TOKENS = {"off": 3000, "low": 4000, "high": 16_000}
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


@dataclass(frozen=True)
class Adaptations:
    """What a model's server has been found to need since this process started."""

    # Parts of a request, as `Request.parts` names them.
    refused: frozenset[str] = frozenset()
    # The least room for thinking, whatever was asked.
    thinking_tokens: int = 0
    highest_cap: int = 10**9

    def __or__(self, other: "Adaptations") -> "Adaptations":
        return Adaptations(
            self.refused | other.refused,
            max(self.thinking_tokens, other.thinking_tokens),
            min(self.highest_cap, other.highest_cap),
        )


@dataclass(frozen=True)
class Task:
    """What is asked of a model besides its prompt."""

    schema: dict[str, Any] | None = None
    thinking: str = "off"


@dataclass(frozen=True)
class Request:
    """What a backend sends."""

    model: str
    prompt: Prompt
    # The optional parts that it has. A server may refuse any of them.
    parts: frozenset[str]
    # In tokens: the reply's and the thinking's together, and the thinking's share of that.
    cap: int
    thinking_tokens: int
    thinking: Mapping[str, Any]
    schema: dict[str, Any] | None
    marker: Mapping[str, object] | None
    # The seconds of silence after which the stream counts as stalled.
    patience: float | None = None

    @classmethod
    def of(
        cls,
        provider: Provider,
        model: str,
        prompt: Prompt,
        task: Task,
        found: Adaptations,
        patience: float | None = None,
    ) -> Self:
        quirks, marker = quirks_of(f"{provider.name}:{model}"), cache_marker(provider, model)
        refused, level = quirks.refused | found.refused, f"thinking_{task.thinking}"
        thinking = {} if level in refused else quirks.thinking.get(task.thinking, {})
        thinks = quirks.always_thinks or task.thinking != "off" or level in refused
        wanted = {
            "system_role": True,
            "stream_options": True,
            "max_tokens": True,
            "max_completion_tokens": "max_tokens" in refused,
            "json_schema": task.schema,
            "schema_bounds": task.schema and "json_schema" not in refused,
            "json_object": task.schema and "json_schema" in refused,
            level: thinking,
            "cache_markers": marker,
            "pictures": prompt.pictures,
            "temperature": prompt.temperature is not None and not thinks,
        }
        parts = frozenset(part for part, is_wanted in wanted.items() if is_wanted) - refused
        thinking_tokens = max(THINKING_TOKENS[task.thinking] * thinks, found.thinking_tokens)
        reply_tokens = prompt.reply_tokens if task.schema else int(prompt.reply_tokens * quirks.cap_share)
        schema = (
            task.schema if task.schema is None or "schema_bounds" in parts else _without_bounds(task.schema)
        )
        cap = min(reply_tokens + thinking_tokens, found.highest_cap)
        marker = marker if "cache_markers" in parts else None
        prompt = prompt if "pictures" in parts else prompt.without_pictures()
        return cls(model, prompt, parts, cap, thinking_tokens, thinking, schema, marker, patience)


def _without_bounds(schema: dict[str, Any]) -> dict[str, Any]:
    """The prompt gives them in words."""

    def relaxed(field: dict[str, Any]) -> dict[str, Any]:
        kept = {key: value for key, value in field.items() if key not in _BOUNDS}
        return {**kept, "items": relaxed(kept["items"])} if "items" in kept else kept

    return {**schema, "properties": {name: relaxed(field) for name, field in schema["properties"].items()}}
