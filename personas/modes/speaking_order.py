"""Who speaks next in a conversation."""

from collections.abc import Sequence
from random import Random
from typing import Literal

from personas.actions.seating import addressed
from personas.log.events import Seat
from personas.scene.state import Scene

Order = Literal["fixed", "shuffled", "natural"]


def called_on(scene: Scene) -> Seat | None:
    """A persona that an unanswered message names speaks first, whosever turn it is."""
    personas = [seat for seat in scene.seats.values() if not seat.holder]
    return next(filter(None, (addressed(line.text, personas) for line in reversed(scene.unanswered))), None)


def next_in_order(order: Sequence[str], spoken: Sequence[str], last: str) -> str:
    due = [seat for seat in order if seat not in spoken]
    return next((seat for seat in due if seat != last), due[0])


def next_naturally(scene: Scene, order: Sequence[str], last: str, said: str, random: Random) -> str:
    """Whoever the last speaker addressed, or else a draw that favours the talkative."""
    seats = [scene.seats[seat] for seat in order if seat != last or len(order) == 1]
    if called := addressed(said, seats, scene.name_at):
        return called.id
    return random.choices(seats, [seat.persona.talkativeness + 1e-9 for seat in seats])[0].id
