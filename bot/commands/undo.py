"""/scene undo, /scene redo and /scene restart."""

from collections.abc import Mapping
from typing import Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from personas.log.events import Event, Recast, Seat
from personas.refusal import Refusal
from personas.rewrites.restart import restart, with_newer_persona
from personas.rewrites.undo import redo, undo
from personas.scene.options import Options
from personas.scene.state import Scene


async def _undo(call: Call, _options: Options) -> Reply | None:
    added = await call.revise(
        lambda scene, log: undo(scene, log, call.person, in_charge=call.is_in_charge(scene))
    )
    return Reply("Your last whisper is taken back.") if any(event.audience for event in added) else None


async def _redo(call: Call, _options: Options) -> Reply | None:
    def decide(scene: Scene, log: list[Event]) -> list[Event]:
        events = redo(scene, log, call.person, in_charge=call.is_in_charge(scene))
        # Once it is redone, a restart would forget the undo's removals, and each post would stand twice.
        if call.live.outbox.pending:
            raise Refusal("I am still carrying out that undo. Try again in a moment.")
        return events

    async with call.setting_in_play(call.live):
        added = await call.revise(decide)
    return Reply("Your whisper is back.") if any(event.audience for event in added) else None


async def _restart(call: Call, _options: Options) -> None:
    recast = await _edited_personas(call)
    async with call.setting_in_play(call.live):
        await call.services.quotas.count_storage(
            call.invocation, sum(len(e.model_dump_json()) for e in recast)
        )
        await call.revise(lambda scene, log: restart(scene, log, call.person, recast))


async def _edited_personas(call: Call) -> list[Recast]:
    seats = list(call.live.scene.seats.values())
    now, own = (
        await call.library.personas(seat.library_name or "" for seat in seats),
        await call.library.own("persona"),
    )
    allowed, ids = call.services.writers.catalog.names, await call.library.persona_ids()
    return [
        Recast(seat=_with_own_id(newer, ids), creator=own[name].creator if name in own else None)
        for seat in seats
        if (name := seat.library_name or "") in now
        and (newer := with_newer_persona(seat, now[name].within(allowed))).model_dump() != seat.model_dump()
    ]


def _with_own_id(seat: Seat, ids: Mapping[str, str]) -> Seat:
    """Another member may have made a persona of the same name, which must not have the old one's memories."""
    return seat.model_copy(update={"persona_id": seat.persona_id and ids.get(seat.library_name or "")})


COMMANDS: list[Command[Any]] = [
    Command(
        "scene undo", "Take back the last exchange", Options, Access.READER, _undo, brings_cast_back=True
    ),
    Command("scene redo", "Take back the last undo", Options, Access.READER, _redo),
    Command(
        "scene restart",
        "Begin again from the opening, with the cast as it is now edited",
        Options,
        Access.KEEPER,
        _restart,
        brings_cast_back=True,
    ),
]
