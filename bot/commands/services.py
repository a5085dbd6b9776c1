"""What a command's handler can use. Everything outside this package is given the parts that it needs by name."""

from dataclasses import dataclass

from bot.access.allowlist import Allowlist
from bot.access.quotas import Quotas
from bot.commands.files import Files
from bot.library.community_library import Libraries
from bot.models.writers import Writers
from bot.privacy.eraser import Eraser
from bot.runner.scheduler import Scheduler
from bot.scenes.registry import Scenes
from storage.store import Store


@dataclass(frozen=True)
class Services:
    """The running parts of the bot that a `Call` carries to its handler."""

    store: Store
    scenes: Scenes
    scheduler: Scheduler
    writers: Writers
    libraries: Libraries
    allowlist: Allowlist
    quotas: Quotas
    eraser: Eraser
    files: Files
    seed: str | None
