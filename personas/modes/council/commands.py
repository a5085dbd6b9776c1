"""/vote and /propose."""

from random import Random
from typing import Annotated, Literal

from personas.log.events import Event, Person, Seat
from personas.modes.council.prompts import LONGEST_DRAFT
from personas.modes.council.session import Council
from personas.modes.council.voting import Proposed, Voted
from personas.refusal import Refusal
from personas.scene.options import Option, Options
from personas.scene.state import Scene


class VoteOptions(Options):
    vote: Annotated[Literal["accept", "reject"], Option("Your vote on the current draft")]
    reason: Annotated[str, Option("Your objection", most=Voted.longest)] = ""
    draft: Annotated[int | None, Option("The draft that you mean", most=100_000)] = None


class ProposeOptions(Options):
    text: Annotated[str, Option("The whole new draft", most=LONGEST_DRAFT, prose=True)]


def vote(scene: Scene, person: Person, options: VoteOptions, _random: Random) -> list[Event]:
    council, seat = _member(scene, person)
    if council.draft is None:
        raise Refusal("There is no draft to vote on. `/propose` makes one.")
    if options.draft not in (None, council.draft.number):
        raise Refusal(
            f"Draft {options.draft} has been replaced. Read draft {council.draft.number}, and vote on that."
        )
    return [Voted(seat=seat.id, person=person, vote=options.vote, text=options.reason)]


def propose(scene: Scene, person: Person, options: ProposeOptions, _random: Random) -> list[Event]:
    return [Proposed(seat=_member(scene, person)[1].id, person=person, text=options.text)]


def _member(scene: Scene, person: Person) -> tuple[Council, Seat]:
    if not isinstance(scene.play, Council):
        raise Refusal("That works in a scene that was started with `/council`.")
    if (seat := scene.seat_of(person)) is None:
        raise Refusal("Only a seat can propose or vote. `/join` takes one.")
    return scene.play, seat
