"""Provider faults as somebody else's stand-in makes them, on both protocols."""

import pytest
from llmock.scenarios import Delay, Fail, Reply, StreamFault
from llmock.testing import LLMockServer

from tests.support.standins.serving import eventually

LINES = (
    "Cars crowd out everything else that a street is for.",
    "Ambulances and vans still need some way through.",
)


@pytest.fixture(scope="module")
def server():
    with LLMockServer(host="127.0.0.1") as server:
        yield server


@pytest.fixture(params=["openai:gpt-6-luna", "anthropic:claude-haiku-5-5"])
async def play(request, terminal, server):
    provider = request.param.partition(":")[0]

    async def play(*behaviours, deadline=30):
        server.state.reset()
        server.state.scenarios.add(*behaviours)
        await terminal.restart(
            GREENROOM_MODELS=request.param,
            GREENROOM_DEADLINE=str(deadline),
            **{
                f"{provider.upper()}_API_KEY": "key",
                f"{provider.upper()}_BASE_URL": server.base_url(provider),
            },
        )
        return await terminal.play("/debate Cars? rounds:1")

    return play


@pytest.mark.parametrize(
    "fault",
    [
        Fail(429, retry_after=0.05, times=2),
        Fail(500, retry_after=0, times=2),
        Fail(529, retry_after=0, times=2),
        *(StreamFault(kind, after_chunks=4, times=2) for kind in ("truncate", "disconnect", "malformed")),
    ],
    ids=lambda fault: str(getattr(fault, "kind", None) or fault.status),
)
async def test_a_passing_fault_is_retried_and_no_half_reply_is_posted(play, fault):
    spoilt = [Reply("This one is broken off long before it gets to its end.", times=2)] * isinstance(
        fault, StreamFault
    )

    thread = await play(fault, *spoilt, *map(Reply, LINES))

    assert tuple(message.text for message in thread.story) == LINES


@pytest.mark.parametrize(
    ("fault", "told", "calls"),
    [
        (Fail(401, times=None), "was refused: check", 1),
        (Fail(402, times=None), "run out of credit", 1),
        (Fail(404, times=None), "doesn't exist or is retired", 1),
        (Fail(429, retry_after=3600, times=None), "limiting our requests", 1),
        (Fail(503, retry_after=0, times=None), "overloaded or failing", 4),
        (StreamFault("truncate", after_chunks=3, times=None), "keep breaking off", 4),
    ],
    ids=["key", "credit", "model", "long limit", "outage", "cut"],
)
async def test_a_lasting_fault_pauses_with_a_retry_button(play, terminal, server, fault, told, calls):
    thread = await play(fault)

    assert (told in thread.last.text, thread.last.buttons, thread.story) == (True, ("Retry",), [])
    await eventually(lambda: len(server.state.journal.records()) == calls)


@pytest.mark.parametrize(
    "fault",
    [Delay(1, times=9), StreamFault("stall", after_chunks=3, stall_seconds=1, times=9)],
    ids=["silent", "stalled"],
)
async def test_a_model_that_hangs_meets_the_deadline(play, fault):
    thread = await play(fault, deadline=0.2)

    assert ("didn't answer within 0.2 seconds" in thread.last.text, thread.story) == (True, [])
