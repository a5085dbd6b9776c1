"""Seats that talk in rounds. Debate, chat, council and worldbuild differ only in their cues and endings."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Annotated, ClassVar, Self

from personas.actions.seating import find_seat, seat_cast
from personas.actions.table_talk import TABLE_TALK_TIP
from personas.cast.invention import cast, split_cast
from personas.llm.templates import Template, Wording
from personas.log.events import Event, Frozen, Opened, Passed, Rolled, Said, Seat, Skipped, Spoke
from personas.modes.mode import OpeningContext
from personas.modes.speaking_order import Order, next_in_order, next_naturally, next_speaker, yet_to_answer
from personas.modes.start_options import SceneOptions
from personas.render import introduce, roll_line
from personas.scene.options import Option
from personas.scene.play import Play
from personas.scene.posts import CONTINUE, IN_PRIVATE, PAUSE, STEP, STOP, SUMMARY, Post, notice
from personas.scene.state import Scene
from personas.scene.steps import Rest, Speak, Step
from personas.text import counted, folded, listing, literal, one_line, shorten

CastOption = Annotated[str, Option("Names or descriptions, with commas between", most=1000, suggest="cast")]
RoundsOption = Annotated[int, Option("Turns for each seat before the scene rests", most=100)]
OrderOption = Annotated[Order, Option("Who speaks next; natural is whoever was addressed, or a draw")]

_TURN = Template("turn", "It is your turn, {name}. {task} {length}")
_ANSWER = Template("answer", "Respond to what {people} just posted, as it calls for.")
_AFTER_A_PERSON = Template(
    "after_a_person",
    "{people} posted since you last spoke. If that was meant for you too, or for everybody, respond to it, and "
    "respect any wish in it. If not: {task}",
)


class ConversationOptions(SceneOptions):
    cast: CastOption = "Contrarian, Peacemaker"
    rounds: RoundsOption = 3
    order: OrderOption = "fixed"
    seat: Annotated[str | None, Option("A seat for you to take from the first turn")] = None


class Setup(Frozen):
    """A conversation's starting state, as its first event stores it."""

    natural: bool = False
    # Of the draws for the next speaker, which a replay must repeat.
    seed: int = 0


@dataclass
class Conversation(Play):
    """The rules of a scene whose seats speak in rounds."""

    title: ClassVar[str]
    length: ClassVar[Template]

    order: list[str]
    setup: Setup
    # This round's speakers so far.
    spoken: list[str] = field(default_factory=list)
    in_turn: str = ""

    @classmethod
    def begin(cls, opened: Opened) -> Self:
        order = [seat.id for seat in opened.seats]
        return cls(order, Setup.model_validate(opened.setup), in_turn=order[0])

    @abstractmethod
    def task(self, scene: Scene, seat: Seat) -> Wording:
        """What the speaker is to do, when no person awaits an answer."""

    def when_rounds_end(self, scene: Scene) -> Step:
        played = counted(scene.rounds.played, "round")
        if scene.venue.belongs_to_people:
            return Rest(
                f"That's {played}. The cast stays out of this thread until you mention me or press Continue."
            )
        return Rest(
            f"That's {played}. Press Continue for more{', or say something' if scene.opened.guests else ''}."
        )

    def fold(self, scene: Scene, event: Event) -> None:
        match event:
            # To leave a message to another costs no turn.
            case Passed() if scene.unanswered or event.is_last:
                pass
            case Spoke() | Passed():
                self.take_turn(scene, event.seat, event)
                if scene.unanswered:
                    scene.buy_a_round()
            case Skipped():
                scene.mark_answered(event.seq)
                self.take_turn(scene, event.seats[0], event)
            case Said() if event.seat == self.in_turn:
                # The holder of the seat in turn answers everyone before them.
                scene.mark_answered(event.seq - 1)
                self.take_turn(scene, self.in_turn, event)
            case Rolled():
                scene.announce(event, self.retold(scene, event))

    def retold(self, scene: Scene, event: Event) -> str:
        return roll_line(scene.label(event.person), event) if isinstance(event, Rolled) else ""

    def next_step(self, scene: Scene) -> Step:
        seat = (yet_to_answer if scene.rounds.left == 0 else next_speaker)(scene, self.in_turn)
        if seat is None:
            return self.when_rounds_end(scene)
        task = answering(scene) or _minding_people(scene, seat, self.task(scene, seat))
        is_minding = scene.unanswered or scene.askers(seat.id) or scene.may_be_keeping_quiet(seat.id)
        may_pass = len(self.order) > 1 and bool(is_minding)
        return Speak(
            seat.id, cue(seat, task), self.length, may_rest=bool(scene.unanswered), may_pass=may_pass
        )

    def opening(self, scene: Scene) -> Post:
        opened = scene.opened
        how = "Write here to cut in, and name a persona to have them answer."
        lines = [
            f"**{self.title}: {literal(scene.premise)}**",
            *(self.introduce(scene, seat) for seat in opened.seats),
            "",
            f"{how if opened.guests else 'Only people with a seat are heard.'} `/join` takes a seat, and `/help` "
            f"has the rest. {TABLE_TALK_TIP}",
        ]
        if opened.paused:
            lines.append("The scene starts when the host presses Continue.")
        return notice("\n".join(lines), PAUSE, CONTINUE, STEP, SUMMARY, STOP, *IN_PRIVATE)

    def introduce(self, scene: Scene, seat: Seat) -> str:
        return introduce(scene, seat)

    def take_turn(self, scene: Scene, seat: str, event: Event) -> None:
        # In a set order, a seat that answers again because it was named takes nobody's turn.
        if self.setup.natural or seat not in self.spoken:
            self.spoken.append(seat)
        if len(self.spoken) == len(self.order):
            self.spoken.clear()
            scene.end_round()
        if self.setup.natural:
            random = Random(f"{self.setup.seed}:{scene.rounds.played}:{len(self.spoken)}")
            self.in_turn = next_naturally(scene, self.order, seat, event.text, random)
        else:
            self.in_turn = next_in_order(self.order, self.spoken, seat)


