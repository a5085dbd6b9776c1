from itertools import cycle

import pytest

from personas.llm.profiles import PromptContext
from personas.modes.island import ISLAND
from personas.modes.island.prompts import GoalChoice, MoveChoice
from personas.modes.island.rules import Aimed, Setup, Walked
from personas.modes.island.terrain import WATER, Terrain
from personas.render import posts_for
from personas.scene.due_work import next_work
from tests.personas.rehearsal import Rehearsal


def distance(terrain, start, end):
    """Worked out apart from the code under test."""
    reached, steps = {start}, 0
    while end not in reached:
        around = {(x + dx, y + dy) for x, y in reached for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))}
        wider = reached | (around & set(terrain.sand))
        assert wider != reached, "out of reach"
        reached, steps = wider, steps + 1
    return steps


async def test_on_200_islands_a_planned_walk_takes_the_shortest_path_at_one_call_a_coin():
    for seed in range(200):
        game, calls = Rehearsal(seed, []), []

        def choose(_schema, game=game, calls=calls):
            calls.append(1)
            return GoalChoice(thought="That one.", coin=game.random.choice("ABC"))

        game.writer.fill = choose
        await game.open(ISLAND, seed=seed, steps=50)
        while game.work():
            pass

        walk = game.scene.play.walk
        rows, here = walk.terrain.rows, walk.setup.start
        assert set(rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows)) == {WATER}
        assert len(walk.collected) <= len(calls) <= len(walk.collected) + 1
        assert len(set(walk.coins)) == 3
        for event in game.log:
            if isinstance(event, Aimed):
                goal, steps_left = event.coin, distance(walk.terrain, here, event.coin)
            elif isinstance(event, Walked):
                assert (event.action == "collect") == (steps_left == 0) == (here == goal), seed
                here, steps_left = event.to, steps_left - 1


def test_a_seed_always_gives_the_same_island():
    islands = [Setup.generate(seed, 10, "planned") for seed in (7, 7, 8)]

    assert islands[0] == islands[1]
    assert islands[0].rows != islands[2].rows


async def test_a_castaway_that_paces_between_two_trees_is_told_then_walked_out():
    game, moves, warned = Rehearsal(0, []), cycle(["left", "right"]), []
    game.writer.fill = lambda _: MoveChoice(thought="Hm.", action=next(moves))
    await game.open(ISLAND, navigation="stepwise", steps=14)
    rows = ("~~~~~~", "~T..T~", "~....~", "~~~~~~")
    setup = Setup(seed=1, rows=rows, start=(3, 1), coins=((1, 2),), steps=14, navigation="stepwise")
    opened, game.log, game.scene = game.log[0], [], None
    game.append([opened.model_copy(update={"setup": setup.model_dump(mode="json")})])

    while work := next_work(game.scene):
        if hasattr(work, "prompt"):
            warned.append("going in circles" in work.prompt(PromptContext(8000)).cue)
        game.work()

    assert warned[:9] == [False] * 5 + [True] * 4
    assert game.log[-1].text == "1 coin in 14 steps, the last at step 12 (shortest possible: 4). 1 assist."
    assert any(
        "so Greenroom walks it" in post.text for event in game.log for post in posts_for(game.scene, event)
    )


@pytest.mark.parametrize("seed", range(10))
async def test_garbage_is_feedback_and_a_replay_is_the_same_walk(seed):
    game = Rehearsal(seed, ["", "Castaway: hi", "<think>", "fly"], garbage=0.4)
    await game.open(ISLAND, navigation=["stepwise", "planned"][seed % 2], steps=80)
    while game.work():
        assert game.scene.play.walk.position in Terrain(game.scene.play.walk.setup.rows).sand

    assert game.scene.play.walk.steps == 80
    assert game.replayed() == game.scene
