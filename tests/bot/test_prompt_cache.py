"""What a scene's input costs, by each provider's own rule for finding a cached prefix."""

from random import Random

import pytest

from tests.support.standins.prompt_cache import PromptCache

MODELS = ("openai:gpt-6-luna", "anthropic:claude-haiku-5-5", "deepseek:deepseek-flash")
DIGEST_TOKENS = 300


async def debate(table, name, turns, tokens, cast="Contrarian,Peacemaker", **variables):
    """The requests of a debate whose turns have that many tokens."""
    provider, model, random = name.partition(":")[0].upper(), table.model, Random(1)

    def respond(request):
        words = DIGEST_TOKENS if "note-taker" in request.messages[0][1] else tokens
        return " ".join("".join(random.choices("aeioubdklmnprst", k=3)) for _ in range(words)) + "."

    model.responder, model.cache = respond, PromptCache()
    address = model.url if provider == "ANTHROPIC" else f"{model.url}/v1"
    await table.restart(
        GREENROOM_MODELS=name, **{f"{provider}_API_KEY": "k", f"{provider}_BASE_URL": address}, **variables
    )
    rounds = min(turns // len(cast.split(",")), 50)
    thread = await table.play(f"/debate Should cities ban cars? rounds:{rounds} cast:{cast}", by="Mod")
    while len(thread.story) < turns:
        await thread.press("Mod", "Continue")
    return model.requests


def share_of_uncached(requests):
    return sum(each.counts.cost for each in requests) / sum(each.counts.sent for each in requests)


@pytest.mark.parametrize("tokens", [100, 250, 350])
@pytest.mark.parametrize("name", MODELS)
async def test_a_debate_of_30_turns_costs_at_most_two_fifths_of_its_uncached_input(terminal, name, tokens):
    requests = await debate(terminal, name, 30, tokens)

    assert share_of_uncached(requests) <= 0.4
    assert terminal.rows("SELECT sum(cache_read_tokens), sum(cache_write_tokens) FROM calls") == [
        (sum(each.counts.read for each in requests), sum(each.counts.written for each in requests))
    ]


@pytest.mark.parametrize("name", MODELS[:2])
async def test_each_turn_reads_all_that_its_speakers_last_one_wrote_whatever_the_cast(terminal, name):
    requests = await debate(terminal, name, 24, 120, cast="Contrarian,Peacemaker,Kid,Poet")

    counts = [each.counts for each in requests if each.speaker == "Poet"]

    assert [later.read for later in counts[1:]] == [each.read + each.written for each in counts[:-1]]
    assert counts[-1].read > 2000
