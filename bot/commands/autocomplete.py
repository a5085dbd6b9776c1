"""Completions for an option that is being typed."""

from dataclasses import dataclass, replace

from bot.chat.platform import Place
from bot.library.community_library import Libraries
from bot.scenes.registry import Scenes
from personas.scene.options import Option
from personas.text import folded


@dataclass(frozen=True)
class Autocomplete:
    """The source of the values that an option can take here."""

    libraries: Libraries
    scenes: Scenes
    models: list[str]

    async def suggest(self, place: Place, option: Option, typed: str) -> list[str]:
        """Whole values for the option, the likeliest first."""
        library = self.libraries.of(place.community_key)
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
                names = self.models
            case "seats":
                scene = await self.scenes.id_at(place)
                live = await self.scenes.open_if_readable(scene) if scene else None
                names = [seat.persona.name for seat in live.scene.seats.values()] if live else []
            case None:
                names = ["yes", "no"] if option.kind is bool else list(option.choices)
        return _matching(names, typed)

    def as_field(self, option: Option) -> Option:
        """The option as a form shows it: a form can't complete, so the operator's models become a menu."""
        return replace(option, choices=tuple(self.models)) if option.suggest == "models" else option


def _matching(names: list[str], typed: str) -> list[str]:
    wanted = folded(typed)
    return sorted(
        (name for name in names if wanted in folded(name)), key=lambda name: folded(name).find(wanted)
    )
