"""Playing one turn: draft it during the reading pause, and commit it unless a later event has spoilt it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from bot.drafting import Show, answer, speak
from bot.live import LiveScene
from bot.models.budgets import OverBudget
from bot.models.writer import Writers
from personas.controls import stall
from personas.events import Event, RetryAsked, Reworded, Spoke
from personas.flow import Work, next_work
from personas.persona import Persona
from personas.posts import NARRATOR
from personas.refusal import Refusal
from personas.revising import as_it_was
from personas.staleness import is_stale
from personas.steps import Act, Ask, Compose, Speak

# After this many, a draft stands, so that a busy thread still gets answers.
_MOST_DISCARDS = 2
_BEAT_SECONDS = 1.0

NOTE_TAKER = Persona(name=NARRATOR, emoji="📝", description="Writes the closing papers.")

Drafted = Speak | Ask[Any] | Compose | RetryAsked


@dataclass(frozen=True)
class Turns:
    writers: Writers
    # Fixed seconds between two persona posts, if the operator set any.
    pace: float | None

    def is_due(self, live: LiveScene) -> bool:
        return not live.outbox.blocked and next_work(live.scene) is not None

    async def do(self, live: LiveScene) -> None:
        discards = 0
        while work := next_work(live.scene):
            basis = live.scene.head
            if await self._play(live, work, basis, may_discard=discards < _MOST_DISCARDS):
                return
            discards = 0 if live.scene.last_change > basis else discards + 1

    async def _play(self, live: LiveScene, work: Work, basis: int, *, may_discard: bool) -> bool:
        """False if a later event spoilt the work."""
        # Code's own steps cost nothing to redo.
        heeds_chatter = isinstance(work, Act) or (may_discard and getattr(work, "interruptible", True))
        # A closing paper is stored, so it must never hold words that were taken back.
        heeds_edits = may_discard or isinstance(work, Act | Compose)

        def is_spoilt() -> bool:
            scene = live.scene
            return basis < max(
                scene.last_change, heeds_chatter * scene.last_chatter, heeds_edits * scene.last_edit
            )

        beat = min(_BEAT_SECONDS, _BEAT_SECONDS if self.pace is None else self.pace)
        if beat and isinstance(work, Act) and work.paced and not live.scene.stepping:
            with suppress(TimeoutError):
                await asyncio.wait_for(live.until(is_spoilt), beat)
        if isinstance(work, Act):
            return bool(
                await live.append(lambda _: [] if is_spoilt() else work.resolve(live.random()), wake=False)
            )

        persona = NOTE_TAKER if isinstance(work, Compose) else live.scene.seats[work.seat].persona
        with live.platform.drafting(live.place, persona) as show:
            draft = asyncio.create_task(self._draft_in_time(live, work, basis, show))
            draft.add_done_callback(lambda _: live.notify())
            try:
                await live.until(lambda: draft.done() or is_spoilt())
            finally:
                draft.cancel()
            if is_spoilt():
                return False
            events = draft.result()
            return bool(await live.append(lambda _: [] if is_spoilt() else events, wake=False))

    async def _draft_in_time(self, live: LiveScene, step: Drafted, basis: int, show: Show) -> Sequence[Event]:
        """What to append, once the post before it is confirmed and has been read."""
        scene, outbox = live.scene, live.outbox
        try:
            events = await self._draft(live, step, show)
        except Refusal as failure:
            return stall(scene, str(failure), failure.shortfall if isinstance(failure, OverBudget) else 0)
        if any(isinstance(event, Spoke) for event in events):
            await live.until(lambda: not outbox.pending)
            loop = asyncio.get_running_loop()
            if not (scene.unanswered or scene.stepping) and outbox.read_by > loop.time():
                await asyncio.sleep(outbox.read_by - loop.time())
        return [
            event.model_copy(update={"heard": basis}) if isinstance(event, Spoke) else event
            for event in events
        ]

    async def _draft(self, live: LiveScene, step: Drafted, show: Show) -> Sequence[Event]:
        scene = live.scene
        match step:
            case Speak():
                text = await speak(self.writers, live, scene, step, scene.payers.of_turn(), show=show)
                return [Spoke(seat=step.seat, text=text, stale=is_stale(text, scene.recent(), scene.premise))]
            case Ask():
                return await answer(self.writers, live, step, scene.payers.of_turn(step.asked_by))
            case Compose():
                writer = self.writers.at(live.place, live.id, "closing", scene.payers.of_turn())
                return await writer.fitting(partial(step.work, await live.story()))
            case RetryAsked():
                before, turn = await asyncio.to_thread(as_it_was, await live.log(), step)
                text = await speak(
                    self.writers, live, before, turn, [step.person.id], show=show, unlike=scene.recent()
                )
                return [Reworded(target=step.target, seat=step.seat, replaces=step.posted_as, text=text)]
