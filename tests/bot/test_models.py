import json
from importlib import import_module
from types import SimpleNamespace

import genai_prices
import pytest
from aiohttp import web

from bot.models import prices
from bot.models.protocol import Usage
from bot.models.providers import EMBEDDED_MODEL, KNOWN, configured_models
from personas.refusal import Refusal
from tests.support.standins.model import Fails, Held, Says
from tests.support.standins.serving import free_port, served
from tests.support.systems import PRIVATE_MODE, mode_of

DEBATE = "/debate Should cities ban cars? rounds:1"


def served_by(model, *names):
    variables = {"GREENROOM_MODELS": ",".join(names)}
    for provider in (name.split(":")[0].upper() for name in names):
        variables[f"{provider}_BASE_URL"] = model.url if provider == "ANTHROPIC" else f"{model.url}/v1"
        variables[f"{provider}_API_KEY"] = f"key-{provider}"
    return variables


@pytest.fixture(params=["openai:gpt-6-luna", "anthropic:claude-haiku-5-5"])
async def either(request, terminal):
    await terminal.restart(**served_by(terminal.model, request.param))
    return terminal


def persona_folder(tmp_path, **settings):
    for name, lines in settings.items():
        (tmp_path / f"{name}.toml").write_text(f'name = "{name}"\ndescription = "Somebody."\n{lines}')
    return str(tmp_path)


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({}, [EMBEDDED_MODEL]),
        (
            {"ANTHROPIC_API_KEY": "a", "OPENAI_API_KEY": "o"},
            ["openai:gpt-6-luna", "anthropic:claude-haiku-5-5"],
        ),
    ],
)
def test_the_default_is_the_cheap_model_of_each_provider_with_a_key(variables, names):
    assert [f"{provider.name}:{model}" for provider, model in configured_models("", variables)] == names


@pytest.mark.parametrize(
    ("listed", "variables", "complaint"),
    [
        ("openai:gpt-6-luna", {}, "set OPENAI_API_KEY"),
        ("gpt-6-luna", {}, "should be provider:model"),
        ("my-box:big", {}, "set MY_BOX_BASE_URL"),
        ("box:big", {"BOX_BASE_URL": "localhost:8080"}, "should start with http"),
        ("", {"OPENAI_API_KEY": "sk-…"}, "paste it again"),
    ],
)
def test_a_bad_model_setting_is_named(listed, variables, complaint):
    with pytest.raises(Refusal, match=complaint):
        configured_models(listed, variables)


@pytest.mark.parametrize(
    ("name", "sent"),
    [
        (
            "openai:gpt-6-luna",
            {"max_completion_tokens": 1200, "reasoning_effort": "none", "temperature": 0.2},
        ),
        ("openai:gpt-6.2-sol", {"max_completion_tokens": 4200, "reasoning_effort": "low"}),
        ("anthropic:claude-haiku-5-5", {"max_tokens": 1200, "thinking": {"type": "disabled"}}),
        ("anthropic:claude-haiku-4-5", {"max_tokens": 1200}),
        ("anthropic:claude-sonnet-5-6", {"max_tokens": 4200, "output_config": {"effort": "low"}}),
        ("gemini:gemini-3.5-flash-lite", {"max_tokens": 4200, "reasoning_effort": "low"}),
        (
            "deepseek:deepseek-flash",
            {"max_tokens": 1200, "thinking": {"type": "disabled"}, "temperature": 0.2},
        ),
        ("ollama:qwen3:8b", {"max_tokens": 1200, "reasoning_effort": "none", "temperature": 0.2}),
        ("box:any", {"max_tokens": 1200, "temperature": 0.2}),
    ],
)
async def test_each_model_gets_only_the_parameters_that_it_accepts(terminal, tmp_path, name, sent):
    folder = persona_folder(tmp_path, Cool="temperature = 0.2")
    await terminal.restart(**served_by(terminal.model, name), GREENROOM_PERSONAS=folder)

    await terminal.play(f"{DEBATE} cast:Cool,Kid")

    body = terminal.model.requests[0].body
    usual = {
        "model",
        "messages",
        "system",
        "stream",
        "stream_options",
        "prompt_cache_options",
        "prompt_cache_key",
    }
    assert body["model"] == name.partition(":")[2]
    assert {key: value for key, value in body.items() if key not in usual} == sent


