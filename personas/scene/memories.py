"""Which events of a scene its library personas will know of in later ones."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from personas.log import events as ev
from personas.log.events import Event, Role, Seat

# If no facts are ever drawn from them, as on a small model.
_MOST_MESSAGES = 200


@dataclass
class Memory:
    """What one persona keeps of one person from this scene."""

    member: str
    persona: str
    # The events that have facts about them, each with the first message that it was drawn from.
    facts: dict[int, int] = field(default_factory=dict)
    # Their messages from which none have been drawn yet.
    messages: list[int] = field(default_factory=list)
    # The characters that they have written since facts were last drawn.
    written: int = 0


@dataclass
class Memories:
    """Each persona's memory of each person, folded from the log."""

    # By member, and then by the persona's id.
    kept: dict[str, dict[str, Memory]] = field(default_factory=dict)
    # The last event that may have changed any.
    changed_at: int = 0
    # The last edit or deletion of a message.
    erased_at: int = 0

    def all(self) -> list[Memory]:
        return [memory for theirs in self.kept.values() for memory in theirs.values()]

    def follow(self, event: Event, seats: Iterable[Seat]) -> None:
        match event:
            # An alias is only a name, which in another thread may be somebody else's.
            case ev.Said(person=person) if event.text and not person.id.startswith(ev.ALIAS):
                for persona in dict.fromkeys(s.persona_id for s in seats if s.persona_id and not s.holder):
                    memory = self._of(person.id, persona, event)
                    memory.messages = [*memory.messages[1 - _MOST_MESSAGES :], event.seq]
                    memory.written += len(event.text)
            case ev.Remembered() if event.text:
                for persona in event.personas:
                    memory = self._of(event.member, persona, event)
                    memory.written = 0
                    memory.facts[event.seq] = min(event.messages, default=event.seq)
                    memory.messages = [seq for seq in memory.messages if seq not in event.messages]
            case ev.Unremembered():
                for persona in event.personas or list(self.kept.get(event.member, ())):
                    memory = self._of(event.member, persona, event)
                    memory.facts = {} if event.seqs is None else memory.facts
                    memory.messages = [] if event.seqs is None else sorted({*memory.messages} - {*event.seqs})
            case _ if event.role is Role.REWRITE:
                self.changed_at = event.seq
                self.erased_at = event.seq if isinstance(event, ev.Amended) else self.erased_at

    def _of(self, member: str, persona: str, changing: Event) -> Memory:
        self.changed_at = changing.seq
        return self.kept.setdefault(member, {}).setdefault(persona, Memory(member, persona))
