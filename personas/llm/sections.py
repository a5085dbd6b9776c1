"""Sharing a prompt's room among its named sections."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from operator import attrgetter

from personas.text import clip, one_line, tokens

UNLIMITED = 10**9
_LEAST_PASSAGE = 40


class Priority(IntEnum):
    """The order in which sections get room: the lowest is the first to be cut."""

    LOW = 1
    NORMAL = 2
    HIGH = 3
    ESSENTIAL = 4


@dataclass(slots=True)
class Section:
    """A named part of a prompt, which can write itself to fit a number of tokens."""

    name: str
    priority: Priority
    # In tokens. It gets less only if the sections of higher priority leave less.
    size: int
    # Returns "" if there is nothing to say. With None, the whole size is reserved for the caller to fill.
    write: Callable[[int], str] | None
    # If larger than `size`, the section may grow to this in room that the others leave. `write` is then called
    # again, and must keep what it wrote the first time, as `clip` and `BulletList.write` do.
    max_size: int = 0
    # All that it has to say, if that is known beforehand.
    whole: str | None = None

    @classmethod
    def of_text(cls, name: str, priority: Priority, size: int, text: str, heading: str = "") -> "Section":
        """A text that loses its middle only if no room is left for it. Under a heading, a scrap of it is left out."""

        def write(room: int) -> str:
            if not (heading and text):
                return clip(text, room)
            left = room - tokens(heading) - 1
            return f"{heading}\n{clip(text, left)}" if left >= min(_LEAST_PASSAGE, tokens(text)) else ""

        return cls(name, priority, size, write, UNLIMITED, f"{heading}\n{text}" if heading and text else text)


class Layout:
    """The texts of some sections, cut to share `room` tokens.

    Sections are written in order of priority, and each is charged only for what it writes.
    """

    def __init__(self, sections: Sequence[Section], room: int) -> None:
        # By name, in the order given.
        self.texts = {section.name: "" for section in sections}
        # The tokens of all the texts, not counting reserved room.
        self.size = 0
        self._sections = sections
        self._growing: list[tuple[Section, int, int]] = []
        for section in sorted(sections, key=attrgetter("priority"), reverse=True):
            allowed = max(min(section.size, room), 0)
            if section.write is None:
                room -= allowed
                continue
            if section.whole == "":
                continue
            self.texts[section.name] = text = section.write(allowed) if allowed else ""
            used = tokens(text)
            room, self.size = room - used, self.size + used
            if section.max_size > allowed and text != section.whole:
                self._growing.append((section, allowed, used))

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, self.texts.values()))

    def cuts(self) -> list[str]:
        """The names of the sections that have more to say. Ask last, since it offers each unlimited room."""
        return [
            each.name
            for each in self._sections
            if each.write and self.texts[each.name] != (each.whole or each.write(UNLIMITED))
        ]

    def grow(self, spare: int) -> None:
        """Offer `spare` more tokens to the sections that may grow, in order of priority. Only one call counts."""
        growing, self._growing = self._growing, []
        for section, allowed, used in growing:
            if section.write and (larger := min(section.max_size, used + spare)) > allowed:
                self.texts[section.name] = text = section.write(larger)
                added = tokens(text) - used
                spare, self.size = spare - added, self.size + added


class Selection:
    """The items that fit some room, one to a line, chosen in order. Given more room later, it only adds."""

    def __init__(self, items: Iterable[str], bullet: str = "") -> None:
        self._bullet = bullet
        # Each item that is not yet shown whole: its index, its text, and the tokens of its line.
        self._waiting = [(index, item, tokens(bullet + item) + 1) for index, item in enumerate(items)]
        self._lines: dict[int, str] = {}
        self._sizes: dict[int, int] = {}

    def within(self, room: int, longest: int) -> dict[int, str]:
        """The chosen lines by the items' indexes, with no item longer than `longest` tokens."""
        left, waiting = room - sum(self._sizes.values()), []
        for index, item, whole in self._waiting:
            available = left + self._sizes.get(index, 0)
            if min(whole, longest) <= available:
                text, size = item, whole
                if whole > longest:
                    text = clip(item, longest)
                    size = tokens(self._bullet + text) + 1
                if size <= available:
                    self._lines[index], self._sizes[index], left = self._bullet + text, size, available - size
                    if text == item:
                        continue
            waiting.append((index, item, whole))
        self._waiting = waiting
        return dict(sorted(self._lines.items()))


class BulletList:
    """A heading and its items, of which the earlier are the more important."""

    def __init__(self, heading: str, items: Iterable[str]) -> None:
        self._heading, self._selection = heading, Selection(map(_as_line, items), "- ")

    def write(self, room: int) -> str:
        """As many of the items as fit, or "" if none does. No item takes more than two thirds of the room."""
        lines = self._selection.within(room - tokens(self._heading), room * 2 // 3)
        return "\n".join([self._heading, *lines.values()]) if lines else ""


def _as_line(text: str) -> str:
    # Most items are one tidy line already, and checking that is several times faster than rebuilding it.
    return text.strip() if text.isprintable() and "  " not in text else one_line(text)
