"""Reading a provider's error: can it be retried, and what should the table be told?"""

import re
from collections.abc import Mapping
from contextlib import suppress

from yarl import URL

from bot.models.adaptations import CANNOT_SEE
from bot.models.protocol import BadRequest, ModelError, Overflow, Transient
from bot.models.providers import Provider
from bot.network import diagnosis

# Exhausted money can come as a 429 or a 400, so the words decide before the status does.
_NO_CREDIT = re.compile(r"insufficient_quota|credit.balance|spend.limit|insufficient (balance|credits)", re.I)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|(prompt|input) is too long|exceeds the maximum number of tokens"
    r"|max(imum)?.model.len|`inputs` (tokens|must have less)|reduce the length of the (messages|prompt)"
    r"|(request|prompt) (is )?too large|too large for model|too many (input )?tokens|context.{0,12}overflow",
    re.I,
)
_TOO_LARGE = re.compile(r"request (is )?too large", re.I)
_NO_SUCH_PATH = re.compile(r"unexpected endpoint", re.I)
# llama.cpp and vLLM report a chat template's complaint as their own failure.
_TEMPLATE = re.compile(r"system role|roles must alternate|only user and assistant", re.I)
_FILTERED = re.compile(r"content.(filter|management policy)|prohibited_content", re.I)
_WAIT = re.compile(
    r"(?:retry in|try again in|retry after|retryDelay\W{1,5}) ?(?:(\d{1,3})m)?([\d.]{1,12}) ?(ms|s)", re.I
)
_BAD_KEY = re.compile(r"api.key.(not valid|invalid)|valid api key|authentication_error", re.I)
_NO_MODEL = re.compile(
    r"model_not_found|not a valid model|model not exist|DeploymentNotFound|invalid model|unknown model", re.I
)
_LONGEST_READ, _SHORTEST_SECRET = 5000, 8
_PERMANENT = re.compile(r"invalid_request|permission_error")


def failure(
    provider: Provider, model: str, status: int | None, body: object, headers: Mapping[str, str] | None = None
) -> ModelError:
    """`status` is None for an error that came with a 200."""
    status = status or _status_in(body)
    said = f"{status}: {body}"[:_LONGEST_READ]
    for secret in (provider.key or "", *(value for _, value in provider.headers)):
        # A short one is a placeholder, and hiding it would garble the server's words.
        said = said.replace(secret, "[key]") if len(secret) >= _SHORTEST_SECRET else said
    detail, name = " ".join(said[:600].split()), f"{provider.name}:{model}"
    if status == 401 or _BAD_KEY.search(said):
        return ModelError(f"The key for {provider.name} was refused: check `{provider.key_setting}`.", detail)
    if status == 402 or _NO_CREDIT.search(said):
        return ModelError(f"The {provider.name} account has run out of credit.", detail)
    # A limit on tokens a minute is a 429 too, and only a request that is over it alone is too long.
    if status == 413 or (_TOO_LARGE if status == 429 else _TOO_LONG).search(said):
        return Overflow(
            f"The prompt is too long for {name}: set `{provider.window_setting}` to its window.", detail
        )
    # OpenRouter says so with a 404, and llama.cpp with a 500.
    if CANNOT_SEE.search(said):
        return BadRequest(f"The model {name} can't see pictures.", detail)
    if status in (404, 405) or _NO_MODEL.search(said) or _NO_SUCH_PATH.search(said):
        return _not_found(provider, model, detail)
    if status == 403:
        return ModelError(f"The key in `{provider.key_setting}` may not use {name}.", detail)
    if status == 429:
        return Transient(
            f"The provider {provider.name} is limiting our requests.", detail, _wait(headers, said)
        )
    if _FILTERED.search(said):
        return declined(provider, model)
    is_passing = (
        status in (408, 409) or (status or 0) >= 500 or (status is None and not _PERMANENT.search(said))
    )
    if is_passing and not _TEMPLATE.search(said):
        return Transient(
            f"The provider {provider.name} is overloaded or failing.", detail, _wait(headers, said)
        )
    return BadRequest(f"The model {name} rejected the request; the operator's log says why.", detail)


def wrong_address(provider: Provider, detail: str) -> ModelError:
    lacks_version = provider.protocol == "openai" and URL(provider.base_url).path == "/"
    hint = " Most servers need `/v1` at its end." if lacks_version else ""
    return ModelError(f"No model answers at the address in `{provider.address_setting}`.{hint}", detail)


def broken_off(provider: Provider, model: str) -> Transient:
    return Transient(f"The replies of {provider.name}:{model} keep breaking off.", "its stream ended early")


def unreachable(provider: Provider, cause: BaseException) -> Transient:
    advice = diagnosis(cause) or f"check the network and `{provider.address_setting}`"
    return Transient(f"I can't reach {provider.name}: {advice}.", type(cause).__name__)


def declined(provider: Provider, model: str) -> ModelError:
    return ModelError(f"The model {provider.name}:{model} declined to write this.")


def _not_found(provider: Provider, model: str, detail: str) -> ModelError:
    # A wrong address gives an error that says nothing of models.
    is_of_a_model = re.search("model|deployment", detail, re.I)
    if provider.name == "ollama" and is_of_a_model:
        return ModelError(f"Ollama doesn't have {model}: run `ollama pull {model}`.", detail)
    if not is_of_a_model and provider.protocol == "openai" and URL(provider.base_url).path == "/":
        return wrong_address(provider, detail)
    also = "" if is_of_a_model else f" and `{provider.address_setting}`"
    return ModelError(
        f"The model {provider.name}:{model} doesn't exist or is retired: check `GREENROOM_MODELS`{also}.",
        detail,
    )


def _status_in(body: object) -> int | None:
    """OpenRouter gives the status that the answer would have had."""
    error = body.get("error", body) if isinstance(body, dict) else None
    code = str(error.get("code")) if isinstance(error, dict) else ""
    return int(code) if code.isdecimal() and len(code) == 3 else None


def _wait(headers: Mapping[str, str] | None, said: str) -> float:
    """In seconds. Gemini and Groq give it only in the body."""
    with suppress(ValueError):
        if (header := (headers or {}).get("retry-after")) is not None:
            return float(header)
        if told := _WAIT.search(said):
            return 60 * int(told[1] or 0) + float(told[2]) / (1000 if told[3].lower() == "ms" else 1)
    return 0
