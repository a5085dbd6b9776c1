"""Completions for an option that is being typed."""

from bot.chat.platform import Place
from bot.commands.services import Services
from personas.scene.options import Option
from personas.text import folded


async def suggest(services: Services, place: Place, option: Option, typed: str) -> list[str]:
    """Whole values for the option, the likeliest first."""
    library = services.library(place)
    match option.suggest:
        case "cast":
            *chosen, last = (name.strip() for name in typed.split(","))
            unused = [
                name for name in await library.names("persona") if folded(name) not in map(folded, chosen)
            ]
            return [", ".join([*chosen, name]) for name in _matching(unused, last)]
        case "personas":
            names = await library.names("persona")
        case "scenarios":
            names = await library.names("scenario")
        case "models":
            names = services.writers.catalog.names
        case "seats":
            scene = await services.scenes.id_at(place)
            live = await services.scenes.open_if_readable(scene) if scene else None
            names = [seat.persona.name for seat in live.scene.seats.values()] if live else []
        case None:
            names = ["yes", "no"] if option.kind is bool else list(option.choices)
    return _matching(names, typed)


def _matching(names: list[str], typed: str) -> list[str]:
    wanted = folded(typed)
    return sorted(
        (name for name in names if wanted in folded(name)), key=lambda name: folded(name).find(wanted)
    )
