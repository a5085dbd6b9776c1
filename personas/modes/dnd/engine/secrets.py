"""What heroes have spent and gained in secret, and the world as each seat knows it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from personas.log.events import Announced
from personas.modes.dnd.engine.world import DM, Hero, patched

_Change = Annotated[int, Field(ge=-1_000_000, le=1_000_000)]


class TradedInSecret(Announced, kind="dnd_traded_in_secret"):
    """A hero's gold and items changed by these amounts.

    They are amounts, and not new totals, so that the trade outlasts an undo of what came before it.
    """

    is_hidden_state = True

    hero: str
    gold: _Change
    items: dict[str, _Change]

    @classmethod
    def between(cls, before: Hero, after: Hero, text: str) -> "TradedInSecret":
        items = {
            name: after.items.get(name, 0) - before.items.get(name, 0) for name in before.items | after.items
        }
        changed = {name: count for name, count in items.items() if count}
        return cls(text=text, hero=before.id, gold=after.gold - before.gold, items=changed)

    def changes_to(self, hero: Hero) -> dict[str, Any]:
        """As a patch of the world."""
        items = {name: max(hero.items.get(name, 0) + count, 0) or None for name, count in self.items.items()}
        return {"heroes": {hero.id: {"gold": max(hero.gold + self.gold, 0), "items": items}}}


@dataclass
class CommonKnowledge:
    """The heroes who have changed in secret, as everybody else still knows them."""

    heroes: dict[str, dict[str, Any]] = field(default_factory=dict)

    def keep(self, state: dict[str, Any], hero: str) -> None:
        """Before a secret change."""
        self.heroes.setdefault(hero, state["heroes"][hero])

    def follow(self, changes: dict[str, Any]) -> None:
        """What changes in the open is known to all."""
        seen = changes.get("heroes", {})
        self.heroes = {key: patched(hero, seen.get(key, {})) for key, hero in self.heroes.items()}

    def view(self, state: dict[str, Any], seats: Collection[str]) -> dict[str, Any]:
        """The state for somebody in these seats. A hero's secrets are known to that hero and the dungeon master."""
        hidden = {key: hero for key, hero in self.heroes.items() if key not in seats and DM not in seats}
        return {**state, "heroes": state["heroes"] | hidden}
