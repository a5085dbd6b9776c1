"""/roll: dice that a person rolls for their own purposes. They change nothing in a game."""

from random import Random

from personas.dice import read_roll
from personas.log.events import Person, Rolled
from personas.refusal import Refusal
from personas.scene.play import PlayWithHeroes
from personas.scene.state import Scene


def roll(scene: Scene | None, person: Person, typed: str, random: Random) -> Rolled:
    notation, label, explicit = read_roll(typed)
    if label and not explicit:
        bonus = (
            scene.play.bonus(scene, person, label)
            if scene and isinstance(scene.play, PlayWithHeroes)
            else None
        )
        if bonus is None:
            raise Refusal(
                f'"{label[:40]}" is neither dice, such as `2d6+3`, nor a skill of a hero that you play.'
            )
        notation += bonus
    result = notation.roll(random)
    return Rolled(
        person=person, text=label, notation=str(notation), working=result.working, total=result.total
    )
