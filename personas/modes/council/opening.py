"""The options of /council, and how one begins."""

from itertools import cycle
from typing import Annotated

from personas.actions.secrets import read_secrets
from personas.log.events import Event, Opened, SecretGiven
from personas.modes import conversation
from personas.modes.conversation import CastOption, ConversationOptions, RoundsOption
from personas.modes.mode import OpeningContext
from personas.scene.options import Option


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


async def prepare(options: CouncilOptions, context: OpeningContext) -> list[Event]:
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