async def test_one_scene_mixes_protocols_and_every_call_is_metered(terminal, tmp_path):
    models = served_by(terminal.model, "openai:gpt-6-luna", "anthropic:claude-haiku-5-5")
    folder = persona_folder(tmp_path, Claude='model = "anthropic:claude-haiku-5-5"')
    await terminal.restart(**models, GREENROOM_PERSONAS=folder)

    thread = await terminal.play(f"{DEBATE} cast:Kid,Claude")

    assert thread.speakers == ["Kid", "Claude"]
    price = pytest.approx((40 * 0.10 + 60 * 0.01 + 20 * 0.50) / 1e6)
    assert terminal.rows(
        "SELECT model, input_tokens, cache_read_tokens, output_tokens, dollars FROM calls"
    ) == [
        ("openai:gpt-6-luna", 100, 60, 20, price),
        ("anthropic:claude-haiku-5-5", 100, 60, 20, price),
    ]


@pytest.mark.parametrize(
    ("address", "complaint"),
    [("http://127.0.0.1:PORT/v1", "Check its port"), ("http://me:pw@127.0.0.1", "only one")],
)
def test_an_address_that_no_request_could_use_is_refused(address, complaint):
    with pytest.raises(Refusal, match=complaint):
        configured_models("mine:small", {"MINE_BASE_URL": address, "MINE_API_KEY": "key"})


async def test_a_thinking_model_that_is_cut_short_is_charged_for_all_that_it_may_have_thought(terminal):
    await terminal.restart(GREENROOM_MODELS="openrouter:any", OPENROUTER_BASE_URL=f"{terminal.model.url}/v1")
    terminal.model.will(Says("Cut", finish=None))

    await terminal.play("/debate Tea? rounds:1")

    assert terminal.rows("SELECT output_tokens / 1000 FROM calls WHERE estimated") == [(3,)]


async def test_thinking_that_shows_only_in_the_total_is_metered(terminal, monkeypatch):
    def stream(reply, _counts):
        yield None, {"choices": [{"delta": {"content": reply.text}, "finish_reason": "stop"}]}
        yield None, {"usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 920}}

    monkeypatch.setattr("tests.support.standins.model._openai", stream)

    await terminal.play("/debate Tea? rounds:1")

    assert terminal.rows("SELECT DISTINCT output_tokens FROM calls") == [(820,)]


async def test_a_discarded_draft_is_metered_by_estimate(terminal):
    draft = terminal.model.hold()
    thread = await terminal.start(DEBATE)
    await draft.reached()

    await thread.command("Host", "/scene pause")

    assert terminal.rows("SELECT estimated, input_tokens > 100 FROM calls") == [(1, 1)]


async def test_the_sdks_own_variables_reach_their_provider(either, monkeypatch):
    for name in ("OPENAI_CUSTOM_HEADERS", "ANTHROPIC_CUSTOM_HEADERS"):
        monkeypatch.setenv(name, "X-Team: blue")
    await either.restart()

    await either.play(DEBATE)

    assert ("x-team", "blue") in [(name.lower(), value) for name, value in either.model.last.headers.items()]


async def test_a_server_with_no_key_gets_none_or_the_login_in_its_address(terminal):
    await terminal.play(DEBATE)
    assert "Authorization" not in terminal.model.last.headers

    await terminal.restart(MOCK_BASE_URL=f"{terminal.model.url}/v1".replace("//", "//me:pw@"))
    await terminal.play(DEBATE)
    assert terminal.model.last.headers["Authorization"] == "Basic bWU6cHc="


async def test_one_providers_key_never_goes_to_another(terminal, monkeypatch):
    monkeypatch.setenv(
        "OPENAI_CUSTOM_HEADERS", "X-Gateway: secret\nUser-Agent: secret\nauthorization: Bearer secret"
    )
    monkeypatch.setenv("OPENAI_ADMIN_KEY", "sk-admin-secret")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-secret")
    await terminal.restart()

    await terminal.play(DEBATE)

    assert "secret" not in str(terminal.model.last.headers)


@pytest.mark.parametrize(
    "fault",
    [
        Fails(429),
        Fails(500),
        Fails(529, {"type": "overloaded_error"}),
        Fails(200, {"type": "overloaded_error"}),
        Says("Half a", None),
    ],
    ids=repr,
)
async def test_a_passing_fault_is_retried(either, fault):
    either.model.will(fault, fault, "At last.")

    assert (await either.play(DEBATE)).story[0].text == "At last."


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (Fails(401), "was refused: check"),
        (Fails(404), "doesn't exist or is retired"),
        (Fails(429, {"code": "insufficient_quota"}), "run out of credit"),
        (Fails(400, {"message": "Your credit balance is too low"}), "run out of credit"),
        (Fails(429, headers={"Retry-After": "3600"}), "limiting our requests"),
        (Fails(400, {"message": "key-OPENAI key-ANTHROPIC"}), "rejected the request"),
        (Says("I can't", "content_filter"), "declined to write this"),
    ],
    ids=repr,
)
async def test_a_lasting_fault_pauses_at_once_in_plain_words(either, fault, told, caplog):
    either.model.will(fault)

    thread = await either.play(DEBATE)

    assert told in thread.last.text
    assert thread.last.buttons == ("Retry",)
    assert len(either.model.requests) == 1
    assert f"key-{either.variables['GREENROOM_MODELS'].split(':')[0].upper()}" not in caplog.text


