"""/council: seats with different values negotiate one document, and code declares agreement."""

from itertools import cycle
from random import Random
from typing import Annotated, Literal

from personas.actions.secrets import read_secrets
from personas.log.events import Event, Opened, Person, Seat, SecretGiven
from personas.modes import conversation
from personas.modes.conversation import CastOption, ConversationOptions, RoundsOption
from personas.modes.council.prompts import LONGEST_DRAFT
from personas.modes.council.session import Council
from personas.modes.council.voting import Proposed, Voted
from personas.modes.mode import Mode, ModeCommand, OpeningContext
from personas.refusal import Refusal
from personas.scene.options import Option, Options
from personas.scene.state import Scene


class CouncilOptions(ConversationOptions):
    scenario: Annotated[
        str,
        Option(
            "The matter to settle, unless a file gives it",
            most=Opened.longest,
            borrowable=True,
            optional=True,
        ),
    ] = ""
    document: Annotated[str, Option("What to agree on: a plan, treaty, constitution…", most=60)] = (
        "decision memo"
    )
    secrets: Annotated[
        str,
        Option('What one seat alone knows: "SEAT: text; SEAT: text"', most=SecretGiven.longest, secret=True),
    ] = ""
    cast: CastOption = "Auditor, Organizer, Dreamer"
    rounds: RoundsOption = 4


class VoteOptions(Options):
    vote: Annotated[Literal["accept", "reject"], Option("Your vote on the current draft")]
    reason: Annotated[str, Option("Your objection", most=Voted.longest)] = ""
    draft: Annotated[int | None, Option("The draft that you mean", most=100_000)] = None


class ProposeOptions(Options):
    text: Annotated[str, Option("The whole new draft", most=LONGEST_DRAFT, prose=True)]


async def _prepare(options: CouncilOptions, context: OpeningContext) -> list[Event]:
    if not options.scenario:
        raise options.declared()[0].missing()
    seats, wishes = await conversation.assemble(options, context, options.scenario)
    # Different models disagree more, so the seats share out all that are allowed, unless the community has chosen one.
    models = [] if context.writer.context.settings.model else context.models
    seats = [
        seat.model_copy(
            update={"persona": seat.persona.model_copy(update={"model": seat.persona.model or model})}
        )
        for seat, model in zip(seats, cycle(models or [None]))
    ]
    opened = conversation.open_conversation(
        options, context, options.scenario, seats, wishes, document=options.document
    )
    return [opened, *read_secrets(options.secrets, context.host, seats)]


def _vote(scene: Scene, person: Person, options: VoteOptions, _random: Random) -> list[Event]:
    council, seat = _member(scene, person)
    if council.draft is None:
        raise Refusal("There is no draft to vote on. `/propose` makes one.")
    if options.draft not in (None, council.draft.number):
        raise Refusal(
            f"Draft {options.draft} has been replaced. Read draft {council.draft.number}, and vote on that."
        )
    return [Voted(seat=seat.id, person=person, vote=options.vote, text=options.reason)]


def _propose(scene: Scene, person: Person, options: ProposeOptions, _random: Random) -> list[Event]:
    return [Proposed(seat=_member(scene, person)[1].id, person=person, text=options.text)]


def _member(scene: Scene, person: Person) -> tuple[Council, Seat]:
    if not isinstance(scene.play, Council):
        raise Refusal("That works in a scene that was started with `/council`.")
    if (seat := scene.seat_of(person)) is None:
        raise Refusal("Only a seat can propose or vote. `/join` takes one.")
    return scene.play, seat


COUNCIL = Mode(
    "council",
    "council",
    "Have personas negotiate a plan, treaty or decision",
    CouncilOptions,
    _prepare,
    Council.begin,
    commands=(
        ModeCommand("vote", "In a council, vote on the current draft", VoteOptions, _vote),
        ModeCommand("propose", "In a council, propose a new draft", ProposeOptions, _propose),
    ),
    typed_setup=("document",),
)
