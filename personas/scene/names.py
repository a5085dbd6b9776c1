"""What each person in a scene is called. No two are alike, so that a model can tell them apart."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from personas.text import folded


@dataclass
class Labels:
    """The distinct names by which a scene knows its people."""

    by_person: dict[str, str] = field(default_factory=dict)
    # Both by folded name. With them, a newcomer costs the same in a crowd.
    taken: set[str] = field(default_factory=set)
    last_number: dict[str, int] = field(default_factory=dict)

    def give(self, person: str, name: str, reserved: Iterable[str] = ()) -> str:
        """Their name, numbered if it is reserved or somebody has it. It replaces any that they had."""
        self.taken.discard(folded(self.by_person.get(person, "")))
        label, key, others = name, folded(name), set(map(folded, reserved))
        while folded(label) in self.taken or folded(label) in others:
            self.last_number[key] = self.last_number.get(key, 1) + 1
            label = f"{name} ({self.last_number[key]})"
        self.by_person[person] = label
        self.taken.add(folded(label))
        return label