async def test_a_window_smaller_than_we_thought_shrinks_the_prompt(either):
    too_long = Fails(400, {"code": "context_length_exceeded"})
    either.model.responder = lambda request: too_long if len(request.text) > 6000 else None
    thread = await either.play(DEBATE)

    await thread.say("Ada", "blah " * 4000)
    await either.restart()
    await thread.command("Ada", "/summary")

    assert thread.speakers[-2:] == ["Contrarian", "Peacemaker"]
    assert thread.last.text.startswith("Summary")


@pytest.mark.parametrize(
    ("fault", "told"),
    [
        (Fails(529), "overloaded or failing"),
        (Fails(429), "limiting our"),
        (Says("Half a", None), "keep breaking off"),
    ],
    ids=repr,
)
async def test_a_passing_fault_that_lasts_pauses_after_three_retries_until_retry_is_pressed(
    either, fault, told
):
    either.model.will(*[fault] * 4)

    thread = await either.play(DEBATE)

    assert (told in thread.last.text, thread.story, len(either.model.requests)) == (True, [], 4)
    await thread.press("Host", "Retry")
    assert len(thread.story) == 2


async def test_a_cut_stream_never_costs_a_seat_its_vote(either):
    either.model.will("We should split the cost.", *[Says('{"text": "Split', None)] * 2)

    thread = await either.play("/council Who pays? rounds:1")

    assert not any("abstains" in notice for notice in thread.notices)


async def test_one_deadline_covers_all_the_drafts_of_a_turn(either):
    await either.restart(GREENROOM_DEADLINE="0.3")
    either.model.will("")
    either.model.responder = lambda _: Held()

    thread = await either.play(DEBATE)

    assert "didn't answer within 0.3 seconds" in thread.last.text
    assert thread.last.buttons == ("Retry",)


async def test_the_operators_rules_come_last_in_every_prompt_and_a_banned_word_is_never_posted(terminal):
    await terminal.restart(GREENROOM_RULES="Nothing gory.", GREENROOM_BANNED_WORDS="gore, Blood Bath")
    terminal.model.will("What a ＢＬＯＯＤ\nbath!", "Al Gorey is no banned word.", "Fine.")
    thread = await terminal.play("/debate Tea? rounds:1")
    await thread.command("Ada", "/summary")
    terminal.model.will("We need a plan.", {"text": "Let there be\ngore for all."})
    council = await terminal.play("/council Who pays? rounds:1")

    assert [message.text for message in thread.story] == ["Al Gorey is no banned word.", "Fine."]
    assert not any("gore" in message.text for message in council.messages)
    for request in terminal.model.requests:
        assert request.messages[0][1].endswith("person asks:\nNothing gory.")
        assert request.text.endswith("Keep to the operator's rules.")
    assert "the operator bans" in await terminal.command("Host", "/chat So much gore.")


