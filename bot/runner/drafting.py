"""Getting a seat's words or answer from its model."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from bot.memory.people import memories_for
from bot.memory.recall import recall
from bot.models.writer import MeteredWriter, Written
from bot.models.writers import Writers
from bot.runner.fetching import fetch_for_turn, indexed
from bot.scenes.live import LiveScene
from personas.context.documents import search_words_for
from personas.context.turn_prompt import oldest_shown, scanned_for_lore, turn_prompt
from personas.keywords import keywords
from personas.llm.replies import Expectation, draft_so_far
from personas.log.events import Event
from personas.memory.question import to_answer
from personas.scene.state import Scene
from personas.scene.steps import Ask, Speak

Show = Callable[[str], None] | None


async def speak(
    writers: Writers,
    live: LiveScene,
    scene: Scene,
    step: Speak,
    payers: Sequence[str],
    *,
    show: Show = None,
    asked: str | None = None,
    unlike: Sequence[str] = (),
) -> Written:
    """The checked words of a turn. `asked` is what to recall by, if not what the turn has to answer."""
    is_an_answer = bool(scene.unanswered or unlike) or asked is not None
    voices, asked = scene.voices(step.seat), to_answer(scene, step.seat) if asked is None else asked
    about, fetched = keywords(asked), await fetch_for_turn(live, scene, step.seat)
    await _search(scene, step.seat)
    writer = await _writer(writers, live, step.seat, "turn", payers)
    has_memory = writers.communities.last_read(live.place.community_key).has_memory
    fetched = fetched._replace(
        memories=await memories_for(live, scene, step.seat) if has_memory else (),
        search_words=await search_words_for(scene, scene.seats[step.seat].persona, writer),
    )
    if about:
        before = oldest_shown(scene, step, writer.context, about, fetched)
        fetched = fetched._replace(recalled=await recall(live, scene, asked, before))
    askers, quotable = scene.askers(step.seat), [line.text for line in scene.story.lines]
    return await writer.draft(
        partial(turn_prompt, scene, step, about=about, fetched=fetched),
        Expectation(voices, [*scene.recent(), *unlike], is_an_answer, step.edit, askers, quotable),
        (lambda raw: show(draft_so_far(raw, voices))) if show else None,
    )


async def answer(writers: Writers, live: LiveScene, step: Ask[Any], payers: Sequence[str]) -> Sequence[Event]:
    await _search(live.scene, step.seat)
    writer = await _writer(writers, live, step.seat, "answer", payers)
    return step.resolve(await writer.fill(step.prompt, step.schema), live.random())


async def _search(scene: Scene, seat: str) -> None:
    """Off the event loop, since a large lorebook can take a second. The prompt then finds the answer ready."""
    await indexed(scene.story.documents)
    if lore := scene.seats[seat].persona.lore:
        await asyncio.to_thread(lore.applying, scanned_for_lore(scene, lore))


async def _writer(
    writers: Writers, live: LiveScene, seat: str, purpose: str, payers: Sequence[str]
) -> MeteredWriter:
    scene = live.scene
    return await writers.at(live.place, live.id, purpose, payers, scene.settings, scene.seats[seat].persona)
