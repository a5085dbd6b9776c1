"""Structured answers: flat schemas, described in the prompt and validated here."""

import json
from functools import lru_cache
from typing import Any, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from personas.llm.profiles import PromptContext
from personas.llm.prompt import Prompt
from personas.llm.wrappers import unwrapped
from personas.text import printable


class Answer(BaseModel):
    """A flat object that a model fills in. Each field has a description, and none is nested."""

    model_config = ConfigDict(frozen=True, defer_build=True, str_strip_whitespace=True)

    @field_validator("*", mode="before")
    @classmethod
    def _printable(cls, value: object) -> object:
        return printable(value) if isinstance(value, str) else value


A = TypeVar("A", bound=Answer)


class Writer(Protocol):
    """A model, for work outside the turns: inventing a cast, observing a scene."""

    @property
    def context(self) -> PromptContext: ...

    async def write(self, prompt: Prompt) -> str: ...

    async def answer(self, prompt: Prompt, schema: type[A]) -> A | None:
        """None if the model's answer was invalid twice."""


class InvalidAnswer(Exception):
    """An answer that doesn't match its schema. The message tells the model what to put right."""


@lru_cache(maxsize=256)
def json_schema(schema: type[Answer]) -> dict[str, Any]:
    """The schema in the strict form: every field required, and no others."""
    properties = {
        name: {key: value for key, value in field.items() if key not in ("title", "default", "pattern")}
        for name, field in schema.model_json_schema()["properties"].items()
    }
    required = list(properties)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


def describe(schema: type[Answer]) -> str:
    """The schema in words, since some providers ignore the formal one."""
    lines = ["Answer with one JSON object and nothing else. Its keys:"]
    for name, field in json_schema(schema)["properties"].items():
        choices = f" One of: {', '.join(map(str, field['enum']))}." if "enum" in field else ""
        lines.append(f'"{name}" ({field["type"]}): {field["description"]}{choices}{_limits(field)}')
    return "\n".join(lines)


def read_answer(raw: str, schema: type[A]) -> A:
    text = unwrapped(raw)
    try:
        # Models like to wrap the object in a code fence or a sentence.
        found, _ = json.JSONDecoder(strict=False).raw_decode(text, max(text.find("{"), 0))
        return schema.model_validate(_within_lengths(found, json_schema(schema)))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InvalidAnswer(f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}"[:200]) from None
    except (ValueError, RecursionError):
        raise InvalidAnswer("it was not a JSON object") from None


def _limits(field: dict[str, Any]) -> str:
    """Many servers take no bounds in a schema, and a model can't count on those that do."""
    bounds = (
        "minimum" in field and f"from {field['minimum']} to {field['maximum']}",
        "maxItems" in field and f"{field.get('minItems', 0)} to {field['maxItems']} items",
        "maxLength" in field and f"at most {field['maxLength']} characters",
        "maxLength" in field.get("items", ()) and f"each at most {field['items']['maxLength']} characters",
    )
    return f" Limits: {told}." if (told := ", ".join(bound for bound in bounds if bound)) else ""


def _within_lengths(value: Any, field: dict[str, Any]) -> Any:
    """Prose that runs over is shortened at a word, with an ellipsis to show it. The rest of the answer is good."""
    match value:
        case dict():
            known = field.get("properties", {})
            return {
                name: _within_lengths(each, known[name]) if name in known else each
                for name, each in value.items()
            }
        case list() if "items" in field:
            return [_within_lengths(each, field["items"]) for each in value]
        case str() if len(value := value.strip()) > (most := field.get("maxLength", len(value))):
            whole_words = value[:most].rpartition(" ")[0]
            return f"{whole_words if len(whole_words) > most // 2 else value[: most - 1]}…"
    return value
