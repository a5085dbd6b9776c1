"""What heroes have spent and gained in secret, and the world as each seat knows it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from personas.log.events import Announced
from personas.modes.dnd.engine.world import DM, Hero, patched

State = dict[str, Any]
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


@dataclass
class Secrets:
    """What each hero has besides what the table knows of: amounts of gold and items, which may be below zero.

    The log's public events hold only what the table knows, so no export or later total gives a secret away.
    """

    gold: dict[str, int] = field(default_factory=dict)
    items: dict[str, dict[str, int]] = field(default_factory=dict)

    def trade(self, traded: TradedInSecret, hero: Hero) -> None:
        """`hero` is as they really are. An undo may have taken back what they traded with."""
        self.gold[hero.id] = self.gold.get(hero.id, 0) + max(traded.gold, -hero.gold)
        own = self.items.setdefault(hero.id, {})
        for name, count in traded.items.items():
            own[name] = own.get(name, 0) + max(count, -hero.items.get(name, 0))

    def added_to(self, public: State, seats: Collection[str]) -> State:
        """The state for somebody in these seats. A hero's secrets are known to that hero and the dungeon master."""
        changes = {}
        for key in (key for key in self.gold if key in seats or DM in seats):
            hero = public["heroes"][key]
            items = {name: hero["items"].get(name, 0) + count for name, count in self.items[key].items()}
            changes[key] = {"gold": hero["gold"] + self.gold[key], "items": _patch_of(items)}
        return patched(public, {"heroes": changes}) if changes else public

    def taken_from(self, changes: State) -> State:
        """A patch of the real state as a patch of the public one."""
        heroes = {key: dict(hero) for key, hero in changes.get("heroes", {}).items()}
        for key in heroes.keys() & self.gold.keys():
            if "gold" in (hero := heroes[key]):
                hero["gold"] -= self.gold[key]
            if "items" in hero:
                own = self.items[key]
                hero["items"] = {
                    name: ((count or 0) - own.get(name, 0)) or None for name, count in hero["items"].items()
                }
        return {**changes, "heroes": heroes} if heroes else changes

    def reveal_used(self, public: State) -> State:
        """An item that was gained in secret and used in the open leaves a public count below zero."""
        for key, hero in public["heroes"].items():
            if owed := {name: count for name, count in hero["items"].items() if count < 0}:
                own = self.items.get(key, {})
                own.update({name: own.get(name, 0) + count for name, count in owed.items()})
                public = patched(public, {"heroes": {key: {"items": _patch_of(owed)}}})
        return public


def _patch_of(items: dict[str, int]) -> dict[str, int | None]:
    return {name: count if count > 0 else None for name, count in items.items()}
