"""`greenroom doctor`: each problem with the set-up, and its fix."""

import shutil
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from functools import partial
from importlib.util import find_spec

from pydantic import Field

from bot.app.serve import Connection, connections_for
from bot.chat.platform import Finding, Rejected, Unreachable, Unsure
from bot.library.files import load_stock
from bot.logs import log_to_stderr
from bot.models import prices
from bot.models.budgets import Account, Budgets
from bot.models.catalog import Catalog, require_among
from bot.models.embedded import UNAVAILABLE
from bot.models.meter import Meter
from bot.models.protocol import Usage
from bot.models.providers import Provider, configured_models, small_models
from bot.models.trace import Trace
from bot.models.writer import MeteredWriter
from bot.network import export_settings
from bot.settings import Settings
from personas.llm.answers import Answer
from personas.llm.content_rules import ContentRules
from personas.llm.prompt import Prompt
from personas.llm.settings import WritingSettings
from personas.refusal import Refusal
from personas.text import listing, one_line
from storage.errors import StorageError
from storage.store import Store

_MARKS = {"ok": "ok      ", "note": "note    ", "problem": "PROBLEM "}
_LOW_DISK = 200_000_000
_SECONDS_FOR_A_WORD = 60
# With all that a real turn has, so that a server's refusal of any of it shows here.
_TURN = Prompt(
    "You are being tested.",
    "Say goodbye.",
    (("user", "Say hello."), ("assistant", "Hello."), ("user", "Thank you.")),
    reply_tokens=50,
    temperature=0.5,
)
_QUESTION = Prompt("You are being tested.", "What is two and two?", reply_tokens=50, deliberates=True)


class _Sum(Answer):
    """The answer to `_QUESTION`."""

    total: int = Field(description="The sum.", ge=0, le=100)


Check = Callable[[], AsyncIterator[Finding]]


async def report() -> bool:
    """Print the findings. False if any is a problem."""
    is_well = True
    async for finding in _findings_of(_everything):
        print(f"{_MARKS[finding.verdict]}{one_line(finding.text).replace('`', '')}", flush=True)
        is_well &= finding.verdict != "problem"
    return is_well


async def _findings_of(*checks: Check) -> AsyncIterator[Finding]:
    """What stops one check is a finding, and doesn't stop the next."""
    for check in checks:
        try:
            async for finding in check():
                yield finding
        except (Refusal, Unreachable, Rejected) as problem:
            yield Finding("problem", str(problem))
        except StorageError as problem:
            yield Finding("problem", f"{problem} Check GREENROOM_DATABASE_URL, and that I may write there.")


async def _everything() -> AsyncIterator[Finding]:
    settings = Settings.load()
    log_to_stderr(settings.secrets)
    export_settings(settings.variables)
    async for finding in _findings_of(
        *(partial(check, settings) for check in (_settings, _storage_and_models, _platforms))
    ):
        yield finding


async def _settings(settings: Settings) -> AsyncIterator[Finding]:
    for name, likely in settings.unknown_names().items():
        yield Finding(
            "problem", f"{name} is no setting. {f'Did you mean {likely}?' if likely else 'Remove it.'}"
        )
    budgets = f"${settings.scene_budget:g} for a scene, ${settings.dollars_a_person:g} for a member"
    budgets += f", ${settings.community_budget:g} for a community"
    yield Finding("ok", f"A day's budgets are {budgets} and ${settings.daily_budget:g} in all.")
    for name in ("communities", "channels", "roles"):
        if listed := getattr(settings, name):
            yield Finding("ok", f"The only {name} served are {', '.join(sorted(listed))}.")
    if settings.rules:
        yield Finding("ok", f"The content rules are: {settings.rules}")
    if settings.trace:
        Trace(settings.trace)
        yield Finding("note", f"{settings.trace} gets everybody's words, and /forget doesn't reach it.")


async def _storage_and_models(settings: Settings) -> AsyncIterator[Finding]:
    async with aclosing(Store(settings.database_url)) as store:
        await store.allowances.probe()
        yield Finding("ok", f"The database {store.name} can be read and written.")
        if (
            store.file
            and (free := shutil.disk_usage(store.file).free) < _LOW_DISK + 2 * store.file.stat().st_size
        ):
            yield Finding(
                "problem", f"Its disk has only {free // 10**6} MB free. Make room: erasing needs a copy."
            )
        allowed = configured_models(
            settings.models, settings.variables, settings.deadline or _SECONDS_FOR_A_WORD
        )
        meter, small = Meter(Budgets(store, settings)), small_models(settings.small_models, allowed)
        async for finding in _findings_of(
            *(partial(_model, meter, settings, small, *each) for each in allowed)
        ):
            yield finding
    names = [f"{provider.name}:{model}" for provider, model in allowed]
    for skipped in load_stock(settings.personas, partial(require_among, names))[1]:
        yield Finding("problem", skipped)


async def _model(
    meter: Meter, settings: Settings, small: list[str], provider: Provider, model: str
) -> AsyncIterator[Finding]:
    name = f"{provider.name}:{model}"
    if provider.protocol == "embedded":
        if find_spec("mistralrs") is None:
            raise Refusal(UNAVAILABLE)
        yield Finding(
            "note", f"{name} runs in this process. A key such as OPENAI_API_KEY gives far better scenes."
        )
        return
    catalog = Catalog([(provider, model)], settings.context_tokens, small)
    try:
        await (tried := catalog.get()).prepare()
        writer = MeteredWriter(
            meter, Account("operator", "", "doctor"), tried, ContentRules(), WritingSettings()
        )
        await writer.write(_TURN)
        answer = await writer.answer(_QUESTION, _Sum)
    finally:
        await catalog.close()
    if answer is None:
        raise Refusal(
            f"{name} writes turns, but gave no valid structured answer. Councils and games need those."
        )
    profile = "small" if name in small else "capable"
    yield Finding(
        "ok",
        f"The model {name} answers. It wrote a turn and filled in a schema.",
    )
    yield Finding(
        "ok",
        f"It is prompted as a {profile} model, with up to {tried.room:,} tokens.",
    )
    if refused := sorted(tried.adaptations.refused):
        yield Finding("note", f"Its server refuses {listing(refused)}, so I do without.")
    if prices.dollars(provider, model, Usage(1, 1)) is None:
        price = f"${prices.UNKNOWN_PRICE * 1e6:g} a million tokens"
        yield Finding(
            "note", f"Its price is unknown, so it counts as {price}. If it costs more, lower the budgets."
        )


async def _platforms(settings: Settings) -> AsyncIterator[Finding]:
    if not (connections := connections_for(settings)):
        yield Finding("note", "No platform's tokens are set, so only `greenroom play` works.")
    async for finding in _findings_of(*(partial(_platform, connection) for connection in connections)):
        yield finding


async def _platform(connection: Connection) -> AsyncIterator[Finding]:
    try:
        async for finding in connection.examine():
            yield finding
    except Unsure as fault:
        yield Finding(
            "problem", f"{connection.platform.name.title()} can't be reached ({fault}). Check the network."
        )
    finally:
        await connection.close()
