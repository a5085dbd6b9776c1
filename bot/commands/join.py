"""/join and /leave."""

from collections.abc import Sequence
from typing import Any

from pydantic import create_model

from bot.commands.command import Access, Call, Command
from personas.actions import seating, secrets
from personas.actions.seating import JoinOptions
from personas.log.events import Event
from personas.modes import MODES
from personas.refusal import Refusal
from personas.scene.options import Options
from personas.scene.play import PlayWithHeroes
from personas.scene.state import Scene

# A command has one set of options, so it has every mode's.
_JOIN_BASES: Any = tuple(mode.join_options for mode in MODES.values() if mode.join_options is not JoinOptions)
AnyJoinOptions: type[JoinOptions] = create_model("AnyJoinOptions", __base__=_JOIN_BASES)


async def _join(call: Call, options: JoinOptions) -> None:
    def decide(scene: Scene) -> Sequence[Event]:
        if unused := options.model_fields_set - MODES[scene.opened.mode].join_options.model_fields.keys():
            raise Refusal(
                f"`{min(unused).rstrip('_')}` has no meaning in this scene. `/join SEAT` takes a seat."
            )
        if isinstance(scene.play, PlayWithHeroes):
            joining = scene.play.join(
                scene, call.person, options, call.is_in_charge(scene), call.live.random()
            )
        else:
            joining = seating.join(scene, call.person, options.seat)
        return secrets.vetted(scene, joining, moderator=call.invocation.moderator)

    await call.append(decide)


async def _leave(call: Call, _options: Options) -> None:
    await call.append(lambda scene: seating.leave(scene, call.person))


COMMANDS: list[Command[Any]] = [
    Command(
        "join", "Take a persona's seat, or join a game as a hero", AnyJoinOptions, Access.PARTICIPANT, _join
    ),
    Command("leave", "Hand your seat back to its persona", Options, Access.PARTICIPANT, _leave),
]
