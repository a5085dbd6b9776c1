"""Putting the parts together, and taking them apart again."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from bot.cards import Cards
from bot.commands.command import Services
from bot.core import Core
from bot.delivery import Delivery
from bot.digests import Digests
from bot.gate import Gate
from bot.library.files import load_stock
from bot.models.budgets import Limits
from bot.models.catalog import Catalog
from bot.models.meter import Meter
from bot.models.providers import configured_models
from bot.models.writer import Writers
from bot.platforms.protocol import Platform
from bot.reports import Reports
from bot.runner import Chore, Runner
from bot.scenes import Scenes
from bot.scheduler import Scheduler
from bot.settings import Settings
from bot.snapshots import Snapshots
from bot.turns import Turns
from bot.whispers import Whispers
from storage.store import Store

log = logging.getLogger(__name__)

TRIAL_NOTE = "This is the small embedded model. A key such as OPENAI_API_KEY in .env gives far better scenes."


@asynccontextmanager
async def assemble(settings: Settings, platforms: Sequence[Platform]) -> AsyncIterator[Core]:
    async with AsyncExitStack() as stack:
        allowed = configured_models(settings.models, settings.variables)
        store = Store(settings.database_url)
        stack.push_async_callback(store.aclose)
        catalog = Catalog(allowed, settings.context_tokens)
        stack.push_async_callback(catalog.close)
        stock, skipped = load_stock(settings.personas, catalog.get)
        notes = [TRIAL_NOTE, *skipped] if catalog.is_trial else skipped
        for note in notes:
            log.warning("%s", note)
        limits = Limits(settings.scene_budget, settings.community_budget, settings.daily_budget)
        writers = Writers(catalog, Meter(store.accounts, limits))
        scenes = Scenes(store, {platform.name: platform for platform in platforms}, settings.seed)
        chores: list[Chore] = [
            Delivery(settings.pace),
            Turns(writers, settings.pace),
            Reports(writers),
            Whispers(writers),
        ]
        scheduler = Scheduler(Runner([*chores, Digests(writers), Cards(), Snapshots()]))
        gate = Gate(settings.communities, settings.channels)
        core = Core(Services(store, scenes, scheduler, writers, stock, gate, settings.seed), notes)
        stack.push_async_callback(core.close)
        yield core
