import asyncio

import pytest

from bot.app.wiring import assemble
from bot.chat.platform import Invocation, Place
from bot.settings import Settings
from personas.log.events import Person

DEBATE = "/debate Tea? rounds:50"
# The scripted model reports 120 tokens for each call.
CALL = 120 * 2 / 1e6
DOLLARS = "SELECT used FROM allowances WHERE scope != 'storage'"


def billed(table, model="mock:small", **budgets):
    provider = model.split(":")[0].upper()
    variables = {
        "GREENROOM_MODELS": model,
        # Its low caps let budgets of a fraction of a cent pay for several calls.
        "GREENROOM_SMALL_MODELS": model,
        f"{provider}_API_KEY": "k",
        f"{provider}_BASE_URL": f"{table.model.url}/v1",
    }
    return table.restart(
        **variables, **{f"GREENROOM_{name.upper()}_BUDGET": str(most) for name, most in budgets.items()}
    )


async def test_a_scene_pauses_at_its_budget_across_a_restart_until_its_host_extends_it(table):
    await billed(table, scene="$0.003", community=0.004, person=1)
    thread = await table.play(DEBATE)
    calls = len(table.model.requests)

    assert 0 < calls * CALL <= 0.003
    assert "This scene has used its $0.003 for today" in thread.last.text
    assert f"This scene: ${calls * CALL:.4f} of $0.003 · {calls} calls" in await thread.command(
        "Ada", "/usage"
    )

    await table.restart()
    await thread.press("Host", "Retry")
    assert len(table.model.requests) == calls
    assert "Only the host" in await thread.command("Ada", "/scene extend")
    assert "may spend $0.004" in await thread.command("Host", "/scene extend 5")
    assert "all of the community's" in await thread.command("Host", "/scene extend")

    await table.restart()
    await thread.press("Host", "Retry")
    assert calls * CALL < len(table.model.requests) * CALL <= 0.004
    assert "This community has used its $0.004" in thread.last.text


async def test_a_new_day_brings_a_new_budget(terminal, monkeypatch):
    await billed(terminal, scene=0.003)
    thread = await terminal.play(DEBATE)
    turns = len(thread.story)

    tomorrow = terminal.rows("SELECT max(at) FROM calls")[0][0] + 0.001
    monkeypatch.setattr("bot.models.budgets.today", lambda: tomorrow)
    await thread.press("Host", "Retry")

    assert len(thread.story) > turns


async def test_a_model_on_the_operators_machine_needs_no_budget(terminal):
    await terminal.restart(GREENROOM_DAILY_BUDGET="0")

    assert len((await terminal.play("/debate Tea? rounds:1")).story) == 2


@pytest.mark.parametrize(("name", "budget"), [("mock:small", 0.02), ("openai:gpt-6-luna", 0.002)])
async def test_a_hundred_scenes_racing_for_one_budget_stay_within_it(terminal, name, budget):
    await billed(terminal, name, daily=budget)
    places = (Place("terminal", f"community {number}", "channel") for number in range(100))
    host = Person(id="1", name="Host")

    await asyncio.gather(
        *(terminal.core.command(Invocation(place, host, "debate", {"topic": "Tea?"})) for place in places)
    )
    await terminal.rest()

    [(calls, spent)] = terminal.rows("SELECT count(*), sum(coalesce(dollars, ?)) FROM calls", CALL)
    assert calls == len(terminal.model.requests)
    assert 0.8 * budget < spent <= budget


async def test_a_call_stays_paid_for_until_it_ends_so_that_a_crash_cannot_hide_it(terminal):
    await billed(terminal)
    draft = terminal.model.hold()
    thread = await terminal.start("/debate Tea? rounds:1")
    await draft.reached()

    assert all(used > 3 * CALL for (used,) in terminal.rows(DOLLARS))
    assert "This scene: $0.0000" in await thread.command("Host", "/usage", wait=False)

    draft.release()
    await terminal.rest()
    assert terminal.rows(DOLLARS) == [(pytest.approx(2 * CALL),)] * 4


async def test_two_processes_share_one_budget(terminal):
    await billed(terminal, daily=0.004)
    async with assemble(Settings.of(terminal.variables), [terminal.platform]) as other:
        host = Person(id="1", name="Host")
        replies = await asyncio.gather(
            *(
                core.command(
                    Invocation(
                        Place("terminal", "local", "channel"), host, "debate", {"topic": "Tea?", "rounds": 50}
                    )
                )
                for core in (terminal.core, other)
            )
        )
        await other.scheduler.at_rest(replies[1].started)
        await terminal.rest()

    assert 0.002 < len(terminal.model.requests) * CALL <= 0.004
