"""What every kind of model takes and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from bot.models.request import Request
from personas.llm.prompt import Picture, Prompt, Text
from personas.llm.replies import Finish
from personas.refusal import Refusal


@dataclass(frozen=True)
class Usage:
    """The tokens that one call was charged for."""

    # Includes the two cache counts.
    input_tokens: int
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


@dataclass
class Completion:
    """A model's reply, filled in as it arrives so that a call that is cut or cancelled can still be metered."""

    watcher: Callable[[str], None] | None = None
    pieces: list[str] = field(default_factory=list)
    # None until the stream says why it ends.
    finish: Finish | None = None
    usage: Usage | None = None
    # The provider took the request, so it is paid for even if it fails later.
    is_charged: bool = False
    # Reasoning came in a field of its own.
    has_reasoned: bool = False
    saw_pictures: bool = False

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def add(self, piece: str) -> None:
        self.pieces.append(piece)
        if self.watcher:
            self.watcher(self.text)


class Backend(Protocol):
    """A way to call one provider's models."""

    async def load(self) -> None:
        """Do now whatever would slow the first call."""

    async def stream(self, request: Request, into: Completion) -> None:
        """Make one call, with no retry. A stream that breaks off leaves `into.finish` as None."""

    async def close(self) -> None: ...


class ModelError(Refusal):
    """A failed model call. The message is fit for a thread; `detail` is for the operator alone."""

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail


class Transient(ModelError):
    """A failure that may pass, so the call is worth retrying."""

    def __init__(self, message: str, detail: str = "", retry_after: float = 0) -> None:
        super().__init__(message, detail)
        self.retry_after = retry_after


class Overflow(ModelError):
    """A failure because the prompt was too long for the model."""


class BadRequest(ModelError):
    """A failure because the server doesn't take something in the request."""


class OutOfRoom(ModelError):
    """A failure because the model's thinking used up the cap."""


def messages(
    prompt: Prompt, picture_part: Callable[[Picture], dict[str, Any]], marker: Mapping[str, object] | None
) -> list[dict[str, Any]]:
    """The system prompt and the turns, with pictures in a provider's form and its cache marker, if it has one.

    OpenAI looks for a cached prefix only at the markers of the request at hand. So the places where the speaker's
    last two prompts ended are still marked.
    """
    marker = marker if prompt.history else None
    if marker is None and not prompt.pictures:
        return text_messages(prompt)
    messages: list[dict[str, Any]] = [
        {"role": role, "content": text} for role, text in (("system", prompt.system), *prompt.history)
    ]
    if marker is not None:
        # Both protocols write four markers at most. The system prompt has one, since a digest doesn't change it.
        for turn in (messages[0], *messages[1::2][-3:]):
            turn["content"] = [_text_part(turn["content"]) | dict(marker)]
    elif prompt.history:
        messages[-1]["content"] = [_text_part(messages[-1]["content"])]
    else:
        messages.append({"role": "user", "content": []})
    messages[-1]["content"] += (
        _text_part(part.text) if isinstance(part, Text) else picture_part(part) for part in prompt.closing()
    )
    return messages


def text_messages(prompt: Prompt) -> list[dict[str, Any]]:
    """The system prompt and the turns as plain strings, with a note in place of each picture."""
    messages = prompt.without_pictures().messages()
    return [{"role": role, "content": text} for role, text in (("system", prompt.system), *messages)]


def _text_part(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}
