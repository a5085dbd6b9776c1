"""The models that the operator allows, each ready to call."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from bot.models import ollama, prices
from bot.models.anthropic_protocol import AnthropicBackend
from bot.models.embedded import EmbeddedBackend
from bot.models.hosted import HostedBackend
from bot.models.openai_protocol import OpenAIBackend
from bot.models.protocol import Backend, Transient
from bot.models.providers import EMBEDDED_MODEL, Provider
from bot.models.request import THINKING_TOKENS, Adaptations, Task
from personas.llm.profiles import CAPABLE, ModelProfile
from personas.llm.small_profile import SMALL
from personas.refusal import Refusal
from personas.text import listing

_LEAST_ROOM, _LEAST_REPLY = 600, 1000


@dataclass
class Model:
    """One allowed model, with the backend that calls it and what has been learnt of it."""

    provider: Provider
    id: str
    backend: Backend
    profile: ModelProfile
    # The most tokens in a prompt that the operator allows, and that this model's window does.
    context_tokens: int
    room: int = field(init=False)
    # Its window holds a full prompt, a reply and some thinking.
    has_room_to_think: bool = field(init=False)
    adaptations: Adaptations = field(default_factory=Adaptations)
    # Its last whole reply closed a thought that it never opened, as when its template opens each.
    hides_opening_tag: bool = False
    _has_been_asked: bool = False

    def __post_init__(self) -> None:
        self._fit(
            self.provider.window if self.provider.is_window_set else prices.window(self.provider, self.id)
        )

    async def prepare(self) -> None:
        """Before its room is used. A server that is down is asked again next time."""
        provider = self.provider
        if provider.name != "ollama" or provider.is_window_set or provider.is_a_relay or self._has_been_asked:
            return
        assert isinstance(self.backend, HostedBackend)
        with suppress(Transient):
            self._fit(await ollama.window_of(self.backend, self.id) or provider.window)
            self._has_been_asked = True

    def _fit(self, window: int | None) -> None:
        reply = max(self.profile.least_cap, _LEAST_REPLY)
        self.room = (
            min(self.context_tokens, max(window - reply, _LEAST_ROOM)) if window else self.context_tokens
        )
        self.has_room_to_think = not window or window - self.room - reply >= THINKING_TOKENS["low"]

    @property
    def name(self) -> str:
        return f"{self.provider.name}:{self.id}"

    def seconds_for(self, task: Task) -> float:
        return self.provider.seconds_to_think if task.thinking == "high" else self.provider.seconds_per_turn

    def shrink_below(self, rejected_tokens: int) -> bool:
        """Learn from a prompt that was too long. False if there is no use in trying a shorter one."""
        if (room := rejected_tokens * 2 // 3) < _LEAST_ROOM:
            return False
        self.room = min(self.room, room)
        return True


class Catalog:
    """The allowed models by name, the default first."""

    def __init__(
        self, allowed: Sequence[tuple[Provider, str]], context_tokens: int, small: Collection[str] = ()
    ) -> None:
        """`small` names the models that get that profile besides the trial model."""
        self._backends = {
            provider: _backend(provider, [model for owner, model in allowed if owner == provider])
            for provider in dict.fromkeys(provider for provider, _ in allowed)
        }
        models = (
            Model(
                provider,
                model,
                self._backends[provider],
                SMALL if f"{provider.name}:{model}" in (EMBEDDED_MODEL, *small) else CAPABLE,
                context_tokens,
            )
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


def _backend(provider: Provider, models: list[str]) -> Backend:
    match provider.protocol:
        case "openai":
            return OpenAIBackend(provider)
        case "anthropic":
            return AnthropicBackend(provider)
        case "embedded":
            return EmbeddedBackend(models)
