"""What every kind of model takes and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from personas.llm.prompt import Prompt
from personas.llm.replies import Finish
from personas.refusal import Refusal


@dataclass(frozen=True)
class Usage:
    # Includes the two cache counts.
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


@dataclass
class Completion:
    """Filled in as the reply arrives, so that a call that is cut or cancelled can still be metered."""

    watcher: Callable[[str], None] | None = None
    pieces: list[str] = field(default_factory=list)
    # None until the stream says why it ends.
    finish: Finish | None = None
    usage: Usage | None = None
    # The provider took the request, so it is paid for even if it fails later.
    is_charged: bool = False

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def add(self, piece: str) -> None:
        self.pieces.append(piece)
        if self.watcher:
            self.watcher(self.text)


class Backend(Protocol):
    async def stream(
        self, model: str, prompt: Prompt, schema: dict[str, Any] | None, into: Completion
    ) -> None:
        """Make one call, with no retry. A stream that breaks off leaves `into.finish` as None."""

    async def close(self) -> None: ...


class ModelError(Refusal):
    """A call failed. The message is fit for a thread; `detail` is for the operator alone."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail


class Transient(ModelError):
    """The same call may work in a moment."""

    def __init__(self, message: str, detail: str = "", retry_after: float = 0) -> None:
        super().__init__(message, detail)
        self.retry_after = retry_after


class Overflow(ModelError):
    """The prompt was too long for the model."""


def messages(prompt: Prompt, marker: Mapping[str, object] | None = None) -> list[dict[str, Any]]:
    """The system prompt and the turns, with cache markers on what will be sent again.

    OpenAI looks for a cached prefix only at the markers of the request at hand. So the places where the speaker's
    last two prompts ended are still marked.
    """
    if marker is None or not prompt.history:
        return [
            {"role": role, "content": text} for role, text in (("system", prompt.system), *prompt.turns())
        ]
    turns: list[dict[str, Any]] = [
        {"role": role, "content": text} for role, text in (("system", prompt.system), *prompt.history)
    ]
    # Both protocols write four markers at most. The system prompt's outlasts a digest.
    for turn in (turns[0], *turns[1::2][-3:]):
        turn["content"] = [{"type": "text", "text": turn["content"], **marker}]
    turns[-1]["content"].append({"type": "text", "text": f"\n\n{prompt.cue}"})
    return turns
