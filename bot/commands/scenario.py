"""/scenario: play a scene whose set-up was written down."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Annotated, Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from bot.commands.start import start
from bot.library.card import Card
from bot.library.files import read_file
from bot.library.scenario import Part, Scenario
from personas.actions import secrets
from personas.actions.seating import find_seat
from personas.cast.invention import cast
from personas.cast.persona import Persona, Profile
from personas.log.events import Event, Opened, SecretGiven
from personas.modes.mode import OpeningContext
from personas.modes.start_options import SceneOptions
from personas.refusal import Refusal
from personas.scene.options import Option, Options, Upload
from personas.text import folded, literal


class ScenarioOptions(Options):
    name: Annotated[str | None, Option("Which one; leave it out for a list", suggest="scenarios")] = None
    file: Annotated[Upload | None, Option("A scenario's TOML file, to play now and keep")] = None
    seat: Annotated[str | None, Option("A seat for you to take from the first turn")] = None
    delete: Annotated[bool, Option("Delete this community's scenario instead")] = False


async def _scenario(call: Call, options: ScenarioOptions) -> Reply:
    library, moderator = call.library, call.invocation.moderator
    if options.file:
        scenario = replace(await _read(options.file), author=call.person.id)
        await library.keep(scenario.name, scenario, call.person, moderator=moderator)
    elif options.name is None:
        return await _listing(call)
    elif options.delete:
        name = await library.discard("scenario", options.name, call.person, moderator=moderator)
        return Reply(f"Deleted {literal(name)}.")
    elif found := await library.scenario(options.name):
        scenario = found
    else:
        raise Refusal(f'There is no scenario called "{options.name}". `/scenario` lists them.')
    if options.seat and "seat" not in scenario.mode.options.model_fields:
        raise Refusal("This scenario has no `seat` to choose beforehand. `/join` works once it has begun.")
    filled = scenario.options(**options.model_dump(include={"seat"}, exclude_none=True))
    # Whoever wrote a seat into the scenario means its player to read that secret.
    may_choose = moderator or not options.seat or scenario.author in (None, call.person.id)
    mode = replace(scenario.mode, prepare=partial(_prepare, scenario, may_choose))
    return await start(mode, call, filled, scenario)


async def _read(file: Upload) -> Scenario:
    try:
        if isinstance(found := await asyncio.to_thread(read_file, file.name, file.content), Scenario):
            return found
        raise Refusal('it has no "mode", so it is no scenario')
    except Refusal as refusal:
        raise Refusal(f"I can't play {file.name}: {str(refusal).rstrip('.')}.") from None


async def _listing(call: Call) -> Reply:
    stock, own = call.library.stock.scenarios, await call.library.own("scenario")
    lines = ["`/scenario NAME` plays one of these, and `file` adds your own."]
    for name in await call.library.names("scenario"):
        about = "this community's" if folded(name) in own else stock[folded(name)].about
        lines.append(" · ".join(filter(None, (f"**{literal(name)}**", literal(about)))))
    return Reply("\n".join(lines))


async def _prepare(
    scenario: Scenario, may_choose: bool, options: SceneOptions, context: OpeningContext
) -> list[Event]:
    undescribed = [part.name for part in scenario.cast if not part.description]
    premise = str(getattr(options, options.declared()[0].name) or scenario.name)
    found = await cast(undescribed, context.library, context.writer, premise, context.documents)
    known = dict(zip(undescribed, found, strict=True))
    written = {
        folded(part.name): _persona(part, known.get(part.name)).within(context.models)
        for part in scenario.cast
    }
    events = await scenario.mode.prepare(options, replace(context, library={**context.library, **written}))
    opened = events[0]
    assert isinstance(opened, Opened)
    seats = {seat.id: seat for seat in opened.seats}
    # A mode's own options can hold secrets too.
    told = [(seats[event.seat], event.text) for event in events if isinstance(event, SecretGiven)]
    told += [(find_seat(part.name, opened.seats), part.brief) for part in scenario.cast if part.brief]
    if not may_choose and any(seat.holder for seat, _ in told):
        raise Refusal(
            "That seat has a secret, which belongs to the scenario's author. "
            "Start without `seat`, and `/join` asks for it."
        )
    given = (secrets.give_secret(context.host, seat, text, scenario.author) for seat, text in told)
    return [*(event for event in events if not isinstance(event, SecretGiven)), *given]


def _persona(part: Part, known: Persona | None) -> Persona:
    written = part.model_dump(exclude={"brief"}, exclude_defaults=True)
    if known:
        return known.model_copy(update=written)
    return Card.from_profile(Profile(**written)).read(part.name).persona


COMMANDS: list[Command[Any]] = [
    Command(
        "scenario",
        "Play a ready-made scene",
        ScenarioOptions,
        Access.OPEN,
        _scenario,
        starts_scene=True,
        takes_files=True,
    )
]
