"""Who speaks next in a conversation."""

from collections.abc import Sequence
from random import Random
from typing import Literal

from personas.actions.addressing import addressed, all_addressed, passed_over
from personas.log.events import Seat
from personas.scene.state import Scene

Order = Literal["fixed", "shuffled", "natural"]


def next_speaker(scene: Scene, in_turn: str) -> Seat:
    """A persona that an unanswered message is addressed to speaks first, whosever turn it is."""
    if scene.unanswered:
        personas = scene.still_to_hear()
        for line in reversed(scene.unanswered):
            if called := addressed(line.text, personas, replied_to=line.reply_seat):
                return called
        unwanted, seat = passed_over(scene.unanswered[-1].text, personas), scene.seats[in_turn]
        if in_turn in unwanted or not (seat.holder or seat in personas):
            return min(personas, key=lambda each: each.id in unwanted, default=seat)
        return seat
    seat = scene.seats[in_turn]
    return seat if seat.holder else yet_to_answer(scene, in_turn) or seat


def yet_to_answer(scene: Scene, in_turn: str) -> Seat | None:
    """A persona that a message spoke to, and that hasn't spoken since. It goes before the rest."""
    if not any(line.author for line in scene.story.lines[-len(scene.seats) * 3 :]):
        return None
    personas = [seat for seat in scene.seats.values() if not seat.holder]
    for seat in sorted(personas, key=lambda each: each.id != in_turn):
        for line in scene.messages_since_turn(seat.id):
            if line.seq > scene.story.passed_at.get(seat.id, 0) and (
                seat is addressed(line.text, personas, replied_to=line.reply_seat)
                or seat.id in all_addressed(line.text, personas)
            ):
                return seat
    return None


def next_in_order(order: Sequence[str], spoken: Sequence[str], last: str) -> str:
    due = [seat for seat in order if seat not in spoken]
    return next((seat for seat in due if seat != last), due[0])


def next_naturally(scene: Scene, order: Sequence[str], last: str, said: str, random: Random) -> str:
    """Whoever the last speaker addressed, or else a draw that favours the talkative."""
    seats = [scene.seats[seat] for seat in order if seat != last or len(order) == 1]
    if called := addressed(said, seats, scene.name_at):
        return called.id
    return random.choices(seats, [seat.persona.talkativeness + 1e-9 for seat in seats])[0].id
