"""Pictures in prompts, sent through the real SDKs to the model stand-in."""

import json
import sys
from base64 import b64encode
from dataclasses import replace
from types import SimpleNamespace

import pytest
from anthropic.types import ImageBlockParam
from openai.types.chat import ChatCompletionContentPartImageParam
from pydantic import TypeAdapter

from bot.models.catalog import Catalog
from bot.models.embedded import EmbeddedBackend
from bot.models.protocol import Completion
from bot.models.providers import KNOWN, configured_models
from bot.models.request import Adaptations, Request, Task
from bot.models.trace import Trace
from personas.llm.prompt import PICTURE_TOKENS, Picture, Prompt
from tests.bot.test_models import served_by

MAP = Picture(b"\x89PNG\r\n\x1a\n\xff\xfe", "image/png", "map.png")
LABEL = {"type": "text", "text": 'The picture "map.png":'}
ENCODED = b64encode(MAP.data).decode()
IMAGE_URL = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{ENCODED}"}}
IMAGE = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": ENCODED}}
PARTS = {
    "openai:gpt-6-luna": IMAGE_URL,
    "ollama:gemma4": IMAGE_URL,
    "anthropic:claude-haiku-5-5": IMAGE,
}
ALONE = Prompt("You are Vex.", "Describe it.")
IN_A_SCENE = replace(ALONE, history=(("user", "Hello."), ("assistant", "Hi."), ("user", "Look.")))


@pytest.fixture
def send(model):
    async def send(name, prompt):
        catalog, reply = Catalog(configured_models(name, served_by(model, name)), 8000), Completion()
        try:
            sent_to = catalog.get()
            await sent_to.backend.stream(
                Request.of(sent_to.provider, sent_to.id, prompt, Task(), Adaptations()), reply
            )
        finally:
            await catalog.close()
        assert reply.finish == "stop"
        return model.last.body["messages"]

    return send


def test_the_expected_parts_are_of_the_sdks_own_types():
    assert TypeAdapter(ChatCompletionContentPartImageParam).validate_python(IMAGE_URL) == IMAGE_URL
    assert TypeAdapter(ImageBlockParam).validate_python(IMAGE) == IMAGE


@pytest.mark.parametrize("name", PARTS)
async def test_pictures_come_before_the_cue(send, name):
    sent = await send(name, replace(ALONE, pictures=(MAP, MAP)))

    cue = {"type": "text", "text": "Describe it."}
    assert sent[-1] == {"role": "user", "content": [LABEL, PARTS[name], LABEL, PARTS[name], cue]}


@pytest.mark.parametrize("name", PARTS)
async def test_a_picture_leaves_the_cached_prefix_alone(send, name):
    plain = await send(name, IN_A_SCENE)
    sent = await send(name, replace(IN_A_SCENE, pictures=(MAP,)))

    said, _, picture, cue = sent[-1]["content"]
    assert sent[:-1] == plain[:-1]
    assert (said["text"], picture, cue["text"]) == ("Look.", PARTS[name], "\n\nDescribe it.")
    assert plain[-1]["content"] in ([said, cue], "Look.\n\nDescribe it.")


def test_a_picture_counts_in_a_prompts_size():
    assert replace(ALONE, pictures=(MAP, MAP)).size() == ALONE.size() + 2 * PICTURE_TOKENS


async def test_the_embedded_model_gets_a_note_in_place_of_a_picture(monkeypatch):
    requests = []
    runner = SimpleNamespace(send_chat_completion_request=lambda request: requests.append(request) or [])
    monkeypatch.setitem(sys.modules, "mistralrs", SimpleNamespace(ChatCompletionRequest=dict))
    monkeypatch.setattr("bot.models.embedded._load", lambda _model: runner)
    backend = EmbeddedBackend(["tiny"])

    await backend.stream(
        Request.of(KNOWN["local"], "tiny", replace(IN_A_SCENE, pictures=(MAP,)), Task(), Adaptations()),
        Completion(),
    )
    await backend.close()

    note = '(The picture "map.png" was attached, but you can\'t see it. Say so if it matters.)'
    assert requests[0]["messages"][-1]["content"] == f"Look.\n\n{note}\n\nDescribe it."


def test_the_trace_notes_a_picture_without_its_bytes(tmp_path):
    path = tmp_path / "trace.jsonl"

    Trace(path).add(SimpleNamespace(_asdict=dict), replace(ALONE, pictures=(MAP,)), Completion(), 1)

    [(_, text)] = json.loads(path.read_text())["turns"]
    assert "map.png" in text
    assert ENCODED not in path.read_text()
