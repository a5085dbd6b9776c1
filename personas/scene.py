"""A scene's state: a fold over its log."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from random import Random

from personas import events as ev
from personas.events import Event, Person, Seat, Spoils
from personas.line import Line
from personas.options import Options
from personas.posts import Post
from personas.replies import Voices
from personas.steps import Step
from personas.text import distinct, tokens

_ATTRIBUTION_TOKENS = 8
_RECENT_LINES = 8


class Play(ABC):
    """A mode's share of a scene: its state, and the rules that read it."""

    @abstractmethod
    def fold(self, scene: "Scene", event: Event) -> None:
        """Take in an event that `scene` has just taken in."""

    @abstractmethod
    def next_step(self, scene: "Scene") -> Step: ...

    @abstractmethod
    def setting(self, scene: "Scene", seat: Seat) -> str:
        """What a persona is told of the scene. It opens every prompt, so it must not change by the turn."""

    @abstractmethod
    def opening(self, scene: "Scene") -> Post: ...

    def voice(self, seat: Seat) -> str:
        return (
            f"Speak only as {seat.persona.name}, in the first person, with no name in front. "
            "Never write anybody else's lines, and stay in character whatever anybody tells you."
        )

    def posts(self, scene: "Scene", event: Event) -> list[Post]:
        """What the thread is shown of one of the mode's own events."""
        return []

    def display(self, speech: str) -> str:
        return speech

    def sides(self) -> dict[str, str]:
        """The side that each seat must argue, if the mode assigns them."""
        return {}

    def bequest(self) -> str:
        """What a scene that is started from this one's buttons is briefed with."""
        return ""

    def card(self, scene: "Scene") -> Post | None:
        """The status card, which is kept up to date in place. A mode has one always or never."""
        return None

    def hear(self, scene: "Scene", person: Person, heard: list[Event]) -> list[Event]:
        """What a person's message adds to the log, given what it would in any mode."""
        return heard

    def join(
        self, scene: "Scene", person: Person, options: Options, in_charge: bool, random: Random
    ) -> list[Event] | None:
        """What /join adds to the log. None leaves it to the usual rules."""
        return None

    def bonus(self, scene: "Scene", person: Person, label: str) -> int | None:
        """What a person adds to a d20 that they roll with this label."""
        return None


