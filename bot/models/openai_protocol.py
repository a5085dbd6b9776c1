"""OpenAI's Chat Completions, which every provider but Anthropic speaks."""

from json import JSONDecodeError
from typing import Any

import openai

from bot.models.failures import declined, failure, unreachable
from bot.models.protocol import Completion, Usage, messages
from bot.models.providers import Provider, cache_marker, quirks_of
from personas.prompt import Prompt


class OpenAIBackend:
    def __init__(self, provider: Provider) -> None:
        self._provider = provider
        self._client = openai.AsyncOpenAI(
            # Given no key, the SDK would send OPENAI_API_KEY to this provider.
            api_key=provider.key or "none",
            base_url=provider.base_url,
            max_retries=0,
            timeout=openai.Timeout(provider.seconds_per_turn, connect=10),
            http_client=openai.DefaultAioHttpClient(),
        )
        if provider.name != "openai":
            self._client.organization = self._client.project = None

    async def close(self) -> None:
        await self._client.close()

    async def stream(
        self, model: str, prompt: Prompt, schema: dict[str, Any] | None, into: Completion
    ) -> None:
        try:
            # The typed methods spend more CPU on transforming the history and the chunks than on the call.
            chunks = await self._client.post(
                "/chat/completions",
                body=self._body(model, prompt, schema),
                cast_to=object,
                stream=True,
                stream_cls=openai.AsyncStream[Any],
            )
            async with chunks:
                async for chunk in chunks:
                    self._read(model, chunk, into)
        except openai.APIStatusError as error:
            raise failure(
                self._provider, model, error.status_code, error.body, error.response.headers
            ) from None
        except (openai.APIConnectionError, JSONDecodeError) as error:
            if not into.pieces:
                raise unreachable(self._provider, error) from None
        except openai.APIError as error:
            status = int(error.code) if str(error.code).isdecimal() and error.code else None
            raise failure(self._provider, model, status, error.body) from None

    def _body(self, model: str, prompt: Prompt, schema: dict[str, Any] | None) -> dict[str, Any]:
        quirks = quirks_of(self._provider, model)
        marker = cache_marker(self._provider, model)
        body = {
            "model": model,
            "messages": [{"role": "system", "content": prompt.system}, *messages(prompt, marker)],
            self._provider.length_parameter: quirks.most_output(prompt.reply_tokens),
            "stream": True,
            "stream_options": {"include_usage": True},
            **quirks.parameters,
        }
        if marker and self._provider.name == "openai":
            # Its own breakpoint comes after the cue, and would pay to write what is never read.
            body["prompt_cache_options"] = {"mode": "explicit"}
        if prompt.temperature is not None and not quirks.thinks:
            body["temperature"] = prompt.temperature
        if schema and self._provider.json_mode == "json_schema":
            described = {"name": "answer", "strict": True, "schema": schema}
            body["response_format"] = {"type": "json_schema", "json_schema": described}
        elif schema:
            body["response_format"] = {"type": "json_object"}
        return body

    def _read(self, model: str, chunk: dict[str, Any], into: Completion) -> None:
        if usage := chunk.get("usage"):
            cache = usage.get("prompt_tokens_details") or {}
            into.usage = Usage(
                usage.get("prompt_tokens") or 0,
                usage.get("completion_tokens") or 0,
                cache.get("cached_tokens") or 0,
                cache.get("cache_write_tokens") or 0,
            )
        for choice in chunk.get("choices") or ():
            delta, reason = choice.get("delta") or {}, choice.get("finish_reason")
            if delta.get("refusal") or reason == "content_filter":
                raise declined(self._provider, model)
            if isinstance(piece := delta.get("content"), str) and piece:
                into.add(piece)
            # OpenRouter and DeepSeek give these for a reply that they could not complete.
            if reason and reason not in ("error", "insufficient_system_resource"):
                into.finish = "length" if reason == "length" else "stop"
