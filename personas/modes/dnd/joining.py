"""Joining a game: as a new hero, as one's old hero, or as the dungeon master."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from personas.actions import seating
from personas.actions.addressing import addressed
from personas.cast.persona import Persona
from personas.log.events import Event, Person, Seat, SeatAdded
from personas.modes.dnd.engine.heroes import LARGEST_PARTY, new_hero
from personas.modes.dnd.engine.referee import Referee
from personas.modes.dnd.engine.world import DM, World
from personas.modes.dnd.srd.rulebook import CLASS_NAMES, ClassName, named, rulebook
from personas.refusal import Refusal
from personas.scene.options import Option, Options
from personas.scene.state import Scene
from personas.text import distinct, folded, one_line, shorten

_LONGEST_NAME = 32


class OwnHeroOptions(Options):
    name: Annotated[str | None, Option("In /dnd, your hero's name", most=_LONGEST_NAME)] = None
    class_: Annotated[ClassName | None, Option("In /dnd, your hero's class")] = None


class HeroOptions(seating.JoinOptions, OwnHeroOptions):
    pass


def hero_seat(seat_id: str, name: str, character_class: str, holder: Person) -> Seat:
    """The persona is the stand-in that plays the hero while its player is away."""
    description = f"You are a {character_class}. Keep to how you have spoken and acted so far."
    persona = Persona(
        name=name,
        description=description,
        emoji=rulebook().classes[character_class].emoji,
        tagline=character_class,
    )
    return Seat(id=seat_id, persona=persona, holder=holder, in_character=True)


def free_class(taken: list[str]) -> ClassName:
    return min(CLASS_NAMES, key=taken.count)


def hero_name(name: str) -> str:
    return shorten(one_line(name), _LONGEST_NAME)


@dataclass(frozen=True)
class Request:
    """A person's wish to join a game."""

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
        name, character_class = self._new_hero()
        seat = hero_seat(f"s{len(scene.seats)}", name, character_class, person)

        def arrive(referee: Referee) -> None:
            world = referee.world
            world.heroes[seat.id] = new_hero(
                seat.id, name, character_class, max(hero.level for hero in world.heroes.values())
            )
            referee.say(f"👋 {name} the {character_class} arrives and joins the party")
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
        if options.seat and not named(CLASS_NAMES, options.seat) and not options.class_:
            return addressed(options.seat, list(seats.values()))
        former = seats.get(self.former_seat or "")
        is_free = former and not former.holder and not self.world.heroes[former.id].dead
        return former if is_free and not (wanted or options.class_) else None

    def _new_hero(self) -> tuple[str, str]:
        """Free words may give both: "Mira the rogue"."""
        words = self.options.seat or ""
        said = named(CLASS_NAMES, words)
        character_class = (
            self.options.class_ or said or free_class([hero.character_class for hero in self.world.party])
        )
        name = self.options.name or (
            re.sub(rf"(?i),?\s*\b((the|as an?|an?) )?{said}\b", "", words) if said else words
        )
        taken = (seat.persona.name for seat in self.scene.seats.values())
        return distinct(hero_name(name) or hero_name(self.person.name), taken), character_class
