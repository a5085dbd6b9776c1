"""The people in a scene, and what each is called. No two names are alike, so that a model can tell them apart."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from personas.log import events as ev
from personas.log.events import Event, Person, Seat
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


@dataclass
class People:
    """Everybody who has done something in a scene."""

    by_id: dict[str, Person] = field(default_factory=dict)
    labels: Labels = field(default_factory=Labels)
    # The id of the person behind each proxy's alias.
    aliases: dict[str, str] = field(default_factory=dict)
    # When each person was last told that their messages go unanswered.
    told_of_limit: dict[str, float] = field(default_factory=dict)
    # Those who have been told that links are not opened.
    told_of_links: set[str] = field(default_factory=set)

    def label_under(self, alias: str | None, person: Person) -> str:
        """What they are called when they post under an alias, or under none."""
        labels = self.labels.by_person
        return labels.get(f"{person.id} as {alias}") or labels.get(person.id, person.name)

    def follow(self, event: Event, seats: Collection[Seat]) -> None:
        if isinstance(event, ev.ByPerson):
            self._meet(event.person, seats)
        match event:
            case ev.HostChanged():
                self._meet(event.host, seats)
            case ev.Reposted(alias=alias) | ev.Said(alias=str(alias)):
                self._meet_alias(alias, event.person, seats)
            case ev.FilesRead(of_links=True):
                self.told_of_links.add(event.person.id)
            case ev.SaidPastLimit(tells=True):
                self.told_of_limit[event.person.id] = event.at

    def _meet(self, person: Person, seats: Collection[Seat]) -> None:
        if self.by_id.get(person.id) == person:
            return
        self.by_id[person.id] = person
        # A person may share a name with the character that they play.
        others = (seat for seat in seats if not (seat.in_character and seat.holder == person))
        self.labels.give(person.id, person.name, reserved=(seat.persona.name for seat in others))

    def _meet_alias(self, alias: str, person: Person, seats: Collection[Seat]) -> None:
        self.aliases[alias] = person.id
        key, name = f"{person.id} as {alias}", alias.removeprefix(ev.ALIAS)
        if key not in self.labels.by_person and folded(name) != folded(person.name):
            self.labels.give(key, name, reserved=(seat.persona.name for seat in seats))
