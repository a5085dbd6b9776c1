"""Putting the parts together, and taking them apart again."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from bot.background import Background
from bot.cards import Cards
from bot.commands.command import Services
from bot.core import Core
from bot.delivery import Delivery
from bot.digests import Digests
from bot.eraser import Eraser
from bot.gate import Gate, is_moderator
from bot.housekeeping import keep_house
from bot.library.files import load_stock
from bot.models.budgets import Budgets
from bot.models.catalog import Catalog
from bot.models.meter import Meter
from bot.models.providers import configured_models
from bot.models.trace import Trace
from bot.models.writer import Writers
from bot.platforms.protocol import Platform
from bot.quotas import Quotas
from bot.recall import Indexing
from bot.reports import Reports
from bot.runner import Chore, Runner
from bot.scenes import Scenes
from bot.scheduler import Scheduler
from bot.settings import Settings
from bot.snapshots import Snapshots
from bot.turns import Turns
from bot.whispers import Whispers
from personas.house_rules import HouseRules
from personas.refusal import Refusal
from storage.store import Store

log = logging.getLogger(__name__)

TRIAL_NOTE = "This is the small embedded model. A key such as OPENAI_API_KEY in .env gives far better scenes."


@asynccontextmanager
async def assemble(settings: Settings, platforms: Sequence[Platform]) -> AsyncIterator[Core]:
    async with AsyncExitStack() as stack:
        allowed = configured_models(settings.models, settings.variables, settings.deadline)
        store = Store(settings.database_url)
        stack.push_async_callback(store.aclose)
        for platform in platforms:
            if not (platform.is_the_operators or store.is_shared):
                await _claim(stack, store, platform.name)
        catalog = Catalog(allowed, settings.context_tokens)
        stack.push_async_callback(catalog.close)
        stock, skipped = load_stock(settings.personas, catalog.get)
        notes = [TRIAL_NOTE, *skipped] if catalog.is_trial else skipped
        for note in notes:
            log.warning("%s", note)
        meter = Meter(Budgets(store, settings), Trace(settings.trace) if settings.trace else None)
        by_name, rules = (
            {each.name: each for each in platforms},
            HouseRules(settings.rules, settings.banned_words),
        )
        writers = Writers(catalog, meter, rules, partial(is_moderator, by_name))
        scenes = Scenes(store, by_name, settings.seed)
        chores: list[Chore] = [
            Delivery(settings.pace),
            Turns(writers, settings.pace),
            Reports(writers),
            Whispers(writers),
        ]
        runner = Runner([*chores, Digests(writers), Indexing(), Cards(), Snapshots()])
        gate = Gate.of(settings)
        quotas = Quotas(
            store, settings.commands_per_minute, settings.scenes_per_person, settings.scenes_per_community
        )
        scheduler = Scheduler(runner)
        # A terminal's scenes can be played nowhere else.
        if store.is_shared and not any(platform.is_the_operators for platform in platforms):
            from bot.cluster.scheduler import JobScheduler

            scheduler = JobScheduler(runner, store, scenes, gate.still_serves, by_name, settings)
        eraser = Eraser(store, scenes, scheduler, gate)
        core = Core(
            Services(store, scenes, scheduler, writers, stock, gate, quotas, eraser, settings.seed), notes
        )
        stack.push_async_callback(core.close)
        housekeeping = Background()
        housekeeping.start(keep_house(core.services, settings.retention_days))
        stack.push_async_callback(housekeeping.close)
        yield core


async def _claim(stack: AsyncExitStack, store: Store, platform: str) -> None:
    if not await stack.enter_async_context(store.claims.trying(platform)):
        raise Refusal(f"Another Greenroom is serving {platform.title()} from this database. Stop it first.")
