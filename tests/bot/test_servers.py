"""Servers that speak Chat Completions in their own ways, and the recipes in docs/servers.md."""

import asyncio
import re
from io import StringIO
from pathlib import Path

import pytest
from aiohttp import web
from dotenv import dotenv_values

from bot.models.protocol import Transient
from bot.models.provider_errors import failure
from bot.models.providers import KNOWN, configured_models, small_models
from personas.refusal import Refusal
from tests.support.standins.servers import QUIRKS, QuirkyServer, delta, error, has, refusing, stream

DEBATE = "/debate Tea? rounds:1"
RECIPES = dict(
    re.findall(
        r"^## (.+)\n(?:(?!^## ).*\n)*?```\n([^`]+)```",
        (Path(__file__).parents[2] / "docs/servers.md").read_text("utf-8"),
        re.MULTILINE,
    )
)


async def play_each_kind(table):
    """A debate with a long message and a verdict, a council and a game. None may pause or give up."""
    debate = await table.play(DEBATE)
    await debate.say("Ada", "Tea is old. " * 400)
    await debate.command("Ada", "/judge")
    council = await table.play("/council A bridge? rounds:1")
    game = await table.play("/dnd start")
    await game.say("Host", "I look around.")

    notices = "\n".join([*debate.notices, *council.notices, *game.notices])
    assert not re.search("⚠️|No verdict|usable|couldn't", notices), notices
    assert debate.speakers == ["Contrarian", "Peacemaker", "Ada", "Contrarian", "Peacemaker"]
    assert "Agreement" in council.last.text
    assert game.speakers.count("Dungeon Master") == 2
    assert not any("Hm." in message.text for message in (*debate.story, *council.story, *game.story))


@pytest.mark.parametrize("quirk", QUIRKS)
async def test_a_server_with_a_quirk_plays_a_debate_a_council_and_a_game(terminal, quirk):
    async with QuirkyServer(QUIRKS[quirk]).serving() as server:
        await terminal.restart(MOCK_BASE_URL=f"{server.url}/v1")
        await play_each_kind(terminal)
        server.statuses.clear()

        await play_each_kind(terminal)

    assert set(server.statuses) == {200}, "It has not remembered."


async def test_a_refusal_that_dropping_a_parameter_does_not_mend_is_not_remembered(terminal):
    async with QuirkyServer(
        lambda *_: error(400, "I dislike this talk of stream_options.")
    ).serving() as server:
        await terminal.restart(MOCK_BASE_URL=f"{server.url}/v1")
        thread = await terminal.play(DEBATE)
        server.quirk = lambda *_: None
        await thread.press("Host", "Retry")

    assert "stream_options" in server.seen[-1][0].body


async def test_a_limit_on_tokens_a_minute_is_waited_out_and_shrinks_nothing(terminal):
    def throttled(*_):
        return error(429, "Too many tokens, please wait.") if len(server.seen) < 3 else None

    async with QuirkyServer(throttled).serving() as server:
        await terminal.restart(MOCK_BASE_URL=f"{server.url}/v1")
        thread = await terminal.play(f"{DEBATE} paused:yes")
        await thread.say("Ada", long := "Buses are slow. " * 600 + "End.")
        await thread.press("Host", "Continue")

    assert {(long in each.text, each.body["max_tokens"]) for each, _ in server.seen} == {(True, 1200)}


async def test_a_cap_that_is_too_high_is_lowered_under_the_same_name(terminal):
    quirk = refusing(
        "max_tokens (5200) exceeds the limit of 4096", lambda body: body.get("max_tokens", 0) > 4096
    )
    async with QuirkyServer(quirk).serving() as server:
        await terminal.restart(MOCK_BASE_URL=f"{server.url}/v1", MOCK_API_KEY="x")
        await (await terminal.play(DEBATE)).command("Host", "/judge")

    assert server.seen[-1][0].body["max_tokens"] == 4096


