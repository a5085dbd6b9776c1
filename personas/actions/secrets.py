"""Whispers, the secrets that seats start with, and who may come to know them."""

import re
from collections.abc import Sequence

from personas.actions import seating
from personas.llm.templates import Template
from personas.log.audience import person_key
from personas.log.events import Event, Joined, Person, Seat, SeatRequested, SecretGiven, Whispered
from personas.refusal import Refusal
from personas.scene.state import Scene
from personas.scene.steps import Speak
from personas.scene.story import Secret
from personas.text import one_line, printable

_ANSWER = Template(
    "whisper",
    'You are {name}. {asker} whispers to you, and nobody else hears: "{words}"\nAnswer them in private, as briefly '
    "as a whisper allows.",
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
    audience = (*seats, *(person_key(each) for each in (person, target.holder) if each))
    return [Whispered(person=person, text=text, to=target.id, seat=own and own.id, audience=audience)]


def answer_to(scene: Scene, whispered: Whispered) -> Speak:
    name, words = scene.seats[whispered.to].persona.name, one_line(whispered.text)
    return Speak(whispered.to, _ANSWER.fill(name=name, asker=scene.name_of(whispered), words=words))


def read_secrets(typed: str, host: Person, seats: Sequence[Seat]) -> list[Event]:
    """From "Auditor: the money is gone; Dreamer: you own the land"."""
    given: list[Event] = []
    for part in filter(str.strip, re.split(r"[;\n](?=[^:;\n]{1,60}:)", typed)):
        name, colon, text = part.partition(":")
        if not (colon and text.strip()):
            raise Refusal('Write secrets as "SEAT: text; SEAT: text".')
        given.append(give_secret(host, seating.find_seat(name, seats), text))
    return given


def give_secret(host: Person, seat: Seat, text: str, owner: str | None = None) -> SecretGiven:
    """If it has an owner, the host doesn't get to read it."""
    readers = filter(None, [host.id if owner is None else owner])
    audience = (seat.id, *map(person_key, readers))
    return SecretGiven(
        person=host, seat=seat.id, text=printable(text).strip(), audience=audience, owner=owner
    )


def known_to(scene: Scene, person: Person) -> list[Secret]:
    seat = scene.seat_of(person)
    return scene.story.secrets_of(person_key(person), *([seat.id] if seat else []))


def approvers(scene: Scene, person: Person, seat: str) -> set[str]:
    """The ids of those whose secrets the person would learn in that seat."""
    hidden = (secret for secret in scene.story.secrets_of(seat) if person_key(person) not in secret.audience)
    return {scene.host.id if secret.owner is None else secret.owner for secret in hidden}


def vetted(scene: Scene, joining: Sequence[Event], *, moderator: bool) -> Sequence[Event]:
    """The events of a join, or a request if the seat holds secrets that the person may not help themselves to."""
    for event in joining:
        if (
            isinstance(event, Joined)
            and not moderator
            and approvers(scene, event.person, event.seat) - {event.author}
        ):
            return [SeatRequested(person=event.person, seat=event.seat)]
    return joining


def approver(scene: Scene, asked: SeatRequested) -> Person | None:
    """Who can grant a request besides the moderators, if one member can."""
    match list(approvers(scene, asked.person, asked.seat) or {scene.host.id}):
        case [owner] if owner:
            return scene.people.by_id.get(owner) or Person(id=owner, name="The scenario's author")
    return None


def admit(scene: Scene, request: int, by: Person, *, moderator: bool) -> list[Event]:
    asked = next((each for each in scene.pending.of(SeatRequested) if each.seq == request), None)
    entitled = approver(scene, asked) if asked else scene.host
    if not (moderator or (entitled and entitled.id == by.id)):
        role = "the host" if entitled and entitled.id == scene.host.id else "the scenario's author"
        raise Refusal(f"Only {f'{role} or ' if entitled else ''}a moderator can approve that.")
    if asked is None:
        raise Refusal("That request has been answered, or there is none with that number.")
    return seating.join(scene, asked.person, asked.seat)