async def test_the_trace_has_each_prompt_reply_time_and_cost(terminal, tmp_path):
    await terminal.restart(GREENROOM_TRACE=str(trace := tmp_path / "trace.jsonl"))
    thread = await terminal.play(DEBATE)

    calls = [json.loads(line) for line in trace.read_text(encoding="utf-8").splitlines()]

    assert [call["reply"] for call in calls] == [message.text for message in thread.story]
    assert calls[0]["system"] == terminal.model.requests[0].messages[0][1]
    assert (calls[0]["dollars"], calls[0]["purpose"], calls[0]["seconds"] >= 0) == (0, "turn", True)
    assert mode_of(trace) == PRIVATE_MODE


@pytest.mark.parametrize(
    "name",
    ["openai:gpt-6-luna", "anthropic:claude-sonnet-5-6", "gemini:gemini-2.5-pro", "deepseek:deepseek-flash"],
)
@pytest.mark.parametrize("sent", [700, 8001, 200_000, 200_001, 300_000])
def test_remembered_rates_give_the_price_that_the_tables_do(name, sent):
    prefix, model = name.split(":")
    usage = Usage(sent, 321, cache_read_tokens=400, cache_write_tokens=150)

    listed = genai_prices.calc_price(
        genai_prices.Usage(**vars(usage)), model, provider_id=KNOWN[prefix].price_list
    )

    assert prices.dollars(KNOWN[prefix], model, usage) == pytest.approx(float(listed.total_price))


async def test_a_proxy_in_the_environment_is_used(terminal, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", terminal.model.url)
    await terminal.restart(MOCK_BASE_URL=f"http://127.0.0.1:{free_port()}/v1")

    assert len((await terminal.play(DEBATE)).story) == 2


@pytest.mark.parametrize("name", ["openai:gpt-6-luna", "anthropic:claude-haiku-5-5"])
async def test_faults_are_told_apart_when_nobody_watches_the_draft_too(slack, name):
    await slack.restart(**served_by(slack.model, name))
    slack.model.will(
        Says("Half a", None), Fails(200, {"type": "overloaded_error"}), "Whole.", Says("No", "content_filter")
    )

    thread = await slack.play(DEBATE)

    assert [message.text for message in thread.story] == ["Whole."]
    assert "declined to write this" in thread.last.text


async def test_our_raw_requests_are_those_that_the_sdks_typed_methods_make(either):
    await either.play(DEBATE)
    ours, model = either.model.last, either.model
    if "system" in ours.body:
        sdk = import_module("anthropic").AsyncAnthropic(api_key="key-ANTHROPIC", base_url=model.url)
        create = sdk.messages.create
    else:
        sdk = import_module("openai").AsyncOpenAI(api_key="key-OPENAI", base_url=f"{model.url}/v1")
        create = sdk.chat.completions.create

    # Its typed method refuses a parameter that the API doesn't have.
    async with sdk, await create(**ours.body):
        theirs = model.last

    def contract(request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        return request.body, [
            headers.get(name) for name in ("authorization", "x-api-key", "anthropic-version", "content-type")
        ]

    assert theirs is not ours
    assert contract(ours) == contract(theirs)


@pytest.mark.parametrize("name", ["openai:gpt-6-luna", "anthropic:claude-haiku-5-5"])
async def test_an_error_whose_body_breaks_off_is_a_passing_fault(terminal, name):
    async def answer(request):
        await request.read()
        response = web.StreamResponse(status=502, headers={"Content-Length": "5000"})
        await response.prepare(request)
        request.transport.close()
        return response

    async with served(web.post("/{path:.*}", answer)) as address:
        await terminal.restart(**served_by(SimpleNamespace(url=f"http://{address}"), name))

        assert (await terminal.play(DEBATE)).last.buttons == ("Retry",)
