"""Who is charged for what a scene plays."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from personas.log import events as ev
from personas.log.events import Event, Interrupts
from personas.scene.story import Line

# For this many events after an edit has voided a digest, only the editor pays for the next one.
_AFTER_AN_EDIT = 40


@dataclass
class Payers:
    """The people who have caused what a scene is now playing."""

    # Whoever last asked for rounds to be played.
    starter: str = ""
    # Whoever last spoke or acted. They pay for the round that answers them.
    prompter: str | None = None
    # Whoever voided the last digest by an edit, and when.
    editor: str | None = None
    edited_at: int = 0

    def follow(self, event: Event) -> None:
        match event:
            case ev.Carried():
                self.starter, self.prompter, self.editor = event.person.id, None, None
            case ev.Digested():
                self.editor = None
            case ev.Opened() | ev.Resumed() | ev.Stepped() | ev.Retracted(why="restart"):
                self.starter, self.prompter = event.person.id, None
            case ev.Amended(voids_digest=True):
                self.editor, self.edited_at = event.person.id, event.seq
            case _ if isinstance(event, ev.Said) or causes_a_draft(event):
                self.prompter = event.author

    def of_turn(self, first: str | None = None) -> tuple[str, ...]:
        """Ids, in the order to try. A scene must not stop because a guest has run out in mid-round."""
        return tuple(dict.fromkeys(filter(None, (first or self.prompter, self.starter))))

    def of_digest(self, lines: Iterable[Line], opening_ends: int, head: int) -> tuple[str, ...]:
        """Nobody else pays for digesting one person's flood of words, or for doing so again after each edit."""
        if self.editor and head - self.edited_at < _AFTER_AN_EDIT:
            return (self.editor,)
        shares: Counter[str | None] = Counter()
        for line in lines:
            shares[line.author if line.seq > opening_ends else None] += line.end - line.start
        author, share = shares.most_common(1)[0] if shares else (None, 0)
        return (author,) if author and 2 * share > shares.total() else self.of_turn()


def causes_a_draft(event: Event) -> bool:
    """Whether it is a person's act that can make a model write, or write again."""
    is_a_stop = isinstance(event, ev.Paused | ev.Stopped)
    return (
        event.author is not None
        and event.interrupts is Interrupts.ALWAYS
        and event.audience is None
        and not is_a_stop
    )
