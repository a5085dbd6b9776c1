"""Anthropic's Messages API."""

from base64 import b64encode
from dataclasses import replace
from typing import Any

from bot.models.hosted import HostedBackend
from bot.models.protocol import Completion, Usage, messages
from bot.models.provider_errors import declined
from bot.models.request import Request
from personas.llm.prompt import Picture
from personas.llm.replies import Finish

# Any other reason, such as schema_enforcement_failed, leaves a reply that must be discarded.
_FINISHES: dict[str, Finish] = {
    "end_turn": "stop",
    "stop_sequence": "stop",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
}


class AnthropicBackend(HostedBackend):
    """A backend for Anthropic's models."""

    package, path = "anthropic", "/v1/messages"

    def new_client(self, **options: Any) -> Any:
        from anthropic import AsyncAnthropic

        return AsyncAnthropic(**options)

    def body(self, request: Request) -> dict[str, Any]:
        system, *rest = messages(request.prompt, _picture_part, request.marker)
        # No temperature: the current models refuse every sampling setting.
        body = {
            "model": request.model,
            "system": system["content"],
            "messages": rest,
            "max_tokens": request.cap,
            "stream": True,
            **request.thinking,
        }
        if "json_schema" in request.parts:
            wanted = {"type": "json_schema", "schema": request.schema}
            body["output_config"] = {**body.get("output_config", {}), "format": wanted}
        return body

    def read(self, model: str, event: dict[str, Any], into: Completion) -> None:
        match event:
            case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": str(piece)}}:
                into.add(piece)
            case {"type": "message_start", "message": {"usage": dict(usage)}}:
                read = usage.get("cache_read_input_tokens") or 0
                written = usage.get("cache_creation_input_tokens") or 0
                into.usage = Usage((usage.get("input_tokens") or 0) + read + written, 0, read, written)
            case {"type": "message_delta", "delta": {"stop_reason": str(reason)}}:
                if into.usage and (final := event.get("usage")):
                    into.usage = replace(into.usage, output_tokens=final.get("output_tokens") or 0)
                if reason == "refusal":
                    raise declined(self.provider, model)
                into.finish = _FINISHES.get(reason)


def _picture_part(picture: Picture) -> dict[str, Any]:
    source = {"type": "base64", "media_type": picture.media_type, "data": b64encode(picture.data).decode()}
    return {"type": "image", "source": source}
