"""What communities keep between scenes: personas and scenarios."""

from typing import Literal, NamedTuple

from sqlalchemy import bindparam, delete, insert, select

from storage.database import Database
from storage.erasures import owing_a_scrub
from storage.tables import library_items

Kind = Literal["persona", "scenario"]


class Label(NamedTuple):
    """A library item's name, creator and size."""

    kind: Kind
    key: str
    name: str
    creator: str
    size: int


class Item(NamedTuple):
    """A persona or a scenario, with its bytes."""

    label: Label
    content: bytes
    container: bytes | None


_HERE = library_items.c.community == bindparam("of")
_THIS = _HERE & (library_items.c.kind == bindparam("sort")) & (library_items.c.key == bindparam("named"))
_LABELS = select(*(library_items.c[name] for name in Label._fields)).where(_HERE)
_ITEM = _LABELS.add_columns(library_items.c.content, library_items.c.container).where(_THIS)
_REMOVE, _ADD = delete(library_items).where(_THIS), insert(library_items)


class LibraryItems:
    """The table of communities' own personas and scenarios."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def labels(self, community: str) -> list[Label]:
        return [Label(*row) for row in await self._database.rows(_LABELS, of=community)]

    async def item(self, community: str, kind: Kind, key: str) -> Item | None:
        rows = await self._database.rows(_ITEM, of=community, sort=kind, named=key)
        return Item(Label(*rows[0][:-2]), rows[0].content, rows[0].container) if rows else None

    async def put(self, community: str, item: Item, *, replacing: bool) -> None:
        """Raises Conflict if the name is taken and it is not to be replaced."""
        label = item.label
        removal = (
            [(_REMOVE, {"of": community, "sort": label.kind, "named": label.key}), owing_a_scrub()]
            if replacing
            else []
        )
        row = {
            "community": community,
            **label._asdict(),
            "content": item.content,
            "container": item.container,
        }
        await self._database.write([*removal, (_ADD, row)])

    async def remove(self, community: str, kind: Kind, key: str) -> None:
        await self._database.write(
            [(_REMOVE, {"of": community, "sort": kind, "named": key}), owing_a_scrub()]
        )
