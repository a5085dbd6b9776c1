"""Completions for an option that is being typed."""

from collections.abc import Mapping

from personas.options import Option
from personas.persona import Persona
from personas.scene import Scene
from personas.text import folded


def suggest(option: Option, typed: str, library: Mapping[str, Persona], scene: Scene | None) -> list[str]:
    """Whole values for the option, the likeliest first."""
    match option.suggest:
        case "cast":
            *chosen, last = (name.strip() for name in typed.split(","))
            unused = [persona.name for key, persona in library.items() if key not in map(folded, chosen)]
            return [", ".join([*chosen, name]) for name in _matching(unused, last)]
        case "seats" if scene:
            return _matching([seat.persona.name for seat in scene.seats.values()], typed)
        case _:
            return _matching(["yes", "no"] if option.kind is bool else list(option.choices), typed)


def _matching(names: list[str], typed: str) -> list[str]:
    wanted = folded(typed)
    return sorted(
        (name for name in names if wanted in folded(name)), key=lambda name: folded(name).find(wanted)
    )
