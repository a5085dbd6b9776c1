"""Taking a person's words out of a scene's cast. Each seat keeps its place, with a plain persona in it."""

import re
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

from personas.cast.invention import IN_OWN_VOICE, wish_in
from personas.cast.persona import Persona
from personas.keywords import keywords
from personas.log import events as ev
from personas.log.events import ERASED, Event, Seat
from personas.text import distinct, literal

# The event that brought a seat, and the seat's id.
SeatKey = tuple[int, str]
_PLAIN_NAME = re.compile(r"Character \d+( \(\d+\))?")


def typed_for(seat: Seat) -> str | None:
    """What a person typed to get this persona: a wish, or the name of their own hero."""
    if seat.holder and _is_own_hero(seat):
        name = seat.persona.name
        return None if name == seat.holder.name or _PLAIN_NAME.fullmatch(name) else name
    return wish_in(seat.persona)


def seats_typed_by(log: Sequence[Event], person: str) -> set[SeatKey]:
    return {
        (event.seq, seat.id)
        for event in log
        for seat in _seats_in(event)
        if (typed_for(seat) or isinstance(event, ev.Recast))
        and person == (seat.holder.id if seat.holder and _is_own_hero(seat) else event.author)
    }


def with_plain_personas(log: Sequence[Event], chosen: Set[SeatKey]) -> list[Event]:
    """The log with plain personas in the chosen seats, and without their names in what code wrote."""
    seats = [(event, seat) for event in log for seat in _seats_in(event)] if chosen else []
    recast: dict[SeatKey, Persona] = {}
    renamed: dict[str, str] = {}
    numbers = {key: number for number, key in enumerate(dict.fromkeys(seat.id for _, seat in seats), 1)}
    for event, seat in seats:
        if (event.seq, seat.id) in chosen:
            number, others = numbers[seat.id], (each.persona.name for _, each in seats if each.id != seat.id)
            recast[event.seq, seat.id] = persona = _plain(seat, distinct(f"Character {number}", others))
            renamed[seat.persona.name] = persona.name
    renamed = {old: new for old, new in renamed.items() if old != new}
    ids = {seat.id for _, seat in seats}
    # A hero called Wolf must not rename "Wolf 1".
    spared = (
        {name: name for event in log for _, value in event for name in _other_names(value, ids)}
        if renamed
        else {}
    )
    greetings = {seat.persona.greeting for event, seat in seats if (event.seq, seat.id) in recast} - {""}

    def rewritten(event: Event) -> Event:
        seated = [
            seat.model_copy(update={"persona": recast[key], "library_name": None, "persona_id": None})
            if (key := (event.seq, seat.id)) in recast
            else seat
            for seat in _seats_in(event)
        ]
        match event:
            case ev.Opened():
                return event.model_copy(
                    update={"seats": tuple(seated), "setup": _renamed_in(event.setup, renamed, ids)}
                )
            case ev.SeatAdded() | ev.Recast():
                return event.model_copy(update={"seat": seated[0]})
            case ev.Spoke() | ev.Said() if event.text in greetings:
                return event.model_copy(update={"text": ERASED})
            case ev.Announced() | ev.Reminded() if renamed:
                # Code wrote these, with the names in them.
                fields = {
                    name: _renamed_in(value, renamed, ids) for name, value in event if isinstance(value, dict)
                }
                return event.model_copy(update={**fields, "text": _renamed(event.text, spared | renamed)})
        return event

    return list(map(rewritten, log)) if recast else list(log)


def _seats_in(event: Event) -> Iterator[Seat]:
    if isinstance(event, ev.Opened):
        yield from event.seats
    elif isinstance(event, ev.SeatAdded | ev.Recast):
        yield event.seat


def _is_own_hero(seat: Seat) -> bool:
    # In a game, the tagline is the hero's class. The dungeon master has none.
    return bool(seat.holder and seat.in_character and seat.persona.tagline)


def _plain(seat: Seat, plain_name: str) -> Persona:
    persona, wish = seat.persona, wish_in(seat.persona)
    if _is_own_hero(seat):
        return persona.model_copy(update={"name": plain_name})
    # A name that the model thought of is no word of theirs.
    is_theirs = wish is None or persona.name in wish or keywords(persona.name) & keywords(wish)
    return Persona(
        name=plain_name if is_theirs else persona.name,
        description=IN_OWN_VOICE,
        tagline=persona.tagline if seat.in_character else "",
        **persona.model_dump(include={"emoji", "model", "talkativeness", "temperature"}),
    )


def _renamed(text: str, names: Mapping[str, str]) -> str:
    forms = {form: new for old, new in names.items() for form in (old, literal(old))}
    choices = "|".join(map(re.escape, sorted(forms, key=len, reverse=True)))
    return re.sub(rf"(?<!\w)(?:{choices})(?!\w)", lambda name: forms[name[0]], text)


def _renamed_in(state: Mapping[str, Any], names: Mapping[str, str], seats: Set[str]) -> dict[str, Any]:
    """A mode's state, in which a hero is kept under the id of its seat."""

    def renamed(key: str, part: dict[str, Any]) -> dict[str, Any]:
        is_renamed = key in seats and str(part.get("name")) in names
        return part | {"name": names[part["name"]]} if is_renamed else _renamed_in(part, names, seats)

    return {key: renamed(key, value) if isinstance(value, dict) else value for key, value in state.items()}


def _other_names(state: object, seats: Set[str]) -> Iterator[str]:
    """The names in a mode's state that are no seat's."""
    for key, value in state.items() if isinstance(state, dict) else ():
        if key == "name" and isinstance(value, str):
            yield value
        elif key not in seats:
            yield from _other_names(value, seats)
