"""Parsing the JSON and TOML that people bring, and reading values of the wrong type as they were meant."""

import json
import math
import re
import tomllib
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from bot.documents.decoding import decoded
from personas.refusal import Refusal
from personas.text import listing, with_plain_lines

Fields = dict[str, Any]
ModelT = TypeVar("ModelT", bound=BaseModel)

_LARGEST_TOML = 1_000_000
_DEEPEST = 50
_SPACE = re.compile(r"\s*")
# Parsed, a key or a value takes about 50 bytes, and an object or a list four times that.
_MOST_JSON_VALUES, _CONTAINER_WEIGHT = 1_500_000, 4
_JSON_TOKEN = re.compile(r""""[^"\\]*+(?:\\.[^"\\]*+)*+"?|([\[{])|[^\s"\[\]{},:]++""", re.DOTALL)
# Each of these marks can open a table, and tomllib takes quadratic time over one long dotted key.
_MOST_TOML_MARKS = 50_000
_LONG_DOTTED_KEY = re.compile(
    rf"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){{{_DEEPEST}}}""", re.ASCII
)


def text_of(content: bytes) -> str:
    """A file that is far too complex is refused before the memory for decoding it is spent."""
    _require_few_values(content.decode("latin-1"))
    return decoded(content)


def json_values(text: str) -> Iterator[Any]:
    """One document, or one value after another."""
    _require_few_values(text)
    decoder, position = json.JSONDecoder(strict=False), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise Refusal(
                f"it is not valid JSON at line {error.lineno}, column {error.colno} ({error.msg})"
            ) from None
        except (ValueError, RecursionError):
            raise Refusal("its JSON is nested too deeply, or has an absurd number") from None
        yield value


def json_object(text: str) -> Fields:
    values = json_values(text)
    if not isinstance(document := next(values, None), dict) or next(values, None) is not None:
        raise Refusal("it is empty, or its JSON is not one object")
    level: list[Any] = [document]
    for _ in range(_DEEPEST):
        inside = (value.values() if isinstance(value, dict) else value for value in level)
        level = [value for values_ in inside for value in values_ if isinstance(value, dict | list)]
    if level:
        raise Refusal(f"its JSON is nested more than {_DEEPEST} deep")
    return document


def json_bytes(document: Fields) -> bytes:
    # A lone surrogate comes out as JSON's own escape for it.
    return json.dumps(document, ensure_ascii=False).encode(errors="backslashreplace")


def toml_table(text: str) -> Fields:
    if len(text) > _LARGEST_TOML:
        raise Refusal("it is larger than 1 MB")
    if sum(map(text.count, ".[{")) > _MOST_TOML_MARKS or _LONG_DOTTED_KEY.search(text):
        raise Refusal(f"it has more than {_MOST_TOML_MARKS:,} dots and brackets, or keys {_DEEPEST} deep")
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise Refusal(f"it is not valid TOML: {str(error)[:200]}") from None


def validated(model: type[ModelT], fields: Fields) -> ModelT:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and the misspelling is the cause.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    key = f'"{str(problem["loc"][0])[:60]}"' if problem["loc"] else f"its {model.__name__.lower()}"
    match problem["type"]:
        case "extra_forbidden":
            raise Refusal(f"{key} is not one of the keys {listing(list(model.model_fields))}")
        case "missing" | "too_short":
            raise Refusal(f"{key} is missing")
    raise Refusal(f"{key} " + re.sub("^(Value error,|Input|String|Value) ", "", problem["msg"]))


def as_fields(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def as_text(value: object) -> str:
    match value:
        case str():
            return with_plain_lines(value)
        case list():
            return "\n".join(filter(None, map(as_text, value)))
        case dict():
            return "\n".join(
                f"{as_text(key)}: {text}" for key, item in value.items() if (text := as_text(item))
            )
    return "" if value is None or isinstance(value, bool) else str(value)


def as_number(value: object) -> float | None:
    try:
        number = float(as_text(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def as_flag(value: object, default: bool = False) -> bool:
    return default if value in (None, "") else str(value).strip().lower() in ("true", "1", "yes")


def _require_few_values(text: str) -> None:
    """Counted before they are made: 20 MB of `{},` would take 500."""
    left = _MOST_JSON_VALUES
    for token in _JSON_TOKEN.finditer(text) if len(text) * _CONTAINER_WEIGHT > left else ():
        if (left := left - (_CONTAINER_WEIGHT if token.lastindex else 1)) < 0:
            raise Refusal("its JSON has far more objects and values than any card or transcript")
