"""Reading a provider's error: can it be retried, and what should the table be told?"""

import re
from collections.abc import Mapping
from contextlib import suppress

from bot.models.protocol import ModelError, Overflow, Transient
from bot.models.providers import Provider
from bot.network import diagnosis

# Exhausted money can come as a 429 or a 400, so the words decide before the status does.
_NO_CREDIT = re.compile(r"insufficient_quota|credit.balance|spend.limit|insufficient (balance|credits)", re.I)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|prompt is too long|exceeds the maximum number of tokens", re.I
)
_BAD_KEY = re.compile(r"api.key.(not valid|invalid)|valid api key|authentication_error", re.I)
_NO_MODEL = re.compile(r"model_not_found|not a valid model|model not exist|invalid model|unknown model", re.I)
_PERMANENT = re.compile(r"invalid_request|permission_error")


def failure(
    provider: Provider, model: str, status: int | None, body: object, headers: Mapping[str, str] | None = None
) -> ModelError:
    """`status` is None for an error in mid-stream."""
    detail = " ".join(f"{status}: {body}".replace(provider.key or "\0", "[key]")[:600].split())
    name = f"{provider.name}:{model}"
    if status == 401 or _BAD_KEY.search(detail):
        return ModelError(f"The key for {provider.name} was refused: check `{provider.key_setting}`.", detail)
    if status == 402 or _NO_CREDIT.search(detail):
        return ModelError(f"The {provider.name} account has run out of credit.", detail)
    if _TOO_LONG.search(detail):
        return Overflow(f"The prompt is too long for {name}: lower `GREENROOM_CONTEXT_TOKENS`.", detail)
    if status == 404 or _NO_MODEL.search(detail):
        # A wrong address gives a 404 that says nothing of models.
        also = "" if "model" in detail.lower() else f" and `{provider.address_setting}`"
        return ModelError(
            f"The model {name} doesn't exist or is retired: check `GREENROOM_MODELS`{also}.", detail
        )
    if status == 403:
        return ModelError(f"The key in `{provider.key_setting}` may not use {name}.", detail)
    if status == 429:
        return Transient(f"The provider {provider.name} is limiting our requests.", detail, _wait(headers))
    if status in (408, 409) or (status or 0) >= 500 or (status is None and not _PERMANENT.search(detail)):
        return Transient(f"The provider {provider.name} is overloaded or failing.", detail, _wait(headers))
    return ModelError(f"The model {name} rejected the request; the operator's log says why.", detail)


def unreachable(provider: Provider, cause: BaseException) -> Transient:
    advice = diagnosis(cause) or f"check the network and `{provider.address_setting}`"
    return Transient(f"I can't reach {provider.name}: {advice}.", type(cause).__name__)


def declined(provider: Provider, model: str) -> ModelError:
    return ModelError(f"The model {provider.name}:{model} declined to write this.")


def _wait(headers: Mapping[str, str] | None) -> float:
    with suppress(ValueError):
        return float((headers or {}).get("retry-after", 0))
    return 0
