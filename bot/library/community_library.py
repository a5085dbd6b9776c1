"""One community's library: its own personas and scenarios, in front of the stock."""

import asyncio
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace

from bot.library.card import Card
from bot.library.files import Stock, read_file, read_path
from bot.library.json_and_toml import json_bytes
from bot.library.scenario import Scenario
from personas.cast.persona import Persona
from personas.log.events import Person
from personas.memory.people import persona_id
from personas.refusal import Refusal
from personas.text import folded
from storage.errors import Conflict
from storage.library import Item, Kind, Label, LibraryItems

MOST_ITEMS = 1000
MOST_BYTES = 500_000_000
# One member may fill one part in this many.
_MEMBERS_SHARE = 5


@dataclass(frozen=True)
class Library:
    """The personas and scenarios that one community can play."""

    stock: Stock
    items: LibraryItems
    community: str

    async def own(self, kind: Kind) -> dict[str, Label]:
        return {label.key: label for label in await self.items.labels(self.community) if label.kind == kind}

    async def names(self, kind: Kind) -> list[str]:
        names = {key: each.name for key, each in self._stocked(kind).items()}
        names |= {key: label.name for key, label in (await self.own(kind)).items()}
        return [names[key] for key in sorted(names)]

    async def personas(self, names: Iterable[str]) -> dict[str, Persona]:
        """The stock, and those of the community's own that are named, by folded name."""
        found = dict(self.stock.personas)
        for key in (await self.own("persona")).keys() & map(folded, names):
            if held := await self.card(key):
                found[key] = (await asyncio.to_thread(held[1].read, held[0])).persona
        return found

    async def persona_ids(self) -> dict[str, str]:
        """By folded name: the id under which each persona remembers people."""
        creators = dict.fromkeys(self.stock.personas, "")
        creators |= {key: label.creator for key, label in (await self.own("persona")).items()}
        return {key: persona_id(key, creator) for key, creator in creators.items()}

    async def card(self, name: str) -> tuple[str, Card] | None:
        """With the name that it goes by here."""
        key = folded(name)
        if item := await self.items.item(self.community, "persona", key):
            return item.label.name, Card(await asyncio.to_thread(json.loads, item.content), item.container)
        if key in self.stock.paths and isinstance(
            card := await asyncio.to_thread(read_path, self.stock.paths[key]), Card
        ):
            return self.stock.personas[key].name, card
        return None

    async def scenario(self, name: str) -> Scenario | None:
        if item := await self.items.item(self.community, "scenario", folded(name)):
            scenario = await asyncio.to_thread(read_file, f"{item.label.name}.toml", item.content)
            assert isinstance(scenario, Scenario)
            return replace(scenario, author=item.label.creator)
        return self.stock.scenarios.get(folded(name))

    async def keep(self, name: str, thing: Card | Scenario, by: Person, *, moderator: bool) -> None:
        """Add it, or replace what has that name."""
        kind: Kind = "persona" if isinstance(thing, Card) else "scenario"
        content, container = (
            (await asyncio.to_thread(json_bytes, thing.document), thing.container)
            if isinstance(thing, Card)
            else (thing.source, None)
        )
        old = await self._changeable(kind, name, by, moderator)
        size = len(content) + len(container or b"")
        # A scenario is replaced whole, and its secrets must not pass to whoever wrote the last version.
        label = Label(kind, folded(name), name, old.creator if old and kind == "persona" else by.id, size)
        kept = [label, *(each for each in await self.items.labels(self.community) if each != old)]
        _require_space("A community", kept, MOST_ITEMS, MOST_BYTES)
        if not moderator:
            own = [each for each in kept if each.creator == by.id]
            _require_space("One member", own, MOST_ITEMS // _MEMBERS_SHARE, MOST_BYTES // _MEMBERS_SHARE)
        try:
            await self.items.put(self.community, Item(label, content, container), replacing=old is not None)
        except Conflict:
            raise Refusal(f"Somebody has just added another {name}. Try again.") from None

    async def discard(self, kind: Kind, name: str, by: Person, *, moderator: bool) -> str:
        if (label := await self._changeable(kind, name, by, moderator)) is None:
            raise Refusal(f'This community has no {kind} of its own called "{name}".')
        await self.items.remove(self.community, kind, label.key)
        return label.name

    async def discard_all_by(self, creator: str) -> list[str]:
        theirs = [label for label in await self.items.labels(self.community) if label.creator == creator]
        await asyncio.gather(*(self.items.remove(self.community, label.kind, label.key) for label in theirs))
        return [label.name for label in theirs]

    async def _changeable(self, kind: Kind, name: str, by: Person, moderator: bool) -> Label | None:
        """What the community has under that name, if this person may change it."""
        label = (await self.own(kind)).get(folded(name))
        if label and label.creator != by.id and not moderator:
            raise Refusal(f"Only whoever added {label.name}, or a moderator, can change it.")
        if label is None and folded(name) in self._stocked(kind) and not moderator:
            raise Refusal(
                f"{name} comes with this Greenroom, so only a moderator can change it. Choose another name."
            )
        return label

    def _stocked(self, kind: Kind) -> dict[str, Persona] | dict[str, Scenario]:
        return self.stock.personas if kind == "persona" else self.stock.scenarios


def _require_space(holder: str, kept: list[Label], most_items: int, most_bytes: int) -> None:
    if len(kept) > most_items or sum(label.size for label in kept) > most_bytes:
        raise Refusal(
            f"{holder} can keep {most_items:,} personas and scenarios, of {most_bytes // 1_000_000} MB in all. "
            "`/persona delete` makes room."
        )


@dataclass(frozen=True)
class Libraries:
    """Every community's library."""

    stock: Stock
    items: LibraryItems

    def of(self, community: str) -> Library:
        return Library(self.stock, self.items, community)