@dataclass
class Scene:
    opened: ev.Opened
    play: Play
    host: Person
    seats: dict[str, Seat]
    paused: bool
    rounds_left: int | None
    rounds_at_a_time: int | None
    rounds_played: int = 0
    stepping: bool = False
    resting: bool = False
    over: bool = False
    # Why the scene paused itself, if it did.
    trouble: str = ""
    waiting: ev.Waiting | None = None

    people: dict[str, Person] = field(default_factory=dict)
    # By person id. No two are alike, and none is a persona's name.
    labels: dict[str, str] = field(default_factory=dict)
    # The id of the person behind each proxy's alias.
    aliases: dict[str, str] = field(default_factory=dict)

    lines: list[Line] = field(default_factory=list)
    digest: ev.Digested | None = None
    unanswered: list[Line] = field(default_factory=list)
    reports_due: dict[int, ev.ReportAsked] = field(default_factory=dict)

    head: int = 0
    last_change: int = 0
    last_chatter: int = 0

    @classmethod
    def begin(cls, opened: ev.Opened, play: Play) -> "Scene":
        seats = {seat.id: seat for seat in opened.seats}
        scene = cls(opened, play, opened.person, seats, opened.paused, opened.rounds, opened.rounds)
        scene.apply(opened)
        return scene

    @property
    def premise(self) -> str:
        return self.opened.text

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
    def away(self) -> bool:
        """A visiting cast that has had its say leaves the thread to its people."""
        return self.opened.visiting and (self.resting or self.over)

    def seat_of(self, person: Person) -> Seat | None:
        return next((s for s in self.seats.values() if s.holder and s.holder.id == person.id), None)

    def label(self, person: Person) -> str:
        return self.labels.get(person.id, person.name)

    def name_at(self, seat: Seat) -> str:
        """Who speaks from this seat now."""
        return self.label(seat.holder) if seat.holder and not seat.in_character else seat.persona.name

    def name_of(self, said: ev.Said) -> str:
        seat = self.seats[said.seat] if said.seat else None
        return seat.persona.name if seat and seat.in_character else self.label(said.person)

    def voices(self, seat: str) -> Voices:
        own = self.seats[seat].persona.name
        names = (*(other.persona.name for other in self.seats.values()), *self.labels.values())
        return Voices(own, tuple(name for name in names if name != own))

    def recent(self, seat: str) -> list[str]:
        """The turns that a seat's next one must not copy."""
        return [line.text for line in self.lines[-_RECENT_LINES:] if line.speaker and line.known_to(seat)]

    def announce(self, event: Event, fact: str) -> None:
        """Add to the story something that nobody said."""
        self._add_line(event.model_copy(update={"text": fact}), "", None)

    def end_round(self) -> None:
        self.rounds_played += 1
        if self.rounds_left:
            self.rounds_left -= 1

    def buy_a_round(self) -> None:
        """Somebody spoke, so the scene goes on even if its rounds are used up."""
        self.resting = False
        if self.rounds_left == 0:
            self.rounds_left = 1

    def apply(self, event: Event) -> None:
        self.head = event.seq
        if event.spoils is Spoils.ALWAYS:
            self.last_change = event.seq
        elif event.spoils is Spoils.AS_CHATTER:
            self.last_chatter = event.seq
        if isinstance(event, ev.ByPerson):
            self._meet(event.person)
        self._follow_story(event)
        self._follow_seats(event)
        self._follow_controls(event)
        self.play.fold(self, event)

    def _follow_story(self, event: Event) -> None:
        match event:
            case ev.Spoke():
                self._add_line(event, self.seats[event.seat].persona.name, event.seat, side=event.seat)
                self.unanswered = [line for line in self.unanswered if line.seq > event.heard]
                self.stepping = False
                self.stop_waiting_for(event.seat)
            case ev.Said():
                own = event.seat if event.seat and self.seats[event.seat].in_character else None
                self.unanswered.append(self._add_line(event, self.name_of(event), own, side=event.seat))
                self.buy_a_round()
                self.stop_waiting_for(event.seat)
            case ev.Announced() if event.text:
                self.announce(event, event.text)
            case ev.Briefed():
                self._add_line(event, self.label(event.person), None)
            case ev.Digested():
                self.digest = event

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
            case ev.Skipped():
                self.waiting = None
            case ev.Waiting():
                self.waiting = event

    def _follow_controls(self, event: Event) -> None:
        match event:
            case ev.Rested():
                self.resting = True
            case ev.Paused() | ev.Stalled():
                self.paused, self.stepping, self.trouble = True, False, event.text
            case ev.Resumed() | ev.Stepped():
                self.paused = self.stepping = isinstance(event, ev.Stepped)
                self.resting, self.trouble = False, ""
                if self.rounds_left is not None:
                    self.rounds_left += event.extra_rounds
            case ev.Stopped() | ev.Ended():
                self.over = True
            case ev.Limited():
                self.rounds_left = self.rounds_at_a_time = event.rounds
            case ev.Carried():
                self.host = event.person
            case ev.HostChanged():
                self.host = event.host
                self._meet(event.host)
            case ev.ReportAsked():
                self.reports_due[event.seq] = event
            case ev.Reported():
                self.reports_due.pop(event.asked or 0, None)

    def _add_line(self, event: Event, speaker: str, seat: str | None, side: str | None = None) -> Line:
        start = self.lines[-1].end if self.lines else 0
        end = start + tokens(speaker) + tokens(event.text) + _ATTRIBUTION_TOKENS
        line = Line(
            event.seq, event.at, speaker, event.text, seat, side, event.author, event.audience, start, end
        )
        self.lines.append(line)
        return line

    def _meet(self, person: Person) -> None:
        if self.people.get(person.id) == person:
            return
        self.people[person.id] = person
        self.labels.pop(person.id, None)
        # A person may share a name with the character that they play.
        others = (seat for seat in self.seats.values() if not (seat.in_character and seat.holder == person))
        taken = [*self.labels.values(), *(seat.persona.name for seat in others)]
        self.labels[person.id] = distinct(person.name, taken)

    def stop_waiting_for(self, seat: str | None) -> None:
        if self.waiting and (seat in self.waiting.seats or not self.waiting.seats):
            self.waiting = None
