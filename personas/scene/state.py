"""A scene's state: a fold over its log."""

from dataclasses import dataclass, field
from itertools import takewhile

from pydantic import InstanceOf

from personas.llm.voices import Voices
from personas.log import events as ev
from personas.log.causes import Causes
from personas.log.events import Event, Person, Seat
from personas.scene.changes import Changes
from personas.scene.memories import Memories
from personas.scene.payers import Payers
from personas.scene.pending import Pending
from personas.scene.people import People
from personas.scene.play import Play
from personas.scene.rounds import RoundCount
from personas.scene.status import Status
from personas.scene.story import WHISPERED_BACK, Line, Secret, Story
from personas.scene.venue import OWN_THREAD, VISITED_THREAD, Venue

_MOST_UNANSWERED = 20
_RECENT_LINES = 8
_DISMISSED = "The cast stopped here, as it was asked to, until people called for more."
_NO_SUBJECT = "whatever the talk so far is about"


@dataclass
class Scene:
    """One scene as its log has left it. Each part folds the events that concern it."""

    opened: ev.Opened
    play: InstanceOf[Play]
    host: Person
    seats: dict[str, Seat]
    status: Status
    rounds: RoundCount
    causes: Causes
    people: People = field(default_factory=People)
    story: Story = field(default_factory=Story)
    memories: Memories = field(default_factory=Memories)
    # People's messages that await an answer.
    unanswered: list[Line] = field(default_factory=list)
    pending: Pending = field(default_factory=Pending)
    payers: Payers = field(default_factory=Payers)
    changes: Changes = field(default_factory=Changes)
    # What the host has set, by name, as `WritingSettings` reads it.
    settings: dict[str, str] = field(default_factory=dict)
    # The last event, and its time.
    head: int = 0
    active_at: float = 0

    @classmethod
    def begin(cls, opened: ev.Opened, play: Play) -> "Scene":
        seats, rounds = {seat.id: seat for seat in opened.seats}, RoundCount(opened.rounds, opened.rounds)
        scene = cls(opened, play, opened.person, seats, Status(opened.paused), rounds, Causes(len(seats)))
        if opened.language:
            scene.settings["language"] = opened.language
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
    def venue(self) -> Venue:
        return VISITED_THREAD if self.opened.visiting else OWN_THREAD

    @property
    def away(self) -> bool:
        """Whether the cast has had its say, and left the thread to its people."""
        return self.venue.cast_leaves_at_rest and (self.status.resting or self.status.over)

    def seat_of(self, person: Person) -> Seat | None:
        return next((s for s in self.seats.values() if s.holder and s.holder.id == person.id), None)

    def label(self, person: Person) -> str:
        return self.people.labels.by_person.get(person.id, person.name)

    def name_at(self, seat: Seat) -> str:
        """Who speaks from this seat now."""
        return self.label(seat.holder) if seat.holder and not seat.in_character else seat.persona.name

    def name_of(self, said: ev.Said | ev.Whispered) -> str:
        seat = self.seats[said.seat] if said.seat else None
        if seat and seat.in_character:
            return seat.persona.name
        return self.people.label_under(said.alias if isinstance(said, ev.Said) else None, said.person)

    def speaker_of(self, event: Event) -> str:
        match event:
            case ev.Spoke():
                return self.seats[event.seat].persona.name
            case ev.Said():
                return self.name_of(event)
            case ev.Briefed():
                return self.label(event.person)
            case ev.Reposted():
                return self.people.label_under(event.alias, event.person)
            case ev.Stated():
                return (
                    self.people.labels.by_person[event.author]
                    if event.author
                    else self.seats[event.seat].persona.name
                )
        return ""

    def voices(self, seat: str) -> Voices:
        own = self.seats[seat].persona.name
        names = (
            *(other.persona.name for other in self.seats.values()),
            *self.people.labels.by_person.values(),
        )
        return Voices(own, tuple(name for name in names if name != own))

    def recent(self) -> list[str]:
        """The turns that the next one must not copy."""
        return [line.text for line in self.story.lines[-_RECENT_LINES:] if line.speaker]

    def messages_since_turn(self, seat: str) -> list[Line]:
        """People's recent messages that came after the seat last spoke, the latest first."""
        since = takewhile(lambda line: line.side != seat, reversed(self.story.lines[-len(self.seats) * 3 :]))
        settled, passed_at = (
            max(self.opened.prelude, self.story.dismissed_at),
            self.story.passed_at.get(seat, 0),
        )
        # A wish that it keep quiet still holds after a pass, but only while somebody else has something to say.
        if passed_at and all(line.seq <= passed_at for line in self.story.lines[-1:]):
            settled = passed_at
        return [line for line in since if line.author and line.speaker and line.seq > settled]

    def still_to_hear(self) -> list[Seat]:
        """The personas that have not passed over the latest unanswered message."""
        last = self.unanswered[-1].seq if self.unanswered else self.head + 1
        return [s for s in self.seats.values() if not s.holder and self.story.passed_at.get(s.id, 0) < last]

    def may_be_keeping_quiet(self, seat: str) -> bool:
        """It passed when it was last asked, and somebody has spoken since."""
        return any(line.seq > self.story.passed_at.get(seat, self.head) for line in self.story.lines[-1:])

    def askers(self, seat: str) -> list[str]:
        return list(dict.fromkeys(line.speaker for line in self.messages_since_turn(seat)))

    def announce(self, event: Event, fact: str) -> None:
        """Add to the story something that nobody said."""
        self.story.add(event, "", fact)
        self.story.stale_turns = 0

    def end_round(self) -> None:
        self.rounds.end_one()
        if self.rounds.left:
            self.end_exchange()

    def mark_answered(self, upto: int) -> None:
        """People's messages up to this event need no further answer."""
        self.unanswered = [line for line in self.unanswered if line.seq > upto]

    def end_exchange(self) -> None:
        """Unless a message still awaits its answer, what follows is not the doing of whoever last spoke."""
        if not self.unanswered:
            self.payers.prompter = None

    def buy_a_round(self) -> None:
        """Somebody spoke, so the scene goes on even if its rounds are used up."""
        self.rounds.is_for_a_message |= self.status.resting and self.rounds.left == 0
        self.status.end_rest()
        self.rounds.leave_one()

    def apply(self, event: Event) -> None:
        self.head, self.active_at = event.seq, event.at
        self.changes.follow(event)
        self.people.follow(event, self.seats.values())
        self.pending.follow(event, self.seats)
        if event.seq > self.opened.inherited:
            self.memories.follow(event, self.seats.values())
        if event.audience is not None:
            self._follow_secrets(event, event.audience)
        else:
            self.payers.follow(event)
            if event.seq > self.opened.prelude:
                self.causes.follow(event)
            self.status.follow(event)
            self.rounds.follow(event)
            self._follow_story(event)
            self._follow_table(event)
        if event.is_folded_by_mode:
            self.play.fold(self, event)

    def _follow_story(self, event: Event) -> None:
        story = self.story
        match event:
            case ev.Spoke():
                if event.text:
                    story.add(event, self.speaker_of(event), event.text, event.seat, event.seat)
                story.stale_turns = story.stale_turns + 1 if event.stale else 0
                story.passed_at.pop(event.seat, None)
                self.mark_answered(event.heard)
            case ev.Said():
                # Without its words, a message still took its turn.
                if event.text:
                    own = event.seat if event.seat and self.seats[event.seat].in_character else None
                    line = story.add(event, self.speaker_of(event), event.text, own, event.seat)
                    self.unanswered = [*self.unanswered[1 - _MOST_UNANSWERED :], line]
                story.stale_turns = 0
                self.buy_a_round()
            case ev.Rested() if event.heard:
                self._follow_dismissal(event)
            case ev.Passed():
                self._follow_pass(event)
            case ev.Announced() if event.text:
                self.announce(event, event.text)
            case ev.Briefed() if event.text:
                story.add(event, self.speaker_of(event), event.text)
            case ev.Digested() if event.text:
                story.take_digest(event)
            case _:
                self._follow_material(event)

    def _follow_material(self, event: Event) -> None:
        """What prompts are given besides the lines, and what changes a line afterwards."""
        story = self.story
        match event:
            case ev.Attached() if event.content:
                story.attach(event)
            case ev.Reposted():
                self._follow_repost(event)
            case ev.Noted():
                kept = [note for number, note in enumerate(story.notes, 1) if number != event.removes]
                story.notes = [*kept, event.text] if event.text else kept
            case ev.NotesKept() if event.text:
                story.notes_kept.append(event.seq)
            case ev.PromptCut():
                story.cuts_told.setdefault(event.seat, set()).update(event.sections)
            case ev.Resumed() | ev.Stepped():
                story.stale_turns = 0
            # For lines that are read from the log again. The others themselves change by a new fold of the log.
            case ev.Retracted():
                story.revised.update(dict.fromkeys(event.seqs, ""))
            case ev.Revised():
                story.revised[event.target] = event.text

    def _follow_dismissal(self, rested: ev.Rested) -> None:
        self.mark_answered(rested.heard)
        self.story.dismissed_at = rested.heard
        self.announce(rested, _DISMISSED)
        if self.unanswered:
            self.status.end_rest()

    def _follow_pass(self, passed: ev.Passed) -> None:
        self.story.passed_at[passed.seat] = passed.heard
        if passed.is_last:
            self.mark_answered(passed.heard)
            self.story.dismissed_at = passed.heard
            if self.rounds.is_for_a_message and not self.unanswered:
                self.rounds.left, self.status.resting = 0, True

    def _follow_repost(self, repost: ev.Reposted) -> None:
        """In place, since folding the log anew for each post would cost more the longer a scene gets."""
        seat = self.seat_of(repost.person)
        speaker = None if seat and seat.in_character else self.speaker_of(repost)
        if line := self.story.reword(repost.original, speaker, repost.text):
            self.unanswered = [line if each.seq == line.seq else each for each in self.unanswered]
        if repost.text:
            # Recall finds the repost instead.
            self.story.revised[repost.original] = ""

    def _follow_secrets(self, event: Event, audience: tuple[str, ...]) -> None:
        text = event.text
        match event:
            case ev.Whispered():
                text = f'{self.name_of(event)} whispered to {self.name_at(self.seats[event.to])}, "{text}"'
            case ev.WhisperAnswered():
                name = self.seats[event.seat].persona.name
                words = f": {text}" if any(mark in text for mark in '*"“') else f', "{text}"'
                text = f"{name} couldn't answer. {text}" if event.failed else f"{name}{WHISPERED_BACK}{words}"
            case ev.SecretGiven():
                text = f"{self.seats[event.seat].persona.name}'s secret: {text}"
        if audience and event.text and event.role is not ev.Role.REWRITE:
            is_given, is_answer = isinstance(event, ev.SecretGiven), isinstance(event, ev.WhisperAnswered)
            owner = event.owner if isinstance(event, ev.SecretGiven) else None
            self.story.secrets.append(Secret(event.seq, text, audience, is_given, is_answer, owner))

    def _follow_table(self, event: Event) -> None:
        match event:
            case ev.SeatAdded():
                self.seats[event.seat.id] = event.seat
            case ev.Joined() | ev.Left():
                holder = event.person if isinstance(event, ev.Joined) else None
                self.seats[event.seat] = self.seats[event.seat].model_copy(update={"holder": holder})
            case ev.Recast():
                self.seats[event.seat.id] = event.seat.model_copy(
                    update={"holder": self.seats[event.seat.id].holder}
                )
            case ev.Configured() if event.text:
                self.settings[event.setting] = event.text
            case ev.Configured():
                self.settings.pop(event.setting, None)
            case ev.Carried() if event.hosts:
                self.host = event.person
            case ev.HostChanged():
                self.host = event.host
