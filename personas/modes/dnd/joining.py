"""Joining a game: as a new hero, as one's old hero, or as the dungeon master."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from personas import seating
from personas.events import Event, Person, Seat, SeatAdded
from personas.modes.dnd.heroes import LARGEST_PARTY, new_hero
from personas.modes.dnd.referee import Referee
from personas.modes.dnd.rulebook import CALLINGS, Calling, named, rulebook
from personas.modes.dnd.world import DM, World
from personas.options import Option, Options
from personas.persona import Persona
from personas.refusal import Refusal
from personas.scene import Scene
from personas.text import distinct, folded, one_line, shorten

_LONGEST_NAME = 32


class OwnHeroOptions(Options):
    name: Annotated[str | None, Option("In /dnd, your hero's name", most=_LONGEST_NAME)] = None
    class_: Annotated[Calling | None, Option("In /dnd, your hero's class")] = None


class HeroOptions(seating.JoinOptions, OwnHeroOptions):
    pass


def hero_seat(seat_id: str, name: str, calling: str, holder: Person) -> Seat:
    """The persona is the stand-in that plays the hero while its player is away."""
    description = f"You are a {calling}. Keep to how you have spoken and acted so far."
    persona = Persona(
        name=name, description=description, emoji=rulebook().classes[calling].emoji, tagline=calling
    )
    return Seat(id=seat_id, persona=persona, holder=holder, in_character=True)


def free_calling(taken: list[str]) -> Calling:
    return min(CALLINGS, key=taken.count)


def hero_name(name: str) -> str:
    return shorten(one_line(name), _LONGEST_NAME)


@dataclass(frozen=True)
class Request:
    scene: Scene
    world: World
    person: Person
    options: HeroOptions
    in_charge: bool
    former_seat: str | None

    def grant(self, rule: Callable[[Callable[[Referee], None]], list[Event]]) -> list[Event]:
        scene, person = self.scene, self.person
        if seat := self._existing_seat():
            if seat.id == DM and not self.in_charge:
                raise Refusal("Only the host or a moderator can take the dungeon master's seat.")
            if seat.id != DM and self.world.heroes[seat.id].dead:
                raise Refusal(f"{seat.persona.name} is dead. Join with a new name.")
            return seating.join(scene, person, seat.id)
        held = scene.seat_of(person)
        if held and (held.id == DM or not self.world.heroes[held.id].dead):
            raise Refusal(f"You play {held.persona.name} already. `/leave` first to make a new hero.")
        if len(self.world.party) >= LARGEST_PARTY:
            raise Refusal(f"A party has at most {LARGEST_PARTY} heroes. `/join NAME` takes over a persona's.")
        name, calling = self._new_hero()
        seat = hero_seat(f"s{len(scene.seats)}", name, calling, person)

        def arrive(referee: Referee) -> None:
            world = referee.world
            world.heroes[seat.id] = new_hero(
                seat.id, name, calling, max(hero.level for hero in world.heroes.values())
            )
            referee.say(f"👋 {name} the {calling} arrives and joins the party")
            if world.fight:
                world.fight.order.append(seat.id)

        return [
            *(seating.leave(scene, person) if held else []),
            SeatAdded(person=person, seat=seat),
            *rule(arrive),
        ]

    def _existing_seat(self) -> Seat | None:
        seats, options = self.scene.seats, self.options
        wanted = folded(options.seat or options.name or "")
        if found := next((s for s in seats.values() if wanted in (s.id, folded(s.persona.name))), None):
            return found
        if options.seat and not named(CALLINGS, options.seat) and not options.class_:
            return seating.addressed(options.seat, list(seats.values()))
        former = seats.get(self.former_seat or "")
        is_free = former and not former.holder and not self.world.heroes[former.id].dead
        return former if is_free and not (wanted or options.class_) else None

    def _new_hero(self) -> tuple[str, str]:
        """Free words may give both: "Mira the rogue"."""
        words = self.options.seat or ""
        said = named(CALLINGS, words)
        calling = self.options.class_ or said or free_calling([hero.calling for hero in self.world.party])
        name = self.options.name or (
            re.sub(rf"(?i),?\s*\b((the|as an?|an?) )?{said}\b", "", words) if said else words
        )
        taken = (seat.persona.name for seat in self.scene.seats.values())
        return distinct(hero_name(name) or hero_name(self.person.name), taken), calling
