"""Whispers, private briefs, and who may come to know them."""

import re
from collections.abc import Sequence

from personas import seating
from personas.events import Entrusted, Event, Joined, Person, Seat, SeatRequested, Whispered
from personas.refusal import Refusal
from personas.scene import Scene
from personas.steps import Speak
from personas.story import Secret, ear
from personas.text import one_line, printable, shorten

_ANSWER = (
    'You are {name}. {asker} whispers to you, "{words}" Answer them in private, in one to three sentences.'
)


def whisper(scene: Scene, person: Person, seat_name: str, text: str) -> list[Event]:
    target, own = (
        seating.find_seat(seat_name, list(scene.seats.values()), scene.name_at),
        scene.seat_of(person),
    )
    if target == own:
        raise Refusal("That is your own seat.")
    if own is None and not scene.opened.guests:
        raise Refusal("Only people with a seat are heard in this scene.")
    # A hero's stand-in inherits what its player did in secret. A debater's persona was never there.
    seats = [target.id, *([own.id] if own and own.in_character else [])]
    audience = (*seats, *(ear(each) for each in (person, target.holder) if each))
    return [Whispered(person=person, text=text, to=target.id, seat=own and own.id, audience=audience)]


def answer_to(scene: Scene, whispered: Whispered) -> Speak:
    name, words = scene.seats[whispered.to].persona.name, shorten(one_line(whispered.text), 500)
    return Speak(whispered.to, _ANSWER.format(name=name, asker=scene.name_of(whispered), words=words))


def briefs(typed: str, host: Person, seats: Sequence[Seat]) -> list[Event]:
    """From "Auditor: the money is gone; Dreamer: you own the land"."""
    entrusted: list[Event] = []
    for part in filter(str.strip, re.split(r"[;\n](?=[^:;\n]{1,60}:)", typed)):
        name, colon, text = part.partition(":")
        if not (colon and text.strip()):
            raise Refusal('Write private briefs as "SEAT: text; SEAT: text".')
        entrusted.append(entrust(host, seating.find_seat(name, seats), text))
    return entrusted


def entrust(host: Person, seat: Seat, text: str) -> Entrusted:
    return Entrusted(person=host, seat=seat.id, text=printable(text).strip(), audience=(seat.id, ear(host)))


def known_to(scene: Scene, person: Person) -> list[Secret]:
    seat = scene.seat_of(person)
    return scene.story.secrets_of(ear(person), *([seat.id] if seat else []))


def vetted(scene: Scene, joining: Sequence[Event], *, in_charge: bool) -> Sequence[Event]:
    """The events of a join, or a request to the host if the seat holds secrets that the person doesn't know."""
    for event in joining:
        if isinstance(event, Joined) and not in_charge:
            hidden = (
                secret
                for secret in scene.story.secrets_of(event.seat)
                if ear(event.person) not in secret.audience
            )
            if any(hidden):
                return [SeatRequested(person=event.person, seat=event.seat)]
    return joining


def admit(scene: Scene, request: int) -> list[Event]:
    if (asked := scene.seat_requests.get(request)) is None:
        raise Refusal("That request has been answered, or there is none with that number.")
    return seating.join(scene, asked.person, asked.seat)
