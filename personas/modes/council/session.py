"""A council in session: each seat speaks, then proposes or votes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any

from personas.context.turn_prompt import turn_prompt
from personas.llm.answers import Writer
from personas.llm.profiles import PromptContext
from personas.llm.prompt import Prompt
from personas.llm.templates import Wording
from personas.log.events import ERASED, Button, Ended, Erased, Event, Filed, Said, Seat, Skipped, Spoke
from personas.markdown import inert, quoted
from personas.modes.conversation import Conversation, company
from personas.modes.council import prompts
from personas.modes.council.prompts import Decision, FinalVote, Proposal
from personas.modes.council.voting import Draft, Motion, Proposed, Voted
from personas.observers.summary import summarise
from personas.observers.transcript import Transcript
from personas.scene.posts import Post, notice
from personas.scene.state import Scene
from personas.scene.steps import Ask, Compose, Speak, Step, Wait
from personas.scene.story import Line
from personas.text import literal, one_line

_DRAFT_WORDS = 260
_MARKS = {"accept": "✅", "reject": "❌", "abstain": "➖"}


@dataclass
class Council(Conversation):
    """A conversation in which each seat also proposes or votes."""

    title = "Council"
    length = prompts.LENGTH

    # None before the first, and while the latest is erased.
    draft: Draft | None = None
    drafts: int = 0
    # The seat that has spoken, and has yet to propose or vote.
    deciding: str | None = None

    def setting(self, scene: Scene, seat: Seat) -> Wording:
        return prompts.SETTING.fill(
            others=company(scene, seat), scenario=scene.subject, document=_document(scene)
        )

    def task(self, scene: Scene, seat: Seat) -> Wording:
        if self.draft is None:
            return prompts.OPEN.fill(document=_document(scene))
        last_round = prompts.LAST_ROUND if scene.rounds.left == 1 else ""
        return prompts.DISCUSS.fill(number=self.draft.number, draft=self.draft.text, last_round=last_round)

    def introduce(self, scene: Scene, seat: Seat) -> str:
        model = f" · on {literal(seat.persona.model)}" if seat.persona.model and not seat.holder else ""
        return super().introduce(scene, seat) + model

    def fold(self, scene: Scene, event: Event) -> None:
        if isinstance(event, Motion):
            self._fold_motion(scene, event)
        elif isinstance(event, Skipped) and (seat := self._awaited_vote(scene)):
            self._fold_motion(scene, Voted(seat=seat, vote="abstain", text="Did not vote."))
        else:
            if isinstance(event, Spoke) or (isinstance(event, Said) and event.seat == self.in_turn):
                self.deciding = event.seat
            super().fold(scene, event)

    def retold(self, scene: Scene, event: Event) -> str:
        if not isinstance(event, Motion) or event.text == ERASED:
            return super().retold(scene, event)
        did = _did(event) if isinstance(event, Voted) else "proposed a draft"
        return f"{scene.speaker_of(event)} {did}: {event.text}".removesuffix(": ")

    def next_step(self, scene: Scene) -> Step:
        if self.draft and self.draft.is_agreed(self.order):
            return Compose(partial(self._conclude, scene))
        if seat := self._awaited_vote(scene):
            return self._decision(scene, scene.seats[seat])
        return super().next_step(scene)

    def when_rounds_end(self, scene: Scene) -> Step:
        return Compose(partial(self._conclude, scene))

    def posts(self, scene: Scene, event: Event) -> list[Post]:
        is_erased = self.drafts and self.draft is None
        if is_erased and isinstance(event, Erased) and not scene.status.over:
            return [
                notice(f"Draft {self.drafts} was erased, so the council needs a new one.", *self._buttons())
            ]
        if is_erased or not isinstance(event, Motion):
            return []
        name = literal(scene.name_at(scene.seats[event.seat]))
        if self.draft is None:
            return [notice(f"{_MARKS['abstain']} {name} abstains from proposing. {literal(event.text)}")]
        number = self.draft.number
        if isinstance(event, Voted):
            accepted = sum(map(self.draft.is_accepted_by, self.order))
            reason = f": {literal(event.text)}" if event.text else ""
            return [
                notice(
                    f"{_MARKS[event.vote]} {name} {_did(event, number)}{reason} ({accepted} of {len(self.order)})"
                )
            ]
        reset = " Earlier votes no longer count." if number > 1 else ""
        return [
            Post("report", event.text, f"Draft {number}"),
            notice(f"{name} proposes draft {number}.{reset}", *self._buttons()),
        ]

    def _buttons(self) -> tuple[Button, ...]:
        amend = Button(label="Amend" if self.draft else "Propose", command="propose", asks=("text",))
        if self.draft is None:
            return (amend,)
        # A button names its draft, so that an old one can't accept a newer text.
        votes = (
            Button(label=vote.title(), command=f"vote {vote} draft:{self.draft.number}")
            for vote in ("accept", "reject")
        )
        return (*votes, amend)

    def _fold_motion(self, scene: Scene, motion: Motion) -> None:
        name = scene.name_at(scene.seats[motion.seat])
        if isinstance(motion, Proposed):
            self.drafts += 1
            self.draft = None if motion.text == ERASED else Draft.of(self.drafts, motion)
            if self.draft:
                scene.announce(motion, f"{name} proposed draft {self.drafts}: {motion.text}")
        elif isinstance(motion, Voted) and self.draft:
            self.draft.votes[motion.seat] = motion
            scene.announce(motion, f"{name} {_did(motion, self.draft.number)}. {motion.text}".rstrip())
        if self.deciding == motion.seat:
            self.deciding = None
        elif motion.person and motion.seat == self.in_turn and scene.rounds.left:
            # A person may let their vote speak for them.
            self.take_turn(scene, motion.seat, motion)
        scene.status.stop_waiting_for(motion.seat)

    def _awaited_vote(self, scene: Scene) -> str | None:
        """When the rounds end, every seat that hasn't yet gets to vote on the last draft."""
        if self.deciding or not (self.draft and scene.rounds.left == 0):
            return self.deciding
        return next((seat for seat in self.order if seat not in self.draft.votes), None)

    def _decision(self, scene: Scene, seat: Seat) -> Step:
        draft, name = self.draft, seat.persona.name
        if seat.holder:
            return Wait(
                (seat.id,),
                f"Your vote on draft {draft.number}?" if draft else "Propose a draft.",
                self._buttons(),
            )
        if draft is None:
            cue = prompts.PROPOSE.fill(name=name, document=_document(scene))
        else:
            cue = prompts.DECIDE.fill(name=name, number=draft.number, draft=draft.text)
        schema = Proposal if draft is None else Decision if self.deciding else FinalVote

        def prompt(context: PromptContext) -> Prompt:
            built = turn_prompt(scene, Speak(seat.id, cue, most_words=_DRAFT_WORDS, is_posted=False), context)
            return replace(built, deliberates=draft is None)

        return Ask[Any](seat.id, schema, prompt, partial(self._resolve, seat.id))

    def _resolve(
        self, seat: str, answer: Proposal | Decision | FinalVote | None, _random: Random
    ) -> Sequence[Event]:
        match answer:
            case Proposal() | Decision(vote="amend") if len(answer.text) >= 10:
                is_no_change = self.draft is not None and self.draft.reads(answer.text)
                return [
                    Voted(seat=seat, vote="accept") if is_no_change else Proposed(seat=seat, text=answer.text)
                ]
            case Decision(vote="accept") | FinalVote(vote="accept"):
                return [Voted(seat=seat, vote="accept")]
            case Decision() | FinalVote():
                return [Voted(seat=seat, vote="reject", text=one_line(answer.objection))]
            case _:
                return [Voted(seat=seat, vote="abstain", text="The model gave no usable answer.")]

    async def _conclude(self, scene: Scene, story: list[Line], writer: Writer) -> list[Event]:
        transcript, draft = Transcript.of(scene, story), self.draft
        agreed = draft is not None and draft.is_agreed(self.order)
        outcome = (
            f"Agreement: every seat accepted draft {draft.number}." if draft and agreed else "No agreement."
        )
        positions = (
            "" if agreed else "\n".join(f"- {self._position(scene, seat)}" for seat in scene.seats.values())
        )
        spoken = (
            f"**{literal(line.speaker)}**\n\n{quoted(line.text)}"
            if line.speaker
            else f"*{literal(line.text)}*"
            for line in transcript.lines
        )
        heading = f"# {literal(scene.premise)}"
        missing = f"Draft {self.drafts} was erased." if self.drafts else "No draft was proposed."
        files = {
            "transcript.md": [heading, *spoken],
            "summary.md": [heading, outcome, inert(await summarise(transcript, writer, deliberates=True))],
            "document.md": [
                heading,
                outcome,
                inert(draft.text) if draft else missing,
                positions,
            ],
        }
        filed = (Filed(name=name, text="\n\n".join(parts).rstrip() + "\n") for name, parts in files.items())
        return [*filed, Ended(text=f"{outcome}\n{positions}".rstrip())]

    def _position(self, scene: Scene, seat: Seat) -> str:
        name, voted = literal(scene.name_at(seat)), self.draft.votes.get(seat.id) if self.draft else None
        if voted is None or self.draft is None:
            return f"{name} did not vote."
        reason = literal(voted.text) or ("" if voted.vote == "accept" else "No reason given.")
        return f"{name} {_did(voted, self.draft.number)}. {reason}".rstrip()


def _did(voted: Voted, number: int | None = None) -> str:
    draft = f"draft {number}" if number else "the draft"
    return f"abstains on {draft}" if voted.vote == "abstain" else f"{voted.vote}s {draft}"


def _document(scene: Scene) -> str:
    return str(scene.opened.setup.get("document", "decision"))
