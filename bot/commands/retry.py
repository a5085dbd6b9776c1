"""/scene retry: write a persona's last turn again."""

from typing import Annotated, Any

from bot.commands.command import Access, Call, Command
from personas.log.events import RetryAsked
from personas.rewrites import retry
from personas.scene.options import Option, Options


class RetryOptions(Options):
    direction: Annotated[str, Option("What to do differently", most=RetryAsked.longest)] = ""


async def _retry(call: Call, options: RetryOptions) -> None:
    await call.revise(lambda scene, log: retry.ask_for_retry(scene, log, call.person, options.direction))


COMMANDS: list[Command[Any]] = [
    Command("scene retry", "Rewrite the last persona turn; the dice stay", RetryOptions, Access.HOST, _retry),
]
