"""The commands that start a scene: one for each mode."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import Any

from bot.chat.platform import Place, Reply
from bot.chat.splitting import split
from bot.commands.brief import BriefFiles, read_files
from bot.commands.command import Access, Call, Command
from bot.commands.memory import with_persona_ids
from bot.commands.thread_history import Discussion, brief_on_latecomers, read_discussion
from bot.library.scenario import BRIEF, Scenario
from bot.memory.dates import day_of
from bot.privacy import authorship
from bot.scenes.live import LiveScene, stamp
from bot.scenes.new_scene import FirstEvents, NewScene, Origins, new_scene_id
from personas.actions.attachments import has_link
from personas.actions.messages import typed_part
from personas.cast.invention import split_names, split_wishes
from personas.cast.persona import Persona
from personas.context.digest import digest, lines_to_digest, stretches
from personas.llm.answers import Writer
from personas.log.effective import FIRST_OF_BRIEF, premise_from
from personas.log.events import Briefed, Event, Spoke, Stopped
from personas.modes import MODES, replay
from personas.modes.mode import Mode, OpeningContext
from personas.modes.start_options import SceneOptions
from personas.refusal import Refusal
from personas.rewrites.forgetting import forgetting
from personas.scene.play import Worldbuilder
from personas.scene.venue import OWN_THREAD, VISITED_THREAD

_LINE_OF_A_BRIEF = 1500


async def start(
    mode: Mode[Any], call: Call, options: SceneOptions, scenario: Scenario | None = None
) -> Reply:
    """`scenario` is where the options come from, if the host didn't give them."""
    async with call.services.eraser.catching_up(call.invocation.place):
        return await _start(mode, call, options, scenario)


async def _start(mode: Mode[Any], call: Call, given: SceneOptions, scenario: Scenario | None) -> Reply:
    options = given
    services, scene_id, place = call.services, new_scene_id(), _where(call)
    await call.require_free_slot()
    discussion = await read_discussion(call, place) if place.thread else Discussion()
    premise = str(getattr(options, options.declared()[0].name) or "")
    files = await read_files(call, discussion, options.brief, has_links=has_link(premise))
    handed_over = _handed_over(call, mode.name)
    brief = [*handed_over, *discussion.said]
    if language := handed_over and not options.language and call.live.scene.opened.language:
        options = options.model_copy(update={"language": language})
    borrowed = _premise_from(brief, files, options)
    if borrowed:
        options = options.model_copy(update={options.declared()[0].name: borrowed.text})

    writer = await call.writer(
        "opening", scene_id, {"language": options.language} if options.language else {}
    )
    personas = await _personas_for(call, options)
    context = OpeningContext(
        mode.name,
        call.person,
        personas,
        writer,
        Random(services.seed),
        "\n".join(each.text for each in brief),
        VISITED_THREAD if place.thread else OWN_THREAD,
        services.writers.catalog.names,
        lends_premise=borrowed is not None,
        documents=files.documents,
    )
    opened, *rest = await mode.prepare(options, context)
    opened = authorship.with_library_names(opened, personas)
    if mode.remembers_people:
        opened = await with_persona_ids(call, opened)
    if any(isinstance(event, Spoke) and writer.rules.forbid(event.text) for event in rest):
        raise Refusal(
            "That opening line has a word that the operator bans, or a moderator does. Give another."
        )

    sources = dict(enumerate(discussion.sources, FIRST_OF_BRIEF + len(handed_over)))
    opening = FirstEvents([opened, *brief], sources)
    from_scenario = _add_files(opening, files, is_in_thread=bool(place.thread), scenario=scenario)
    opening.events += rest
    for credit in await authorship.for_personas(opening.events, call.library):
        opening.add(credit)
    if scenario and scenario.author:
        opening.add(authorship.for_scenario(opening.events, scenario.author, personas, from_scenario))
    elif not scenario and (message := call.invocation.source):
        credit = authorship.for_command(opening.events, given)
        opening.add(credit, message, is_in_thread=bool(place.thread))
    if handed_over:
        await _credit_handover(call.live, handed_over, opening, takes_language=bool(language))
    await _digest_long_brief(opening, writer)
    origin = {"prelude": len(opening.events), "premise_by": borrowed.person.id if borrowed else None}
    events = [opened.model_copy(update=origin), *opening.events[1:]]
    origins = Origins(discussion.message_ids, opening.sources, opening.copies)
    reply = await open_scene(call, scene_id, place, events, origins)
    if place.thread:
        await brief_on_latecomers(call, scene_id, since=call.began)
    return reply


async def open_scene(
    call: Call, scene_id: str, place: Place, events: Sequence[Event], origins: Origins
) -> Reply:
    """Store a new scene, and return once its opening message is posted."""
    services = call.services
    if place.thread:
        await _dismiss_earlier_cast(call, place)
    origins = replace(origins, read=[*origins.read, *filter(None, [call.invocation.source])])
    new = await NewScene.of(scene_id, place, events, origins, call.person.id)
    async with call.setting_in_play():
        await services.quotas.count_storage(call.invocation, new.size)
        live = await services.scenes.create(new)
    await _erase_the_newly_forgotten(call, live)
    try:
        await services.scheduler.post_opening(live)
        if live.outbox.last_message is None:
            raise Refusal(live.outbox.blocked or "The opening message was refused.")
    except Refusal:
        await services.eraser.delete_scene(scene_id)
        raise
    elsewhere = live.place if place.thread is None else None
    return Reply("The scene has begun.", transient=True, started=scene_id, see=elsewhere)