async def test_no_key_follows_a_redirect_to_another_server(terminal):
    async with QuirkyServer().serving() as other:
        moved = {"Location": f"{other.url}/v1/chat/completions"}
        async with QuirkyServer(lambda *_: web.Response(status=307, headers=moved)).serving() as server:
            await terminal.restart(
                MOCK_BASE_URL=f"{server.url}/v1?api-version=1",
                MOCK_API_KEY="made-up",
                MOCK_HEADERS="X-Token: made-up",
            )
            await terminal.play(DEBATE)

    assert ["made-up" in str(each.seen[0][0].headers) for each in (server, other)] == [True, False]


@pytest.mark.parametrize("begun", [False, True])
async def test_a_stalled_stream_is_tried_again_before_the_deadline(chat, begun):
    async def never():
        if begun:
            response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
            await response.prepare(server.http)
            await response.write(b'data: {"choices": [{"delta": {"content": "Half"}}]}\n\n')
        await asyncio.Event().wait()

    async with QuirkyServer(lambda *_: never() if len(server.seen) == 1 else None).serving() as server:
        await chat.restart(MOCK_BASE_URL=f"{server.url}/v1", GREENROOM_DEADLINE="2.4")

        assert (await chat.play(DEBATE)).speakers == ["Contrarian", "Peacemaker"]


@pytest.mark.parametrize(
    ("provider", "path", "answer", "told"),
    [
        (
            "gemini",
            "/v1",
            lambda: stream(delta("content_filter: PROHIBITED_CONTENT")),
            "declined to write this",
        ),
        (
            "azure",
            "/v1",
            lambda: error(400, "Filtered by our content management policy."),
            "declined to write this",
        ),
        (
            "ollama",
            "/v1",
            lambda: error(404, 'model "m" not found, try pulling it first'),
            "run ollama pull m",
        ),
        ("lmstudio", "", None, "Most servers need /v1 at its end"),
        (
            "box",
            "/v1",
            lambda: web.Response(text="<html>", content_type="text/html"),
            "address in BOX_BASE_URL",
        ),
        ("box", "/v1", lambda: stream(delta(reasoning="Hm."), delta("length")), "cap on thinking"),
    ],
)
async def test_an_error_names_its_true_cause(terminal, provider, path, answer, told):
    async with QuirkyServer(lambda *_: answer()).serving() as server:
        await terminal.restart(
            GREENROOM_MODELS=f"{provider}:m", **{f"{provider.upper()}_BASE_URL": server.url + path}
        )

        assert told in (await terminal.play(DEBATE)).last.text


@pytest.mark.parametrize(
    ("said", "seconds"),
    [
        ("Quota exceeded. Please retry in 54.2s.", 54.2),
        ("try again in 1m3s", 63),
        ("try again in 250ms", 0.25),
    ],
)
def test_a_wait_is_read_from_the_body(said, seconds):
    fault = failure(KNOWN["gemini"], "m", 429, [{"error": {"message": f"{'Details. ' * 90}{said}"}}])

    assert (type(fault), fault.retry_after) == (Transient, seconds)


async def test_geminis_wait_is_kept(terminal):
    times = []

    def limited(*_):
        times.append(asyncio.get_running_loop().time())
        return error(429, "Please retry in 0.3s.") if len(times) == 1 else None

    async with QuirkyServer(limited).serving() as server:
        await terminal.restart(GREENROOM_MODELS="gemini:m", GEMINI_BASE_URL=f"{server.url}/v1")
        await play_each_kind(terminal)

    assert times[1] - times[0] >= 0.29


@pytest.mark.parametrize(
    ("window", "variables", "is_whole"),
    [(32_768, {}, True), (2048, {}, False), (32_768, {"OLLAMA_CONTEXT_TOKENS": "4k"}, False)],
)
async def test_ollamas_window_is_asked_for_unless_it_is_set(terminal, window, variables, is_whole):
    async with QuirkyServer().serving() as server:
        server.window = window
        await terminal.restart(
            GREENROOM_MODELS="ollama:qwen3:8b", OLLAMA_BASE_URL=f"{server.url}/v1", **variables
        )
        thread = await terminal.play(f"{DEBATE} paused:yes")
        await thread.say("Ada", long := "Tea is old. " * 1500 + "Yes.")
        await thread.press("Host", "Continue")

    first = next(request for request, _ in server.seen if request.speaker == "Contrarian")
    assert (long in first.text, any("no room" in each for each in thread.notices)) == (is_whole, not is_whole)


