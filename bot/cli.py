"""The `greenroom` command. Each subcommand imports what it needs, so that all start quickly."""

import asyncio
import io
import json
import logging
import signal
import sys
from collections.abc import Coroutine
from contextlib import aclosing, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from bot.app import event_loop
from bot.logs import log_to_stderr, noticing_bugs
from bot.settings import Settings, data_folder, default_database
from personas.refusal import Refusal
from personas.text import one_line, shorten
from storage.errors import StorageError

if TYPE_CHECKING:
    from storage.store import Store

app = typer.Typer(
    help="AI personas in chat threads.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


@app.command()
def play(
    command: Annotated[
        list[str] | None, typer.Argument(help='A first command, such as "/debate TOPIC".')
    ] = None,
    scene: Annotated[str | None, typer.Option(metavar="ID", help="Resume a stored scene.")] = None,
    as_json: AsJson = False,
) -> None:
    """Open a table in the terminal."""
    _run(_play(" ".join(command or ()), scene, as_json))


@app.command()
def run() -> None:
    """Serve the platforms whose tokens are set."""
    _serve(listening=True)


@app.command()
def worker() -> None:
    """Run scenes for other processes on the same PostgreSQL database, without listening to any platform."""
    _serve(listening=False)


@app.command()
def backup(file: Annotated[Path, typer.Argument(metavar="FILE")]) -> None:
    """Copy the SQLite database into a new file. The bot may be running."""
    from storage.backup import back_up

    back_up(Settings.load().database_url, file)
    print(f"Saved {file.stat().st_size:,} bytes in {file}")


@app.command()
def copy_from(
    source: Annotated[Path | None, typer.Argument(metavar="FILE", help="By default, the usual one.")] = None,
) -> None:
    """Copy a SQLite database into the empty one that GREENROOM_DATABASE_URL names."""
    from storage.backup import copy

    if not (source := source or default_database()).is_file():
        raise Refusal(f"There is no file {source}.")
    copied = copy(f"sqlite:///{source}", Settings.load().database_url, ["discord", "slack"])
    print("Copied", ", ".join(f"{rows:,} {table}" for table, rows in copied.items() if rows) or "nothing")


@app.command()
def scenes(as_json: AsJson = False) -> None:
    """List the stored scenes, the most recently active first."""
    _run(_list_scenes(as_json))


@app.command()
def export(
    scene: Annotated[str, typer.Argument(metavar="ID")],
    form: Annotated[
        Literal["markdown", "html", "json", "sillytavern"], typer.Option("--format")
    ] = "markdown",
) -> None:
    """Write a scene's whole transcript, secrets included, to standard output."""
    _run(_export(scene, form))


@app.command()
def delete(scene: Annotated[str, typer.Argument(metavar="ID")]) -> None:
    """Erase a scene for good, such as one whose thread is gone."""
    _run(_delete(scene))


@app.command()
def doctor() -> None:
    """Check the settings, database, models and platforms, and name each problem with its fix."""
    from bot.app.doctor import report

    if not event_loop.run(report()):
        raise typer.Exit(1)


@app.command()
def slack_manifest() -> None:
    """Print the app manifest to paste into Slack."""
    from bot.platforms.slack.manifest import manifest

    print(json.dumps(manifest(Settings.load().slack_command), indent=2))


def main() -> None:
    for stream, encoding in ((sys.stdin, "utf-8-sig"), (sys.stdout, "utf-8"), (sys.stderr, "utf-8")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=encoding, errors="strict" if stream is sys.stdin else "replace")
    log_to_stderr()
    try:
        app()
    except (Refusal, StorageError) as error:
        print(one_line(str(error)).replace("`", ""), file=sys.stderr)
        sys.exit(2)
    except Exception:
        # Through the log, which hides keys.
        logging.getLogger("bot").exception("Greenroom crashed")
        sys.exit(1)


def _run(work: Coroutine[Any, Any, None], *, for_postgres: bool = False) -> None:
    async def until_terminated() -> None:
        task = asyncio.create_task(work)
        # Windows has no such signal.
        with suppress(NotImplementedError):
            asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
        await task

    with suppress(asyncio.CancelledError):
        event_loop.run(until_terminated(), for_postgres=for_postgres)


async def _play(command: str, scene: str | None, as_json: bool) -> None:
    from bot.app.wiring import assemble
    from bot.network import export_settings
    from bot.platforms.terminal.table import Table, TerminalPlatform

    settings = Settings.load()
    log_to_stderr(settings.secrets)
    export_settings(settings.variables)
    if settings.pace is None and not sys.stdin.isatty():
        settings = settings.model_copy(update={"pace": 0})
    platform = TerminalPlatform(data_folder() / "files")
    async with assemble(settings, [platform]) as core, aclosing(Table(core, platform)) as table:
        if sys.stdin.isatty() and sys.stdout.isatty() and not as_json:
            from bot.platforms.terminal.screen import play_on_screen

            await play_on_screen(table, command, scene)
        else:
            from bot.platforms.terminal.pipe import play_piped

            with noticing_bugs() as bugs:
                await play_piped(table, command, scene, as_json)
            if bugs:
                raise typer.Exit(1)


def _serve(*, listening: bool) -> None:
    from bot.app.serve import serve
    from bot.network import export_settings

    settings = Settings.load()
    log_to_stderr(settings.secrets, structured=True)
    export_settings(settings.variables)
    # Only serving has jobs, and only they use psycopg's async connections.
    _run(serve(settings, listening=listening), for_postgres=not settings.database_url.startswith("sqlite"))


async def _export(scene: str, form: str) -> None:
    from bot.scenes.codec import from_record
    from bot.transcripts.formats import FORMATS

    async with _opened_store() as store:
        log = await store.events(await _stored_id(store, scene), decode=from_record)
    sys.stdout.write(FORMATS[form].write(log))


async def _delete(scene: str) -> None:
    async with _opened_store() as store:
        try:
            await store.erasures.delete(await _stored_id(store, scene))
        finally:
            # If an earlier try got no further than this, the scene is gone but its traces are not.
            await store.erasures.scrub()
    print("The scene is erased. Its forks are kept.")


def _opened_store() -> aclosing["Store"]:
    from storage.store import Store

    return aclosing(Store(Settings.load().database_url))


async def _stored_id(store: "Store", typed: str) -> str:
    if record := await store.record(typed.strip().lower()):
        return record.id
    raise Refusal(f'There is no scene "{typed}": `greenroom scenes` lists them.')


async def _list_scenes(as_json: bool) -> None:
    async with _opened_store() as store:
        stored = await store.directory.listing()
    for record, opening in stored:
        # The listing is how an operator finds a damaged scene, to delete it.
        mode = "damaged"
        with suppress(ValueError, KeyError, TypeError):
            mode = json.loads(opening.data)["mode"]
        state = "playing" if record.woken > record.settled else record.activity
        active = datetime.fromtimestamp(record.active_at).astimezone()
        if as_json:
            row = {"id": record.id, "mode": mode, "state": state, "title": opening.text}
            row |= {"platform": record.platform, "community": record.community, "active": active.isoformat()}
            print(json.dumps(row, ensure_ascii=False))
        else:
            title = shorten(one_line(opening.text), 60)
            print(
                f"{record.id}  {active:%Y-%m-%d %H:%M}  {record.platform:<8}  {mode:<10}  {state:<7}  {title}"
            )
    if not stored and not as_json:
        print('No scenes yet. Start one: greenroom play "/debate Should cities ban cars?"', file=sys.stderr)
