"""/scene pause, resume, step, skip, stop, status and host."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Annotated, Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from personas.actions import controls
from personas.log.events import Event, Person
from personas.render import remembered, status
from personas.scene.options import Option, Options
from personas.scene.state import Scene


class HostOptions(Options):
    person: Annotated[Person, Option("The new host")]


def _plain(
    name: str,
    about: str,
    access: Access,
    rule: Callable[[Scene, Person], Sequence[Event]],
    *,
    plays: bool = False,
) -> Command[Options]:
    async def handler(call: Call, _options: Options) -> None:
        async with call.setting_in_play(call.live) if plays else nullcontext():
            await call.append(lambda scene: rule(scene, call.person))

    return Command(name, about, Options, access, handler, brings_cast_back=plays)


async def _skip(call: Call, _options: Options) -> None:
    await call.append(
        lambda scene: controls.skip(scene, call.person, in_charge=call.is_in_charge(scene), now=time.time())
    )


async def _hand_over(call: Call, options: HostOptions) -> None:
    await call.append(lambda scene: controls.hand_over(scene, call.person, options.person))


async def _status(call: Call, _options: Options) -> Reply:
    live = call.live
    return Reply(
        "\n\n".join(filter(None, (status(live.scene), remembered(live.scene), f"Scene `{live.id}`")))
    )


COMMANDS: list[Command[Any]] = [
    _plain("scene pause", "Pause the scene", Access.HOST, controls.pause),
    _plain("scene resume", "Continue a paused or resting scene", Access.HOST, controls.resume, plays=True),
    _plain("scene step", "Play one turn, then pause", Access.HOST, controls.step, plays=True),
    Command("scene skip", "Pass over whoever's turn it is", Options, Access.PARTICIPANT, _skip),
    _plain("scene stop", "End the scene for good", Access.HOST, controls.stop),
    Command("scene status", "Show the round and who holds each seat", Options, Access.READER, _status),
    Command("scene host", "Make somebody else the host", HostOptions, Access.HOST, _hand_over),
]
