"""The commands that every scene has, whatever its mode."""

import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from random import Random
from typing import Annotated, Any

from pydantic import create_model

from bot.commands.command import Access, Call, Command
from bot.platforms.protocol import Reply
from personas import controls, seating, secrets
from personas.events import Event, Person, Rolled
from personas.modes import MODES
from personas.modes.mode import Consultation, Move
from personas.options import Option, Options
from personas.refusal import Refusal
from personas.rolling import roll
from personas.scene import Scene
from personas.seating import JoinOptions
from personas.showing import remembered, roll_line, status
from personas.text import literal

# A command has one set of options, so it has every mode's.
_JOIN_BASES: Any = tuple(mode.join_options for mode in MODES.values() if mode.join_options is not JoinOptions)
AnyJoinOptions: type[JoinOptions] = create_model("AnyJoinOptions", __base__=_JOIN_BASES)


class RollOptions(Options):
    dice: Annotated[str, Option("Such as 2d6+3, 2d20kh1, d%, adv, or in /dnd a skill", most=Rolled.longest)]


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

    return Command(name, about, Options, access, handler, recalls_cast=plays)


async def _join(call: Call, options: JoinOptions) -> None:
    def decide(scene: Scene) -> Sequence[Event]:
        if unused := options.model_fields_set - MODES[scene.opened.mode].join_options.model_fields.keys():
            raise Refusal(
                f"`{min(unused).rstrip('_')}` has no meaning in this scene. `/join SEAT` takes a seat."
            )
        special = scene.play.join(scene, call.person, options, call.is_in_charge(scene), call.live.random())
        joining = special or seating.join(scene, call.person, options.seat)
        return secrets.vetted(scene, joining, moderator=call.invocation.moderator)

    await call.append(decide)


async def _roll(call: Call, options: RollOptions) -> Reply | None:
    if call.found is None or call.found.scene.over or call.found.place != call.invocation.place:
        return Reply(literal(roll_line(call.person.name, roll(None, call.person, options.dice, Random()))))
    await call.append(lambda scene: [roll(scene, call.person, options.dice, call.live.random())])
    return None


async def _move(move: Move[Any], call: Call, options: Options) -> None:
    await call.append(lambda scene: move.decide(scene, call.person, options, call.live.random()))


async def _consult(consultation: Consultation[Any], call: Call, options: Options) -> Reply:
    live = call.live
    writer = call.writer(consultation.name, live.id)
    return Reply(await consultation.answer(live.scene, call.person, options, writer))


def _of_a_mode(own: Move[Any] | Consultation[Any]) -> Command[Any]:
    if isinstance(own, Move):
        return Command(own.name, own.help, own.options, Access.PARTICIPANT, partial(_move, own))
    return Command(own.name, own.help, own.options, Access.READER, partial(_consult, own))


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
    Command(
        "join", "Take a persona's seat, or join a game as a hero", AnyJoinOptions, Access.PARTICIPANT, _join
    ),
    _plain("leave", "Hand your seat back to its persona", Access.PARTICIPANT, seating.leave),
    Command("roll", "Roll dice", RollOptions, Access.OPEN, _roll),
    *(_of_a_mode(own) for mode in MODES.values() for own in mode.commands),
    _plain("scene pause", "Pause the scene", Access.HOST, controls.pause),
    _plain("scene resume", "Continue a paused or resting scene", Access.HOST, controls.resume, plays=True),
    _plain("scene step", "Play one turn, then pause", Access.HOST, controls.step, plays=True),
    Command("scene skip", "Pass over whoever's turn it is", Options, Access.PARTICIPANT, _skip),
    _plain("scene stop", "End the scene for good", Access.HOST, controls.stop),
    Command("scene status", "Show the round and who holds each seat", Options, Access.READER, _status),
    Command("scene host", "Make somebody else the host", HostOptions, Access.HOST, _hand_over),
]
