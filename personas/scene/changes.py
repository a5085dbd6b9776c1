"""When a scene last changed, so that slow work can tell whether it is out of date."""

from dataclasses import dataclass, field

from personas.log.events import Event, Interrupts, Role


@dataclass
class Changes:
    """The sequence numbers of the last events that can spoil a draft, a digest or a report."""

    # The last event that changed earlier ones.
    revision: int = 0
    # The last events that interrupt a draft, of each kind. Edits are by author.
    last_change: int = 0
    last_chatter: int = 0
    last_edits: dict[str, int] = field(default_factory=dict)

    def editors_since(self, seq: int) -> set[str]:
        return {author for author, last in self.last_edits.items() if last > seq}

    def follow(self, event: Event) -> None:
        is_rewrite = event.role is Role.REWRITE
        if event.interrupts is Interrupts.ALWAYS and (event.is_folded_by_mode or is_rewrite):
            self.last_change = event.seq
        elif event.interrupts is Interrupts.AS_CHATTER:
            self.last_chatter = event.seq
        elif event.interrupts is Interrupts.AS_EDIT:
            self.last_edits[event.author or ""] = event.seq
        if is_rewrite:
            self.revision = event.seq
