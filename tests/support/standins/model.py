"""A scripted model behind both protocols. Like the strictest providers, it refuses a malformed history."""

import asyncio
import json
import re
from base64 import b64decode
from collections import deque
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from random import Random

from aiohttp import web

from tests.support.standins.prompt_cache import Counts
from tests.support.standins.serving import eventually, served

WORDS = """amber basil cedar delta ember fjord garnet harbour indigo jasper kelp lichen marble nectar
onyx pebble quartz russet saffron thistle umber velvet willow yarrow zinc""".split()  # noqa: SIM905


@dataclass
class Request:
    body: dict
    headers: dict
    counts: Counts = field(default=Counts(100, read=60))

    @property
    def messages(self):
        system = [{"role": "system", "content": self.body["system"]}] if "system" in self.body else []
        return [(m["role"], _text(m["content"])) for m in (*system, *self.body["messages"])]

    @property
    def text(self):
        return "\n".join(text for _, text in self.messages)

    @property
    def pictures(self):
        """The bytes of each, as OpenAI's protocol sends them."""
        parts = self.body["messages"][-1]["content"]
        addresses = (part["image_url"]["url"] for part in parts if "image_url" in part)
        return [b64decode(address.partition(",")[2]) for address in addresses]

    @property
    def speaker(self):
        found = re.match(r"You are (.+?)\. ", self.messages[0][1])
        return found and found[1]

    @property
    def schema(self):
        described = self.body.get("response_format", {}).get("json_schema")
        return (described or self.body.get("output_config", {}).get("format") or {}).get("schema")

    @property
    def keys_in_words(self):
        """The schema as the prompt describes it, for a request that has no formal one."""
        fields = {}
        for name, kind, about in re.findall(r'^"(\w+)" \((\w+)\): (.*)$', self.text, re.MULTILINE):
            choices = re.search(r"One of: (.*?)\.", about)
            fields[name] = (
                {"enum": choices[1].split(", ")} if choices else {"type": kind, "items": {"type": "string"}}
            )
        return {"properties": fields} if fields else None


@dataclass
class Says:
    text: str
    finish: str | None = "stop"


@dataclass
class Fails:
    status: int
    error: dict = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


@dataclass
class Held:
    """A reply that doesn't come until it is released."""

    reply: object = None
    released: asyncio.Event = field(default_factory=asyncio.Event)
    request: Request | None = None

    async def reached(self):
        return await eventually(lambda: self.request)

    def release(self):
        self.released.set()


class ScriptedModel:
    def __init__(self):
        self.requests = []
        self.script = deque()
        # Called with each request that the script doesn't cover. None leaves it to `improvise`.
        self.responder = lambda request: None
        self.random = Random(0)
        # With a PromptCache here, usage is counted from the request. Without, every call reports the same.
        self.cache = None

    def will(self, *replies):
        self.script.extend(replies)

    def hold(self, reply=None):
        self.script.append(held := Held(reply))
        return held

    @property
    def last(self):
        return self.requests[-1]

    @asynccontextmanager
    async def serving(self):
        routes = web.post("/v1/chat/completions", self._answer), web.post("/v1/messages", self._answer)
        async with served(*routes) as address:
            self.url = f"http://{address}"
            yield self

    @property
    def variables(self):
        return {"GREENROOM_MODELS": "mock:small", "MOCK_BASE_URL": f"{self.url}/v1"}

    def improvise(self, request):
        if request.schema:
            return {name: self._value(field) for name, field in request.schema["properties"].items()}
        return self.sentence()

    def sentence(self):
        return " ".join(self.random.sample(WORDS, 9)).capitalize() + "."

    def _value(self, field):
        if "enum" in field:
            return field["enum"][0]
        match field["type"]:
            case "array":
                return [self._value(field["items"]) for _ in range(field.get("minItems", 3))]
            case "integer":
                return field.get("minimum", 0)
            case "boolean":
                return False
        return self.sentence()[: field.get("maxLength")]

    async def _answer(self, http):
        request = Request(await http.json(), dict(http.headers))
        self.requests.append(request)
        roles = [role for role, _ in request.messages]
        well_formed = roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]
        if not well_formed or not all(text.strip() for _, text in request.messages):
            return web.json_response({"error": {"message": f"malformed history: {roles}"}}, status=400)
        if self.cache:
            request.counts = self.cache.look_up(request.body)
        reply = self.script.popleft() if self.script else self.responder(request)
        if isinstance(reply, Held):
            reply.request = request
            await reply.released.wait()
            reply = reply.reply
        if reply is None:
            reply = self.improvise(request)
        if isinstance(reply, Fails):
            body = {"type": "error", "error": reply.error}
            if reply.status == 200:
                return _stream([("error", body)])
            return web.json_response(body, status=reply.status, headers=reply.headers)
        if not isinstance(reply, Says):
            reply = Says(reply if isinstance(reply, str) else json.dumps(reply))
        return _stream((_anthropic if http.path.endswith("messages") else _openai)(reply, request.counts))


def _text(content):
    return content if isinstance(content, str) else "".join(block.get("text", "") for block in content)


def _pieces(text):
    # Short, so that tags and labels are split across chunks.
    length = max(5, len(text) // 40)
    return [text[start : start + length] for start in range(0, len(text), length)]


def _stream(events):
    lines = (f"{f'event: {name}' if name else ':'}\ndata: {json.dumps(data)}\n\n" for name, data in events)
    return web.Response(text="".join(lines), content_type="text/event-stream")


def _openai(reply, counts):
    for piece in _pieces(reply.text):
        yield None, {"choices": [{"index": 0, "delta": {"content": piece}, "finish_reason": None}]}
    if reply.finish:
        yield None, {"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish}]}
        usage = {
            "prompt_tokens": counts.sent,
            "completion_tokens": 20,
            "prompt_tokens_details": {"cached_tokens": counts.read, "cache_write_tokens": counts.written},
        }
        yield None, {"choices": [], "usage": usage}


def _anthropic(reply, counts):
    def event(kind, **fields):
        return kind, {"type": kind, **fields}

    usage = {
        "input_tokens": counts.sent - counts.read - counts.written,
        "cache_read_input_tokens": counts.read,
        "cache_creation_input_tokens": counts.written,
        "output_tokens": 1,
    }
    yield event("message_start", message={"role": "assistant", "content": [], "usage": usage})
    yield event("content_block_start", index=0, content_block={"type": "text", "text": ""})
    for piece in _pieces(reply.text):
        yield event("content_block_delta", index=0, delta={"type": "text_delta", "text": piece})
    if reply.finish:
        reason = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}[reply.finish]
        yield event("message_delta", delta={"stop_reason": reason}, usage={"output_tokens": 20})
        yield event("message_stop")
