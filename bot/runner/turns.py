"""Playing one turn: draft it during the reading pause, and commit it unless a later event has spoilt it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from bot.models.budgets import OverBudget
from bot.models.writer import Written
from bot.models.writers import Writers
from bot.runner.drafting import Show, answer, speak
from bot.runner.fetching import indexed
from bot.scenes.live import LiveScene
from personas.actions.controls import stall
from personas.cast.persona import Persona
from personas.context.cuts import untold
from personas.llm.repetition import is_stale
from personas.log.events import Announced, Event, Passed, Rested, RetryAsked, Reworded, Spoke, TurnCut
from personas.refusal import Refusal
from personas.rewrites.retry import as_it_was
from personas.scene.due_work import Work, next_work
from personas.scene.posts import NARRATOR
from personas.scene.state import Scene
from personas.scene.steps import PASS, REST, Act, Ask, Compose, Speak
from personas.text import listing

# After this many, a draft stands, so that a busy thread still gets answers.
_MOST_DISCARDS = 2
_BEAT_SECONDS = 1.0
_ASKED_TO_REST = "The cast rests, as asked. Press Continue to go on, or {}."

NOTE_TAKER = Persona(name=NARRATOR, emoji="📝", description="Writes the closing papers.")

Drafted = Speak | Ask[Any] | Compose | RetryAsked


@dataclass
class Attempt:
    """One try at a turn."""

    # The last event that it knows of.
    basis: int
    # The earlier tries that messages and edits have spoilt, and the people whose edits did.
    discards: int = 0
    editors: set[str] = field(default_factory=set)
    # The people whose edits can't spoil this one.
    unheeded: set[str] = field(default_factory=set)

    def again(self, scene: Scene) -> "Attempt":
        if scene.changes.last_change > self.basis:
            return Attempt(scene.head)
        return Attempt(scene.head, self.discards + 1, self.editors | scene.changes.editors_since(self.basis))


@dataclass(frozen=True)
class Turns:
    """The chore that plays a scene's next step."""

    writers: Writers
    # Fixed seconds between two persona posts, if the operator set any.
    pace: float | None

    def is_due(self, live: LiveScene) -> bool:
        return not live.outbox.blocked and next_work(live.scene) is not None

    async def do(self, live: LiveScene) -> None:
        attempt = Attempt(live.scene.head)
        while (work := next_work(live.scene)) and not await self._play(live, work, attempt):
            attempt = attempt.again(live.scene)

    async def _play(self, live: LiveScene, work: Work, attempt: Attempt) -> bool:
        """False if a later event spoilt the work."""
        basis, may_discard = attempt.basis, attempt.discards < _MOST_DISCARDS
        # Code's own steps cost nothing to redo.
        heeds_chatter = isinstance(work, Act) or (may_discard and getattr(work, "interruptible", True))
        # A closing paper is stored, so it must never hold words that were taken back.
        heeds_edits = may_discard or isinstance(work, Act | Compose)
        if isinstance(work, Compose) and not may_discard:
            attempt.unheeded = attempt.editors - {live.scene.opened.premise_by}

        def is_interrupted() -> bool:
            scene = live.scene
            is_edited = heeds_edits and scene.changes.editors_since(basis) - attempt.unheeded
            return basis < max(scene.changes.last_change, heeds_chatter * scene.changes.last_chatter) or bool(
                is_edited
            )

        beat = min(_BEAT_SECONDS, _BEAT_SECONDS if self.pace is None else self.pace)
        if beat and isinstance(work, Act) and work.paced and not live.scene.status.stepping:
            with suppress(TimeoutError):
                await asyncio.wait_for(live.until(is_interrupted), beat)
        if isinstance(work, Act):
            return bool(
                await live.append(
                    lambda _: [] if is_interrupted() else work.resolve(live.random()), wake=False
                )
            )

        persona = NOTE_TAKER if isinstance(work, Compose) else live.scene.seats[work.seat].persona
        with live.platform.drafting(live.place, persona) as show:
            draft = asyncio.create_task(self._draft_in_time(live, work, attempt, show))
            draft.add_done_callback(lambda _: live.notify())
            try:
                await live.until(lambda: draft.done() or is_interrupted())
                while not isinstance(work, Compose) and await self._excuses_editors(live, attempt):
                    await live.until(lambda: draft.done() or is_interrupted())
            finally:
                draft.cancel()
            if is_interrupted():
                return False
            events = draft.result()
            return bool(await live.append(lambda _: [] if is_interrupted() else events, wake=False))

    async def _excuses_editors(self, live: LiveScene, attempt: Attempt) -> bool:
        """An edit by somebody who can't pay for another draft doesn't spoil this one."""
        editors = live.scene.changes.editors_since(attempt.basis) - attempt.unheeded
        spent = [each for each in editors if await self.writers.spent_budget(live.place, each)]
        attempt.unheeded.update(spent)
        return bool(spent)

    async def _draft_in_time(
        self, live: LiveScene, step: Drafted, attempt: Attempt, show: Show
    ) -> Sequence[Event]:
        """What to append, once the post before it is confirmed and has been read."""
        scene, outbox = live.scene, live.outbox
        try:
            events = await self._draft(live, step, attempt, show)
        except Refusal as failure:
            return stall(scene, str(failure), failure.shortfall if isinstance(failure, OverBudget) else 0)
        if any(isinstance(event, Spoke) for event in events):
            await live.until(lambda: not outbox.pending)
            loop = asyncio.get_running_loop()
            if not (scene.unanswered or scene.status.stepping) and outbox.read_by > loop.time():
                await asyncio.sleep(outbox.read_by - loop.time())
        return [
            event.model_copy(update={"heard": attempt.basis}) if isinstance(event, Spoke) else event
            for event in events
        ]

    async def _draft(self, live: LiveScene, step: Drafted, attempt: Attempt, show: Show) -> Sequence[Event]:
        scene = live.scene
        # Whoever's edit threw a draft away pays for the next.
        payers = (
            *sorted(attempt.editors),
            *scene.payers.of_turn(step.asked_by if isinstance(step, Ask) else None),
        )
        match step:
            case Speak():
                written = await speak(self.writers, live, scene, step, payers, show=show)
                signal = written.text.strip("*`. ").lower()
                if step.may_rest and signal == REST:
                    how = "mention me" if scene.venue.belongs_to_people else "say something"
                    return [Rested(text=_ASKED_TO_REST.format(how), heard=attempt.basis)]
                if step.may_pass and signal == PASS:
                    is_last = bool(scene.unanswered) and all(s.id == step.seat for s in scene.still_to_hear())
                    tells = is_last and not scene.story.dismissed_at
                    return [Passed(seat=step.seat, heard=attempt.basis, is_last=is_last, tells=tells)]
                stale = is_stale(written.text, scene.recent(), scene.premise)
                return [
                    Spoke(seat=step.seat, text=written.text, stale=stale),
                    *_cuts(scene, step.seat, written),
                ]
            case Ask():
                return await answer(self.writers, live, step, payers)
            case Compose():
                writer = await self.writers.at(live.place, live.id, "closing", payers, scene.settings)
                await indexed(scene.story.documents)
                story = [line for line in await live.story() if line.author not in attempt.unheeded]
                return [*_left_out(scene, attempt.unheeded), *await writer.fitting(partial(step.work, story))]
            case RetryAsked():
                before, turn = await asyncio.to_thread(as_it_was, await live.log(), step)
                written = await speak(
                    self.writers, live, before, turn, [step.person.id], show=show, unlike=scene.recent()
                )
                reworded = Reworded(
                    target=step.target, seat=step.seat, replaces=step.posted_as, text=written.text
                )
                return [reworded, *_cuts(scene, step.seat, written)]


def _cuts(scene: Scene, seat: str, written: Written) -> list[Event]:
    return [*[TurnCut(seat=seat)] * written.lost_others_lines, *untold(scene, seat, written.cuts)]


def _left_out(scene: Scene, editors: set[str]) -> list[Event]:
    names = listing(sorted(scene.label(scene.people.by_id[each]) for each in editors)) if editors else ""
    told = f"📝 The closing papers leave out the messages of {names}, which kept changing while they were written"
    return [Announced(text=told)] if editors else []
