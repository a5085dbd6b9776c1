"""Coins and model calls on the same islands, for one-step memory, stepwise and planned navigation.

python -m benchmarks.island [SEEDS] [STEPS] uses the default model of the usual settings.
"""

import asyncio
import sys
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from random import Random
from tempfile import TemporaryDirectory

from bot.models.budgets import Account, Budgets
from bot.models.catalog import Catalog
from bot.models.meter import Meter
from bot.models.providers import configured_models
from bot.models.writer import MeteredWriter
from bot.scenes.live import stamp
from bot.settings import Settings
from personas.llm.content_rules import ContentRules
from personas.llm.settings import WritingSettings
from personas.log.events import Person
from personas.modes import replay
from personas.modes.island import ISLAND, prompts
from personas.modes.island.play import Island
from personas.modes.mode import OpeningContext
from personas.scene.due_work import next_work
from personas.scene.state import Scene
from personas.scene.steps import Act, Ask, Step
from storage.store import Store


@dataclass
class OneStepMemory(Island):
    """The usual form of this simulation: the model sees the coins and its last feedback, and gets no help."""

    def next_step(self, scene: Scene) -> Step:
        walk = self.walk
        if walk.steps >= walk.setup.steps:
            return super().next_step(scene)
        feedback = walk.last.feedback if walk.last else "You have just woken."
        cue = f"{feedback}\n{prompts.coins_in_sight(walk)}\nThink aloud, then choose one action."
        resolve = partial(self._move, scene, scene.head)
        return Ask("castaway", prompts.MoveChoice, partial(prompts.prompt, scene, cue), resolve)


async def play(way: str, seed: int, steps: int, writer: MeteredWriter) -> Island:
    given = {"seed": seed, "steps": steps, "navigation": "planned" if way == "planned" else "stepwise"}
    context = OpeningContext("island", Person(id="1", name="Host"), {}, writer, Random(seed))
    scene = replay(stamp(await ISLAND.prepare(ISLAND.options.fill(given), context), 0))
    assert isinstance(scene.play, Island)
    island = scene.play = OneStepMemory(scene.play.walk) if way == "one-step memory" else scene.play
    while work := next_work(scene):
        if isinstance(work, Ask):
            work = Act(partial(work.resolve, await writer.fill(work.prompt, work.schema)))
        assert isinstance(work, Act)
        for event in stamp(work.resolve(context.random), scene.head):
            scene.apply(event)
    return island


async def main(seeds: int = 2, steps: int = 50) -> None:
    settings = Settings.load()
    catalog = Catalog(configured_models(settings.models, settings.variables), settings.context_tokens)
    print(f"{catalog.names[0]}, seeds 1 to {seeds}, {steps} steps each")
    print(
        "| Navigation | Coins per 100 steps | Of those, by assist | Model calls per coin |\n|---|---|---|---|"
    )
    with TemporaryDirectory() as folder:
        async with aclosing(Store(f"sqlite:///{folder}/calls.db")) as store:
            meter = Meter(Budgets(store, settings))
            for way in ("planned", "stepwise", "one-step memory"):
                writer = MeteredWriter(
                    meter, Account(way, "", "benchmark"), catalog.get(), ContentRules(), WritingSettings()
                )
                walks = [(await play(way, seed, steps, writer)).walk for seed in range(1, seeds + 1)]
                # After the last call's record, which nothing waits for.
                await store.allowances.probe()
                calls = sum(each.calls for each in await store.spending.spending(0, way))
                coins = sum(len(walk.collected) for walk in walks)
                # An assist that the steps ran out on won no coin.
                assisted = sum(walk.assists - (walk.goal is not None) for walk in walks if walk.assists)
                per_coin = f"{calls / coins:.1f}" if coins else f"no coin in {calls} calls"
                scale = 100 / (seeds * steps)
                print(f"| {way} | {coins * scale:.1f} | {assisted * scale:.1f} | {per_coin} |", flush=True)
    await catalog.close()


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
