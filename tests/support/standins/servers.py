"""The scripted model behind the quirks of real servers. Each error is worded after a public report of it."""

import asyncio
import json
from contextlib import asynccontextmanager

from aiohttp import web

from tests.support.standins.model import Request, ScriptedModel
from tests.support.standins.serving import served


def error(status, message, **fields):
    return web.json_response({"error": {"message": message, **fields}}, status=status)


def stream(*chunks, done=True):
    lines = [f"data: {json.dumps(each) if each else ''}\n\n" for each in chunks]
    return web.Response(text="".join(lines) + "data: [DONE]\n\n" * done, content_type="text/event-stream")


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def refusing(words, when, status=400):
    return lambda body, _text: error(status, words) if when(body) else None


def has(name):
    return lambda body: name in body


def json_mode(body):
    return body.get("response_format", {}).get("type")


def cap(body):
    return body.get("max_tokens") or body.get("max_completion_tokens")


def size(body):
    return len(json.dumps(body["messages"])) // 4


def thinking(tokens):
    def answer(body, text):
        if cap(body) < tokens:
            return stream(delta(reasoning_content="Let me see."), delta("length"))
        return stream(delta(reasoning_content="I see."), delta("stop", content=text))

    return answer


def too_long(words, status=400):
    return refusing(words, lambda body: size(body) > 900, status)


QUIRKS = {
    "no json_schema": refusing(
        "This response_format type is unavailable now", lambda b: json_mode(b) == "json_schema"
    ),
    "no response_format": refusing("Unknown parameter: 'response_format'.", json_mode),
    "no schema, no reason": refusing("Bad request", json_mode),
    "no schema bounds": refusing(
        "output_format.schema: For 'array' type, property 'maxItems' is not supported",
        lambda body: any(word in json.dumps(body.get("response_format")) for word in ("maxItems", "minimum")),
    ),
    "no system role": refusing("System role not supported", lambda b: b["messages"][0]["role"] == "system"),
    "no system role, as a 500": refusing(
        "Conversation roles must alternate user/assistant",
        lambda b: b["messages"][0]["role"] == "system",
        500,
    ),
    "no stream_options": refusing(
        "Extra inputs are not permitted: body.stream_options", has("stream_options"), 422
    ),
    "no max_tokens": refusing(
        "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
        has("max_tokens"),
    ),
    "a low max_tokens": refusing(
        "max_tokens must be less than or equal to 1024", lambda body: cap(body) > 1024
    ),
    "no temperature": refusing("Unsupported value: 'temperature' does not support 0.2", has("temperature")),
    "no finish_reason": lambda _body, text: stream(delta(content=text)),
    "empty events": lambda _body, text: stream(None, delta(content=text), None, delta("stop")),
    "content in parts": lambda _body, text: stream(
        delta(content=[{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}]),
        delta("stop"),
    ),
    "no streaming": lambda _body, text: web.json_response(
        {"choices": [{"message": {"content": text}, "finish_reason": "stop"}]}
    ),
    "thinking eats the cap": thinking(2500),
    "long thinking": thinking(9000),
    "a leaked template": lambda _body, text: stream(
        delta(
            "stop",
            content=f"<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>{text}<|return|>",
        )
    ),
    "vLLM's window": too_long(
        "The decoder prompt (length 5000) is longer than the maximum model length of 4096."
    ),
    "TGI's window": too_long(
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096.", 422
    ),
    "Groq's window": too_long("Please reduce the length of the messages or completion."),
    "Groq's minute": too_long("Request too large for model `m` on tokens per minute (TPM): Limit 6000", 413),
    "a window that counts the cap": refusing(
        "This model's maximum context length is 4096 tokens.", lambda body: size(body) + cap(body) > 4096
    ),
}


class QuirkyServer:
    """A quirk is given each request's body and the scripted reply. It returns a response, or None for the usual."""

    def __init__(self, quirk=lambda _body, _text: None):
        self.quirk, self.model = quirk, ScriptedModel()
        self.seen, self.statuses = [], []
        # As Ollama: the window of any model, and those that are loaded.
        self.window, self.loaded = 32_768, []

    @asynccontextmanager
    async def serving(self, path="/v1"):
        routes = (
            web.post(f"{path}/chat/completions", self._answer),
            web.get("/api/ps", self._running),
            web.post("/api/generate", self._load),
            # As LM Studio.
            web.post("/chat/completions", self._lost),
        )
        async with served(*routes) as address:
            self.url = f"http://{address}"
            yield self

    async def _answer(self, http):
        request = Request(body := await http.json(), dict(http.headers))
        self.http = http
        self.seen.append((request, dict(http.query)))
        if not request.schema and (keys := request.keys_in_words):
            request = Request({"response_format": {"json_schema": {"schema": keys}}}, {})
        reply = self.model.improvise(request)
        text = reply if isinstance(reply, str) else json.dumps(reply)
        response = self.quirk(body, text)
        response = await response if asyncio.iscoroutine(response) else response
        response = stream(delta("stop", content=text)) if response is None else response
        self.statuses.append(response.status)
        return response

    async def _running(self, _http):
        return web.json_response(
            {"models": [{"name": name, "context_length": self.window} for name in self.loaded]}
        )

    async def _load(self, http):
        self.loaded.append((await http.json())["model"])
        return web.json_response({"done": True})

    async def _lost(self, _http):
        return web.json_response({"error": "Unexpected endpoint or method. (POST /chat/completions)"})
