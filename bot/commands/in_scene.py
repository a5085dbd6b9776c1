"""The commands that every scene has, whatever its mode."""

import time
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from bot.commands.command import Access, Call, Command
from bot.platforms.protocol import Reply
from personas import controls, seating
from personas.events import Event, Person
from personas.options import Option, Options
from personas.scene import Scene
from personas.showing import status


class JoinOptions(Options):
    seat: Annotated[str | None, Option("Whose seat to take, if not the first free one", suggest="seats")] = (
        None
    )


class HostOptions(Options):
    person: Annotated[Person, Option("The new host")]


def _plain(
    name: str,
    about: str,
    access: Access,
    rule: Callable[[Scene, Person], Sequence[Event]],
    *,
    recalls: bool = False,
) -> Command[Options]:
    async def handler(call: Call, _options: Options) -> None:
        await call.append(lambda scene: rule(scene, call.person))

    return Command(name, about, Options, access, handler, recalls_cast=recalls)


async def _join(call: Call, options: JoinOptions) -> None:
    await call.append(lambda scene: seating.join(scene, call.person, options.seat))


async def _skip(call: Call, _options: Options) -> None:
    await call.append(
        lambda scene: controls.skip(scene, call.person, in_charge=call.is_in_charge(scene), now=time.time())
    )


async def _hand_over(call: Call, options: HostOptions) -> None:
    await call.append(lambda scene: controls.hand_over(scene, call.person, options.person))


async def _status(call: Call, _options: Options) -> Reply:
    return Reply(f"{status(call.live.scene)}\n\nScene `{call.live.id}`")


COMMANDS: list[Command[Any]] = [
    Command("join", "Take a persona's seat", JoinOptions, Access.PARTICIPANT, _join),
    _plain("leave", "Hand your seat back to its persona", Access.PARTICIPANT, seating.leave),
    _plain("scene pause", "Pause the scene", Access.HOST, controls.pause),
    _plain("scene resume", "Continue a paused or resting scene", Access.HOST, controls.resume, recalls=True),
    _plain("scene step", "Play one turn, then pause", Access.HOST, controls.step, recalls=True),
    Command("scene skip", "Pass over whoever's turn it is", Options, Access.PARTICIPANT, _skip),
    _plain("scene stop", "End the scene for good", Access.HOST, controls.stop),
    Command("scene status", "Show the round and who holds each seat", Options, Access.READER, _status),
    Command("scene host", "Make somebody else the host", HostOptions, Access.HOST, _hand_over),
]
