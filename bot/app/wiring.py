"""Putting the parts together, and taking them apart again."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from bot.access.allowlist import Allowlist, is_moderator
from bot.access.quotas import Quotas
from bot.app.retention import clear_expired
from bot.chat.platform import Platform
from bot.commands.autocomplete import Autocomplete
from bot.commands.dispatch import dispatch
from bot.commands.files import Files
from bot.commands.services import Services
from bot.inbox.arrivals import Arrivals
from bot.inbox.backlog import Backlog
from bot.inbox.core import Core
from bot.inbox.edits import Edits
from bot.inbox.messages import Messages
from bot.inbox.typed_commands import TypedCommands
from bot.library.community_library import Libraries
from bot.library.files import load_stock
from bot.models.budgets import Budgets
from bot.models.catalog import Catalog
from bot.models.community_settings import Communities
from bot.models.meter import Meter
from bot.models.providers import configured_models, small_models
from bot.models.trace import Trace
from bot.models.writers import Writers
from bot.privacy.eraser import Eraser
from bot.runner.delivery import Delivery
from bot.runner.digests import Digests
from bot.runner.indexing import Indexing
from bot.runner.loop import Chore, Runner
from bot.runner.memories import DrawingFacts, SharingMemories
from bot.runner.reports import Reports
from bot.runner.scheduler import Scheduler
from bot.runner.status_panels import StatusPanels
from bot.runner.turns import Turns
from bot.runner.whispers import Whispers
from bot.scenes.registry import Scenes
from bot.scenes.snapshots import Snapshots
from bot.settings import Settings
from bot.tasks import Background
from personas.llm.content_rules import ContentRules
from personas.refusal import Refusal
from storage.store import Store

log = logging.getLogger(__name__)

TRIAL_NOTE = "This is the small embedded model. A key such as OPENAI_API_KEY in .env gives far better scenes."


@asynccontextmanager
async def assemble(
    settings: Settings, platforms: Sequence[Platform], *, loads_models: bool = False
) -> AsyncIterator[Core]:
    """`loads_models` imports the SDKs in the background, so that the first turn doesn't wait for that."""
    async with AsyncExitStack() as stack:
        allowed = configured_models(settings.models, settings.variables, settings.deadline)
        store = Store(settings.database_url)
        stack.push_async_callback(store.aclose)
        for platform in platforms:
            if not (platform.is_the_operators or store.is_shared):
                await _claim(stack, store, platform.name)
        catalog = Catalog(allowed, settings.context_tokens, small_models(settings.small_models, allowed))
        stack.push_async_callback(catalog.close)
        stock, skipped = load_stock(settings.personas, catalog.get)
        notes = [TRIAL_NOTE, *skipped] if catalog.is_trial else skipped
        for note in notes:
            log.warning("%s", note)
        meter = Meter(Budgets(store, settings), Trace(settings.trace) if settings.trace else None)
        by_name, rules = (
            {each.name: each for each in platforms},
            ContentRules(settings.rules, settings.banned_words),
        )
        writers = Writers(catalog, meter, rules, Communities(store), partial(is_moderator, by_name))
        scenes = Scenes(store, by_name, settings.seed)
        digests = Digests(writers)
        chores: list[Chore] = [
            Delivery(settings.pace),
            Turns(writers, settings.pace),
            Reports(writers, digests),
            Whispers(writers),
        ]
        runner = Runner(
            [
                *chores,
                digests,
                Indexing(),
                SharingMemories(writers),
                DrawingFacts(writers),
                StatusPanels(),
                Snapshots(),
            ]
        )
        allowlist = Allowlist.of(settings)
        quotas = Quotas(
            store, settings.commands_per_minute, settings.scenes_per_person, settings.scenes_per_community
        )
        scheduler = Scheduler(runner)
        # A terminal's scenes can be played nowhere else.
        if store.is_shared and not any(platform.is_the_operators for platform in platforms):
            from bot.cluster.scheduler import JobScheduler

            scheduler = JobScheduler(runner, store, scenes, allowlist.still_serves, by_name, settings)
        eraser, libraries = Eraser(store, scenes, scheduler, allowlist), Libraries(stock, store.library)
        services = Services(
            store,
            scenes,
            scheduler,
            writers,
            libraries,
            allowlist,
            quotas,
            eraser,
            Files(quotas),
            settings.seed,
        )
        core = _core(services, notes)
        stack.push_async_callback(core.close)
        housekeeping = Background()
        housekeeping.start(clear_expired(store, eraser, settings.retention_days))
        if loads_models:
            housekeeping.start(catalog.load())
        stack.push_async_callback(housekeeping.close)
        yield core


def _core(services: Services, notes: list[str]) -> Core:
    store, scenes, scheduler = services.store, services.scenes, services.scheduler
    allowlist, eraser, writers = services.allowlist, services.eraser, services.writers
    background, dispatching = Background(), partial(dispatch, services)
    messages = Messages(allowlist, services.quotas, writers, scheduler, eraser, services.files)
    typed = TypedCommands(dispatching, store, scenes, allowlist, background)
    edits = Edits(eraser, services.quotas, writers.rules)
    backlog = Backlog(store, scenes, scheduler, allowlist, eraser, messages, typed, edits, background)
    arrivals = Arrivals(scenes, allowlist, eraser, messages, typed, edits, backlog)
    autocomplete = Autocomplete(services.libraries, scenes, writers.catalog.names)
    return Core(store, scenes, scheduler, autocomplete, background, notes, dispatching, arrivals, backlog)


async def _claim(stack: AsyncExitStack, store: Store, platform: str) -> None:
    if not await stack.enter_async_context(store.locks.trying(platform)):
        raise Refusal(f"Another Greenroom is serving {platform.title()} from this database. Stop it first.")
