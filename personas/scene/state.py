"""A scene's state: a fold over its log."""

from dataclasses import dataclass, field

from pydantic import InstanceOf

from personas.llm.replies import Voices
from personas.log import events as ev
from personas.log.causes import Causes
from personas.log.events import Event, Interrupts, Person, Seat
from personas.scene.names import Labels
from personas.scene.payers import Payers
from personas.scene.pending import Pending
from personas.scene.play import Play
from personas.scene.story import Line, Secret, Story
from personas.scene.venue import OWN_THREAD, VISITED_THREAD, Venue

_MOST_UNANSWERED = 20
_RECENT_LINES = 8
_NO_SUBJECT = "whatever the talk so far is about"


@dataclass
class Scene:
    """One scene as its log has left it."""

    opened: ev.Opened
    play: InstanceOf[Play]
    host: Person
    seats: dict[str, Seat]
    paused: bool
    rounds_left: int | None
    rounds_at_a_time: int | None
    causes: Causes
    rounds_played: int = 0
    stepping: bool = False
    resting: bool = False
    over: bool = False
    halted: bool = False
    # Why the scene paused itself, if it did.
    trouble: str = ""
    # If a budget was why: the dollars that the refused call needed.
    shortfall: float = 0
    waiting: ev.Waiting | None = None

    people: dict[str, Person] = field(default_factory=dict)
    labels: Labels = field(default_factory=Labels)
    # The id of the person behind each proxy's alias.
    aliases: dict[str, str] = field(default_factory=dict)

    story: Story = field(default_factory=Story)
    unanswered: list[Line] = field(default_factory=list)
    pending: Pending = field(default_factory=Pending)

    payers: Payers = field(default_factory=Payers)
    # When each person was last told that their messages go unanswered.
    told_of_limit: dict[str, float] = field(default_factory=dict)
    head: int = 0
    active_at: float = 0
    # The last event that changed earlier ones. Whatever was made from the story before it may be out of date.
    revision: int = 0
    # The last events that interrupt a draft, of each kind.
    last_change: int = 0
    last_chatter: int = 0
    # By author.
    last_edits: dict[str, int] = field(default_factory=dict)

    @classmethod
    def begin(cls, opened: ev.Opened, play: Play) -> "Scene":
        seats = {seat.id: seat for seat in opened.seats}
        scene = cls(
            opened,
            play,
            opened.person,
            seats,
            opened.paused,
            opened.rounds,
            opened.rounds,
            Causes(len(seats)),
        )
        scene.apply(opened)
        return scene

    @property
    def premise(self) -> str:
        return self.opened.text

    @property
    def subject(self) -> str:
        """The premise as a model is told it."""
        return _NO_SUBJECT if self.premise in (ev.ERASED, ev.DELETED) else self.premise

    @property
    def activity(self) -> str:
        if self.over:
            return "over"
        if self.paused and not self.stepping:
            return "paused"
        if self.resting:
            return "resting"
        return "waiting" if self.waiting else "playing"

    @property
    def venue(self) -> Venue:
        return VISITED_THREAD if self.opened.visiting else OWN_THREAD

    @property
    def away(self) -> bool:
        """Whether the cast has had its say, and left the thread to its people."""
        return self.venue.cast_leaves_at_rest and (self.resting or self.over)

    def seat_of(self, person: Person) -> Seat | None:
        return next((s for s in self.seats.values() if s.holder and s.holder.id == person.id), None)

    def label(self, person: Person) -> str:
        return self.labels.by_person.get(person.id, person.name)

    def name_at(self, seat: Seat) -> str:
        """Who speaks from this seat now."""
        return self.label(seat.holder) if seat.holder and not seat.in_character else seat.persona.name

    def name_of(self, said: ev.Said | ev.Whispered) -> str:
        seat = self.seats[said.seat] if said.seat else None
        return seat.persona.name if seat and seat.in_character else self.label(said.person)

    def speaker_of(self, event: Event) -> str:
        match event:
            case ev.Spoke():
                return self.seats[event.seat].persona.name
            case ev.Said():
                return self.name_of(event)
            case ev.Briefed():
                return self.label(event.person)
            case ev.Stated():
                return (
                    self.labels.by_person[event.author]
                    if event.author
                    else self.seats[event.seat].persona.name
                )
        return ""

    def voices(self, seat: str) -> Voices:
        own = self.seats[seat].persona.name
        names = (*(other.persona.name for other in self.seats.values()), *self.labels.by_person.values())
        return Voices(own, tuple(name for name in names if name != own))

    def editors_since(self, seq: int) -> set[str]:
        return {author for author, last in self.last_edits.items() if last > seq}

    def recent(self) -> list[str]:
        """The turns that the next one must not copy."""
        return [line.text for line in self.story.lines[-_RECENT_LINES:] if line.speaker]

    def announce(self, event: Event, fact: str) -> None:
        """Add to the story something that nobody said."""
        self.story.add(event, "", fact)
        self.story.stale_turns = 0

    def end_round(self) -> None:
        self.rounds_played += 1
        if self.rounds_left:
            self.rounds_left -= 1
        if self.rounds_left:
            self.end_exchange()

    def end_rest(self) -> None:
        self.resting = False

    def end_step(self) -> None:
        """The one turn that Step asked for has been played."""
        self.stepping = False

    def mark_answered(self, upto: int) -> None:
        """People's messages up to this event need no further answer."""
        self.unanswered = [line for line in self.unanswered if line.seq > upto]

    def end_exchange(self) -> None:
        """Unless a message still awaits its answer, what follows is not the doing of whoever last spoke."""
        if not self.unanswered:
            self.payers.prompter = None

    def buy_a_round(self) -> None:
        """Somebody spoke, so the scene goes on even if its rounds are used up."""
        self.resting = False
        if self.rounds_left == 0:
            self.rounds_left = 1

    def apply(self, event: Event) -> None:
        self.head, self.active_at = event.seq, event.at
        if event.interrupts is Interrupts.ALWAYS and (
            event.audience is None or event.role is ev.Role.REWRITE
        ):
            self.last_change = event.seq
        elif event.interrupts is Interrupts.AS_CHATTER:
            self.last_chatter = event.seq
        elif event.interrupts is Interrupts.AS_EDIT:
            self.last_edits[event.author or ""] = event.seq
        if event.role is ev.Role.REWRITE:
            self.revision = event.seq
        if isinstance(event, ev.ByPerson):
            self._meet(event.person)
        self._follow_requests(event)
        if event.audience is not None:
            # No mode's rules ever see a secret, so none can let it slip.
            self._follow_secrets(event, event.audience)
            return
        self.payers.follow(event)
        if event.seq > self.opened.prelude:
            self.causes.follow(event)
        self._follow_story(event)
        self._follow_revisions(event)
        self._follow_seats(event)
        self._follow_controls(event)
        self.play.fold(self, event)

    def _follow_requests(self, event: Event) -> None:
        pending = self.pending
        match event:
            case ev.Whispered() if self.seats[event.to].holder:
                pass  # A person answers if they like.
            case ev.ReportAsked() | ev.Whispered() | ev.RetryAsked() | ev.SeatRequested():
                pending.add(event)
            case ev.Reported() | ev.WhisperAnswered():
                pending.close(event.asked)
            case ev.Announced(audience=tuple()) if whispered := pending.first(ev.Whispered):
                pending.begun.add(whispered.seq)
            case ev.Joined() | ev.Left():
                pending.close(*(each.seq for each in pending.of(ev.SeatRequested) if each.seat == event.seat))
            case (
                ev.Reworded()
                | ev.Retracted(audience=None)
                | ev.Paused()
                | ev.Halted()
                | ev.Stalled()
                | ev.Stopped()
                | ev.Ended()
            ):
                pending.close_all(ev.RetryAsked)

    def _follow_story(self, event: Event) -> None:
        story = self.story
        match event:
            case ev.Spoke():
                story.add(event, self.speaker_of(event), event.text, event.seat, event.seat)
                story.stale_turns = story.stale_turns + 1 if event.stale else 0
                self.mark_answered(event.heard)
                self.end_step()
                self.stop_waiting_for(event.seat)
            case ev.Said():
                # Without its words, a message still took its turn.
                if event.text:
                    own = event.seat if event.seat and self.seats[event.seat].in_character else None
                    line = story.add(event, self.speaker_of(event), event.text, own, event.seat)
                    self.unanswered = [*self.unanswered[1 - _MOST_UNANSWERED :], line]
                story.stale_turns = 0
                self.buy_a_round()
                self.stop_waiting_for(event.seat)
            case ev.Announced() if event.text:
                self.announce(event, event.text)
            case ev.Briefed() if event.text:
                story.add(event, self.speaker_of(event), event.text)
            case ev.Digested() if event.text:
                story.take_digest(event)
            case ev.Noted():
                kept = [note for number, note in enumerate(story.notes, 1) if number != event.removes]
                story.notes = [*kept, event.text] if event.text else kept

    def _follow_revisions(self, event: Event) -> None:
        """Only what they leave behind. Their effect on earlier events takes a new fold of the effective log."""
        match event:
            case ev.Retracted():
                self.story.revised.update(dict.fromkeys(event.seqs, ""))
                self.paused = event.pauses or (self.paused and event.why == "undo")
                # What was asked for before must not happen now by itself.
                self.stepping = False
            case ev.Revised():
                self.story.revised[event.target] = event.text

    def _follow_secrets(self, event: Event, audience: tuple[str, ...]) -> None:
        text = event.text
        match event:
            case ev.Whispered():
                text = f'{self.name_of(event)} whispered to {self.name_at(self.seats[event.to])}, "{text}"'
            case ev.WhisperAnswered():
                name = self.seats[event.seat].persona.name
                text = (
                    f"{name} couldn't answer. {text}" if event.failed else f'{name} whispered back, "{text}"'
                )
            case ev.SecretGiven():
                text = f"{self.seats[event.seat].persona.name}'s private brief: {text}"
        if audience and event.text and event.role is not ev.Role.REWRITE:
            is_brief, is_answer = isinstance(event, ev.SecretGiven), isinstance(event, ev.WhisperAnswered)
            owner = event.owner if isinstance(event, ev.SecretGiven) else None
            self.story.secrets.append(Secret(event.seq, text, audience, is_brief, is_answer, owner))

    def _follow_seats(self, event: Event) -> None:
        match event:
            case ev.SeatAdded():
                self.seats[event.seat.id] = event.seat
            case ev.Reposted():
                self.aliases[event.alias] = event.person.id
            case ev.Joined() | ev.Left():
                holder = event.person if isinstance(event, ev.Joined) else None
                self.seats[event.seat] = self.seats[event.seat].model_copy(update={"holder": holder})
                self.stop_waiting_for(event.seat)
            case ev.SaidPastLimit(tells=True):
                self.told_of_limit[event.person.id] = event.at
            case ev.Skipped():
                self.waiting = None
            case ev.Waiting():
                self.waiting = event

    def _follow_controls(self, event: Event) -> None:
        match event:
            case ev.Rested():
                self.resting = True
            case ev.Paused() | ev.Halted() | ev.Stalled():
                self.paused, self.stepping, self.trouble = True, False, event.text
                self.shortfall = event.shortfall if isinstance(event, ev.Stalled) else 0
                self.halted = self.halted or isinstance(event, ev.Halted)
            case ev.Resumed() | ev.Stepped():
                self.paused = self.stepping = isinstance(event, ev.Stepped)
                self.halted = False
                self.resting, self.trouble, self.story.stale_turns = False, "", 0
                if self.rounds_left is not None:
                    self.rounds_left += event.extra_rounds
            case ev.Stopped() | ev.Ended():
                self.over = True
            case ev.Limited():
                self.rounds_left = self.rounds_at_a_time = event.rounds
            case ev.Carried() if event.hosts:
                self.host = event.person
            case ev.HostChanged():
                self.host = event.host
                self._meet(event.host)

    def _meet(self, person: Person) -> None:
        if self.people.get(person.id) == person:
            return
        self.people[person.id] = person
        # A person may share a name with the character that they play.
        others = (seat for seat in self.seats.values() if not (seat.in_character and seat.holder == person))
        self.labels.give(person.id, person.name, reserved=(seat.persona.name for seat in others))

    def stop_waiting_for(self, seat: str | None) -> None:
        if self.waiting and (seat in self.waiting.seats or not self.waiting.seats):
            self.waiting = None