async def test_ollamas_cloud_models_are_budgeted_and_get_no_schema(terminal):
    async with QuirkyServer(refusing("No.", has("response_format"), 402)).serving() as server:
        await terminal.restart(
            GREENROOM_MODELS="ollama:gpt-oss:120b-cloud", OLLAMA_BASE_URL=f"{server.url}/v1"
        )
        await play_each_kind(terminal)

    assert terminal.rows("SELECT used > 0 FROM allowances WHERE scope = 'bot'") == [(1,)]


def like_azure(body, text):
    return QUIRKS["no max_tokens"](body, text) or QUIRKS["no temperature"](body, text)


@pytest.mark.parametrize(
    ("recipe", "path", "quirk"),
    [
        ("Ollama", "/v1", QUIRKS["thinking eats the cap"]),
        ("LM Studio", "/v1", QUIRKS["a window that counts the cap"]),
        ("OpenRouter", "/api/v1", QUIRKS["no schema bounds"]),
        ("Azure OpenAI", "/openai/deployments/my-deployment", like_azure),
    ],
)
async def test_each_recipe_in_the_docs_plays(terminal, recipe, path, quirk):
    async with QuirkyServer(quirk).serving(path) as server:
        variables = dotenv_values(
            stream=StringIO(re.sub(r"(?<=_BASE_URL=)https?://[^/]+", server.url, RECIPES[recipe]))
        )
        provider = variables["GREENROOM_MODELS"].partition(":")[0].upper()
        await terminal.restart(**{f"{provider}_BASE_URL": server.url + path, **variables})
        await play_each_kind(terminal)

    request, query = server.seen[-1]
    if recipe == "Azure OpenAI":
        assert (request.headers["api-key"], list(query)) == (variables["AZURE_API_KEY"], ["api-version"])


@pytest.mark.parametrize(
    "typed",
    ["X-Team: blue; api-key: a;b", '{"X-Team": "blue", "api-key": "a;b"}', "X-Team=blue\napi-key:a;b"],
)
async def test_a_providers_own_headers_are_sent(terminal, typed):
    await terminal.restart(MOCK_HEADERS=typed)

    await terminal.play(DEBATE)

    sent = {name.lower(): value for name, value in terminal.model.last.headers.items()}
    assert (sent["x-team"], sent["api-key"]) == ("blue", "a;b")


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"BOX_HEADERS": "sk-secret"}, 'should be "Name: value"'),
        ({"BOX_CONTEXT_TOKENS": "big"}, "number of tokens"),
    ],
)
def test_a_bad_provider_setting_is_named(variables, complaint):
    with pytest.raises(Refusal, match=complaint) as refusal:
        configured_models("box:m", {"BOX_BASE_URL": "http://127.0.0.1:1/v1", **variables})

    assert "secret" not in str(refusal.value)


def test_a_small_model_must_be_an_allowed_one():
    with pytest.raises(Refusal, match="not in GREENROOM_MODELS"):
        small_models("ollama:tiny", configured_models("ollama:big", {}))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("quirk", "code", "told"),
    [
        (QUIRKS["no system role"], 0, "refuses system_role"),
        (lambda *_: stream(delta("stop", content="Hello.")), 1, "no valid structured answer"),
        (lambda *_: stream(delta(content="Hel"), done=False), 1, "keep breaking off"),
    ],
)
async def test_doctor_tries_a_turn_and_a_structured_answer(greenroom, quirk, code, told):
    async with QuirkyServer(quirk).serving() as server:
        finished = await greenroom.run("doctor", MOCK_BASE_URL=f"{server.url}/v1")

    assert (finished.code, told in finished.out) == (code, True), finished.out
