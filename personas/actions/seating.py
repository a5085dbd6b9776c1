"""Finding seats by name, and changing who holds them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Annotated

from personas.cast.persona import Persona
from personas.log.events import Event, Joined, Left, Person, Seat
from personas.refusal import Refusal
from personas.scene.options import Option, Options
from personas.scene.state import Scene
from personas.text import distinct, find_word, folded, listing


class JoinOptions(Options):
    seat: Annotated[str | None, Option("Whose seat to take, if not the first free one", suggest="seats")] = (
        None
    )


def seat_cast(cast: Iterable[Persona]) -> list[Seat]:
    """A seat for each persona. Namesakes are numbered, so that everyone can tell them apart."""
    seats: list[Seat] = []
    for number, persona in enumerate(cast, 1):
        name = distinct(persona.name, (seat.persona.name for seat in seats))
        seats.append(Seat(id=f"s{number}", persona=persona.model_copy(update={"name": name})))
    return seats


def persona_name(seat: Seat) -> str:
    return seat.persona.name


def find_seat(name: str, seats: Sequence[Seat], name_at: Callable[[Seat], str] = persona_name) -> Seat:
    wanted = folded(name).lstrip("@")
    exact = [seat for seat in seats if wanted in (seat.id, folded(seat.persona.name), folded(name_at(seat)))]
    partial = [seat for seat in seats if find_word(wanted, seat.persona.name) is not None]
    if len(found := exact or partial) == 1:
        return found[0]
    names = listing([seat.persona.name for seat in seats], "or")
    raise Refusal(f'I can\'t tell which seat "{name}" is. Choose {names}.')


def join(scene: Scene, person: Person, name: str | None) -> list[Event]:
    seats = list(scene.seats.values())
    held = scene.seat_of(person)
    seat = find_seat(name, seats) if name else held or next((s for s in seats if not s.holder), None)
    if seat is None:
        raise Refusal("Every seat is taken. One comes free when its holder uses `/leave`.")
    if seat == held:
        raise Refusal(f"You already hold {seat.persona.name}'s seat.")
    if seat.holder:
        raise Refusal(f"{scene.label(seat.holder)} holds {seat.persona.name}'s seat. Choose another.")
    return [*(leave(scene, person) if held else []), Joined(person=person, seat=seat.id)]


def leave(scene: Scene, person: Person) -> list[Event]:
    if (seat := scene.seat_of(person)) is None:
        raise Refusal("You have no seat here. `/join` takes one.")
    return [Left(person=person, seat=seat.id)]
