"""The models that the operator allows, each ready to call."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bot.models import prices
from bot.models.anthropic_protocol import AnthropicBackend
from bot.models.embedded import EmbeddedBackend
from bot.models.openai_protocol import OpenAIBackend
from bot.models.protocol import Backend
from bot.models.providers import EMBEDDED_MODEL, Provider
from personas.refusal import Refusal
from personas.text import listing

_REPLY_TOKENS = 1000
_LEAST_ROOM = 600


@dataclass
class Model:
    """One allowed model, with the backend that calls it."""

    provider: Provider
    id: str
    backend: Backend
    # The most tokens in a prompt.
    room: int

    @property
    def name(self) -> str:
        return f"{self.provider.name}:{self.id}"

    def shrink_below(self, rejected_tokens: int) -> bool:
        """Learn from a prompt that was too long. False if there is no use in trying a shorter one."""
        if (room := rejected_tokens * 2 // 3) < _LEAST_ROOM:
            return False
        self.room = min(self.room, room)
        return True


class Catalog:
    """The allowed models by name, the default first."""

    def __init__(self, allowed: Sequence[tuple[Provider, str]], context_tokens: int) -> None:
        self._backends = {
            provider: _backend(provider, [model for owner, model in allowed if owner == provider])
            for provider in dict.fromkeys(provider for provider, _ in allowed)
        }
        models = (
            Model(provider, model, self._backends[provider], _room(provider, model, context_tokens))
            for provider, model in allowed
        )
        self._models = {model.name: model for model in models}

    @property
    def names(self) -> list[str]:
        return list(self._models)

    @property
    def is_trial(self) -> bool:
        return self.names == [EMBEDDED_MODEL]

    def get(self, name: str | None = None) -> Model:
        """The model of that name, or the default."""
        if name is None:
            return next(iter(self._models.values()))
        require_among(self.names, name)
        return self._models[name]

    def least_room(self, names: Iterable[str | None]) -> int:
        """A name that isn't allowed counts as the default."""
        return min(self._models.get(name or "", self.get()).room for name in names)

    async def load(self) -> None:
        for backend in self._backends.values():
            await backend.load()

    async def close(self) -> None:
        for backend in self._backends.values():
            await backend.close()


def require_among(allowed: Sequence[str], name: str | None) -> None:
    if name is not None and name not in allowed:
        raise Refusal(f"The model {name} is not in `GREENROOM_MODELS`, which has {listing(allowed)}.")


def _room(provider: Provider, model: str, context_tokens: int) -> int:
    window = prices.window(provider, model)
    return min(context_tokens, max(window - _REPLY_TOKENS, _LEAST_ROOM)) if window else context_tokens


def _backend(provider: Provider, models: list[str]) -> Backend:
    match provider.protocol:
        case "openai":
            return OpenAIBackend(provider)
        case "anthropic":
            return AnthropicBackend(provider)
        case "embedded":
            return EmbeddedBackend(models)
