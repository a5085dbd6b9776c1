"""OpenAI's Chat Completions, which every provider but Anthropic speaks."""

from base64 import b64encode
from hashlib import blake2s
from typing import Any

from bot.models.hosted import HostedBackend
from bot.models.protocol import Completion, Usage, messages
from bot.models.provider_errors import broken_off, declined
from bot.models.request import Request
from personas.llm.prompt import Picture
from personas.llm.replies import Finish

# Gemini gives its filter's own name, after "content_filter: " or alone.
_FILTERED = ("content_filter", "safety", "prohibited_content", "blocklist", "recitation", "spii")
# OpenRouter and DeepSeek give these for a reply that they could not complete.
_BROKEN = ("error", "insufficient_system_resource")
_CAPPED = ("length", "max_tokens", "model_length")


class OpenAIBackend(HostedBackend):
    """A backend for any provider that speaks Chat Completions."""

    package, path = "openai", "/chat/completions"

    def new_client(self, **options: Any) -> Any:
        from openai import AsyncOpenAI

        return AsyncOpenAI(**options)

    def body(self, request: Request) -> dict[str, Any]:
        prompt, parts = request.prompt, request.parts
        sent = messages(prompt, _picture_part, request.marker)
        body = {
            "model": request.model,
            "messages": sent if "system_role" in parts else _without_system_role(sent),
            "stream": True,
            **dict.fromkeys(parts & {"max_tokens", "max_completion_tokens"}, request.cap),
            **request.thinking,
        }
        if "stream_options" in parts:
            body["stream_options"] = {"include_usage": True}
        if request.marker and self.provider.name == "openai":
            # OpenAI's automatic breakpoint comes after the cue, so it would pay to cache what is never sent again.
            body["prompt_cache_options"] = {"mode": "explicit"}
            # The key routes one speaker's prompts in one scene to the server that has cached their prefix.
            body["prompt_cache_key"] = blake2s(prompt.system.encode(), digest_size=12).hexdigest()
        if "temperature" in parts:
            body["temperature"] = prompt.temperature
        if "json_schema" in parts:
            described = {"name": "answer", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        elif "json_object" in parts:
            body["response_format"] = {"type": "json_object"}
        return body

    def read(self, model: str, chunk: dict[str, Any], into: Completion) -> None:
        if usage := chunk.get("usage"):
            cache, read = usage.get("prompt_tokens_details") or {}, usage.get("prompt_tokens") or 0
            # Some providers count thinking, which they bill as output, only in the total.
            written = max(usage.get("completion_tokens") or 0, (usage.get("total_tokens") or 0) - read)
            into.usage = Usage(
                read,
                written,
                cache.get("cached_tokens") or 0,
                cache.get("cache_write_tokens") or 0,
            )
        for choice in chunk.get("choices") or ():
            # A server that ignores `stream` sends the whole message.
            delta = choice.get("delta") or choice.get("message") or {}
            if delta.get("refusal"):
                raise declined(self.provider, model)
            if content := delta.get("content"):
                into.add(content if isinstance(content, str) else _text_in(content))
            elif delta.get("reasoning_content") or delta.get("reasoning"):
                into.has_reasoned = True
            if reason := choice.get("finish_reason"):
                into.finish = self._finish(model, reason.lower())

    def _finish(self, model: str, reason: str) -> Finish:
        if reason.startswith(_FILTERED):
            raise declined(self.provider, model)
        if reason in _BROKEN:
            raise broken_off(self.provider, model)
        return "length" if reason in _CAPPED else "stop"


def _text_in(parts: list[Any]) -> str:
    """Other parts hold reasoning."""
    return "".join(
        part.get("text", "") for part in parts if isinstance(part, dict) and part.get("type") == "text"
    )


def _without_system_role(sent: list[dict[str, Any]]) -> list[dict[str, Any]]:
    system, first, *rest = sent
    if all(isinstance(each["content"], str) for each in (system, first)):
        return [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest]
    contents = (each["content"] for each in (system, {"content": "\n\n"}, first))
    parts = ([{"type": "text", "text": each}] if isinstance(each, str) else each for each in contents)
    return [{**first, "content": [part for each in parts for part in each]}, *rest]


def _picture_part(picture: Picture) -> dict[str, Any]:
    url = f"data:{picture.media_type};base64,{b64encode(picture.data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