def cue(seat: Seat, task: Wording) -> Wording:
    name, tagline = seat.persona.name, seat.persona.tagline
    return _TURN.fill(name=name, name_and_tagline=f"{name} ({tagline})" if tagline else name, task=task)


def answering(scene: Scene) -> Wording | None:
    if not (heard := scene.unanswered[-8:]):
        return None
    people = listing(list(dict.fromkeys(line.speaker for line in heard)))
    return _ANSWER.fill(
        people=people, last=heard[-1].speaker, words=shorten(one_line(heard[-1].text[:1000]), 200)
    )


def _minding_people(scene: Scene, seat: Seat, task: Wording) -> Wording:
    """The first speaker after a message is told to answer it, and the others that it may be for them too."""
    people = scene.askers(seat.id)
    return _AFTER_A_PERSON.fill(people=listing(people), task=task) if people else task


def last_other_speaker(scene: Scene, seat: Seat) -> str | None:
    """Not counting the brief, which calls for no reply."""
    others = (line for line in reversed(scene.story.lines) if line.side and line.side != seat.id)
    return next((line.speaker for line in others), None)


def company(scene: Scene, seat: Seat) -> str:
    return (
        listing([scene.name_at(other) for other in scene.seats.values() if other.id != seat.id])
        or "whoever posts"
    )


async def assemble(
    options: ConversationOptions, context: OpeningContext, premise: str, *, fewest: int = 2
) -> tuple[list[Seat], list[str]]:
    """The cast in speaking order, and the wish that cast each."""
    wishes = split_cast(options.cast, context.library, fewest=fewest)
    if options.order == "shuffled":
        context.random.shuffle(wishes)
    return seat_cast(await cast(wishes, context.library, context.writer, premise, context.documents)), wishes


def open_conversation(
    options: ConversationOptions,
    context: OpeningContext,
    premise: str,
    seats: Sequence[Seat],
    wishes: Sequence[str],
    **setup: object,
) -> Opened:
    if options.seat:
        by_wish = {folded(wish): seat for wish, seat in zip(wishes, seats, strict=True)}
        taken = by_wish.get(folded(options.seat)) or find_seat(options.seat, seats)
        seats = [
            seat.model_copy(update={"holder": context.host}) if seat is taken else seat for seat in seats
        ]
    turns = Setup(natural=options.order == "natural", seed=context.random.getrandbits(31))
    return context.opened(options, premise, seats, options.rounds, {**turns.model_dump(), **setup})
