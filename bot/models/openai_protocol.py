"""OpenAI's Chat Completions, which every provider but Anthropic speaks."""

from base64 import b64encode
from hashlib import blake2s
from typing import Any

from bot.models.hosted import HostedBackend
from bot.models.protocol import Completion, Usage, messages
from bot.models.provider_errors import declined
from bot.models.providers import cache_marker, quirks_of
from personas.llm.prompt import Picture, Prompt


class OpenAIBackend(HostedBackend):
    """A backend for any provider that speaks Chat Completions."""

    package, path = "openai", "/chat/completions"

    def new_client(self, **options: Any) -> Any:
        from openai import AsyncOpenAI

        return AsyncOpenAI(**options)

    def body(self, model: str, prompt: Prompt, schema: dict[str, Any] | None) -> dict[str, Any]:
        quirks = quirks_of(self.provider, model)
        marker = cache_marker(self.provider, model)
        body = {
            "model": model,
            "messages": messages(prompt, _picture_part, marker),
            self.provider.length_parameter: quirks.most_output(prompt.reply_tokens),
            "stream": True,
            "stream_options": {"include_usage": True},
            **quirks.parameters,
        }
        if marker and self.provider.name == "openai":
            # OpenAI's automatic breakpoint comes after the cue, so it would pay to cache what is never sent again.
            body["prompt_cache_options"] = {"mode": "explicit"}
            # The key routes one speaker's prompts in one scene to the server that has cached their prefix.
            body["prompt_cache_key"] = blake2s(prompt.system.encode(), digest_size=12).hexdigest()
        if prompt.temperature is not None and not quirks.thinks:
            body["temperature"] = prompt.temperature
        if schema and self.provider.json_mode == "json_schema":
            described = {"name": "answer", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        elif schema:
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
            delta, reason = choice.get("delta") or {}, choice.get("finish_reason")
            if delta.get("refusal") or reason == "content_filter":
                raise declined(self.provider, model)
            if isinstance(piece := delta.get("content"), str) and piece:
                into.add(piece)
            # OpenRouter and DeepSeek give these for a reply that they could not complete.
            if reason and reason not in ("error", "insufficient_system_resource"):
                into.finish = "length" if reason == "length" else "stop"


def _picture_part(picture: Picture) -> dict[str, Any]:
    url = f"data:{picture.media_type};base64,{b64encode(picture.data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}