async def _erase_the_newly_forgotten(call: Call, live: LiveScene) -> None:
    """A `/forget` that was given while the scene was being prepared couldn't find it."""
    erasures = call.services.store.erasures
    for person, at in (await erasures.forgotten(live.place.community_key)).items():
        if at >= call.began and (await live.erase(partial(forgetting, person=person))).changed:
            await erasures.scrub()


async def _personas_for(call: Call, options: SceneOptions) -> Mapping[str, Persona]:
    """Those that the scene may call on. A card is read only if the cast names it."""
    casts = (getattr(options, option.name) or "" for option in options.declared() if option.suggest == "cast")
    known = await call.library.personas(
        name for cast in casts for name in (*split_names(cast), *split_wishes(cast))
    )
    allowed = call.services.writers.catalog.names
    return {key: persona.within(allowed) for key, persona in known.items()}


def _where(call: Call) -> Place:
    """The thread that the command was given in, if that belongs to people; else a new one beside it."""
    here = call.invocation.place
    if (
        here.thread
        and not call.unreadable
        and (call.found is None or call.found.scene.venue.belongs_to_people)
    ):
        return here
    return call.beside


async def _dismiss_earlier_cast(call: Call, place: Place) -> None:
    if (earlier := await call.services.scenes.at(place)) is None:
        return
    if not earlier.scene.away:
        raise Refusal("A scene is being played in this thread. `/scene stop` ends it.")
    await earlier.append(lambda scene: [] if scene.status.over else [Stopped(person=call.person)])
    call.services.scheduler.wake(earlier)
    await call.services.scheduler.at_rest(earlier.id)


def _handed_over(call: Call, next_mode: str) -> list[Briefed]:
    """What a scene leaves to one that is started from its thread or its button."""
    is_from_it = call.found and (call.invocation.scene or call.invocation.place.thread)
    play = call.live.scene.play if is_from_it else None
    if not (isinstance(play, Worldbuilder) and (handover := play.handover(next_mode))):
        return []
    scene = call.live.scene
    # The premise stays its author's, so that `/forget` finds it.
    author = scene.people.by_id.get(scene.opened.premise_by or "", scene.opened.person)
    parts = (Briefed(person=call.person, text=part) for part in split(handover, _LINE_OF_A_BRIEF))
    return [Briefed(person=author, text=scene.premise), *parts]


async def _credit_handover(
    earlier: LiveScene, handed_over: Sequence[Briefed], opening: FirstEvents, *, takes_language: bool
) -> None:
    log, messages = await earlier.log(), await earlier.store.origins(earlier.id)
    for credit in authorship.for_handover(handed_over, log):
        opening.add(credit)
    if takes_language:
        opening.add(*authorship.for_language(log, messages))
    for message, credit in authorship.for_messages_repeated(handed_over, log, messages):
        opening.add(credit, message)
    if lent := authorship.message_of_premise(log, messages):
        opening.copies[FIRST_OF_BRIEF] = lent


def _add_files(
    opening: FirstEvents, files: BriefFiles, *, is_in_thread: bool, scenario: Scenario | None
) -> list[int]:
    """Returns the event of the scenario's own brief, if it has one. That alone needs no receipt."""
    briefs = []
    for event, message in files.attached:
        if is_brief := scenario is not None and event.name == BRIEF:
            briefs.append(len(opening.events) + 1)
        opening.add(event, None if is_brief else message, is_in_thread=is_in_thread)
    is_only_the_brief = len(files.attached) == len(briefs) == 1
    opening.events += [] if is_only_the_brief else files.receipt
    return briefs


def _premise_from(brief: Sequence[Briefed], files: BriefFiles, options: SceneOptions) -> Briefed | None:
    """The start of the brief, if the premise is missing. A message with only a file lends that file's."""
    premise = options.declared()[0]
    if not premise.borrowable or getattr(options, premise.name):
        return None
    if brief and typed_part(brief[0].text):
        return Briefed(person=brief[0].person, text=premise_from(typed_part(brief[0].text)))
    first = files.attached[0][0] if files.attached else None
    if first and (not brief or (first.name in brief[0].text and first.person == brief[0].person)):
        words = files.documents[0].first_words if files.documents else first.name
        return Briefed(person=first.person, text=premise_from(words))
    if premise.required:
        raise premise.missing()
    return None


async def _digest_long_brief(opening: FirstEvents, writer: Writer) -> None:
    """So that the first speaker knows a brief that is too long for a prompt. A huge one is caught up with in play."""
    scene, room = replay(stamp(opening.events, head=0)), writer.context.room
    if lines := lines_to_digest(scene, room):
        due = reversed(stretches(scene, lines, lines[-1].seq, room))
        for events in await asyncio.gather(*(digest(scene, each, room, day_of, writer) for each in due)):
            opening.events += events


COMMANDS = [
    Command(
        mode.command,
        mode.help,
        mode.options,
        Access.OPEN,
        partial(start, mode),
        starts_scene=True,
        takes_files=True,
    )
    for mode in MODES.values()
]
