"""The log's vocabulary.

These classes are a stored format: a kind or a field, once released, must stay readable. Words that
somebody wrote go in `text` and mechanics in the other fields, so that one can be erased without the other.
"""

from enum import Enum, auto
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from personas.cast.persona import Persona
from personas.dice import LONGEST_ROLL
from personas.documents.document import MOST_CHARACTERS
from personas.llm.settings import LONGEST

KINDS: dict[str, type["Event"]] = {}

# Bounds are for logs that come from a file.
Rounds = Annotated[int, Field(ge=0, le=1000)]


ERASED, DELETED = "(erased)", "(deleted)"
# Slack's own limit is 40,000, before mentions become names.
LONGEST_MESSAGE = 50_000
LONGEST_FILE_NAME = 100
# The id of a name that a webhook posts under is this and the name.
ALIAS = "alias:"


class Frozen(BaseModel):
    """A value that never changes."""

    # An error can end up in the operator's log, which holds nobody's words.
    model_config = ConfigDict(frozen=True, defer_build=True, hide_input_in_errors=True)


class Person(Frozen):
    """A member, by the id and the name that their platform gives."""

    id: str
    name: str


class Button(Frozen):
    """A command that anybody can give with a click."""

    label: str
    # A command as it is typed, without the slash. A click runs it for whoever clicked.
    command: str
    # The options to ask for first, in a form.
    asks: tuple[str, ...] = ()


class Seat(Frozen):
    """A role in a scene, held by a persona or a person."""

    id: str
    persona: Persona
    holder: Person | None = None
    # A holder who is in character speaks under the persona's name; any other, under their own.
    in_character: bool = False
    # The persona's name in the library that it was cast from, if it was.
    library_name: str | None = None
    # If it remembers people from one scene to the next: its id in the community.
    persona_id: str | None = None


class Interrupts(Enum):
    """What an event does to a turn that is being drafted."""

    ALWAYS = auto()
    # These two interrupt only the first drafts of a turn.
    # An edit also interrupts what chatter doesn't, such as a ruling.
    AS_CHATTER = auto()
    AS_EDIT = auto()
    NEVER = auto()


class Role(Enum):
    """The part that an event plays, which decides what undo, restart, a fork and an export do with it."""

    # Undo takes these back, one exchange at a time.
    STORY = auto()
    # These are no step of their own, and go with the story around them.
    STATUS = auto()
    # Only its answer is seen. It belongs to the thread that it was made in, so no export has it.
    REQUEST = auto()
    # These two outlast an undo, but not a restart.
    BACKGROUND = auto()
    CONTROL = auto()
    # It outlasts both, unless its seat goes.
    SEATING = auto()
    # It is about the table and not the story, and outlasts both.
    TABLE = auto()
    # It changes earlier events, so the state must be folded anew. It outlasts both.
    REWRITE = auto()


class Event(Frozen):
    """One fact in a scene's log."""

    kind: ClassVar[str]
    role: ClassVar[Role] = Role.STORY
    # A model made it from the story, so it goes when the words that it was made from change.
    is_derived: ClassVar[bool] = False
    # It is private, but changes the mode's state, which must then show each reader only what they may know.
    is_hidden_state: ClassVar[bool] = False
    interrupts: ClassVar[Interrupts] = Interrupts.ALWAYS
    # What its text becomes when its author is forgotten. None if the words are not theirs.
    erased_as: ClassVar[str | None] = ""
    # The most characters in its text, whether it is typed or imported.
    longest: ClassVar[int] = LONGEST_MESSAGE

    text: str = ""
    # The seats and people that may know of this. None is everybody.
    audience: tuple[str, ...] | None = None
    # The rest are set on entering the log.
    seq: int = Field(default=0, ge=0)
    at: float = Field(default=0, ge=0, lt=2**35)
    # The first event that was written together with this one. 0 if that wasn't recorded: see causes.py.
    commit: int = Field(default=0, ge=0)
    # The event that this one answers or follows from.
    cause: int | None = None

    @property
    def author(self) -> str | None:
        """The id of the person who did this, if a person did."""
        person: Person | None = self.__dict__.get("person")
        return person.id if person else None

    @property
    def is_folded_by_mode(self) -> bool:
        """A mode sees no secret but its own, so it can't let a whisper slip."""
        return self.audience is None or self.is_hidden_state

    def __init_subclass__(cls, kind: str | None = None, **options: Any) -> None:
        super().__init_subclass__(**options)
        if kind is not None:
            if KINDS.setdefault(kind, cls) is not cls:
                raise TypeError(f"Two events have the kind {kind!r}")
            cls.kind = kind


class ByPerson(Event):
    """Something that a person did. Its text, if any, is their words."""

    person: Person


class Opened(ByPerson, kind="opened"):
    """The host opened the scene. The text is its premise."""

    longest = 1000

    mode: str
    seats: tuple[Seat, ...] = Field(min_length=1, max_length=9)
    rounds: Rounds | None = None
    language: str | None = None
    guests: bool = True
    paused: bool = False
    # Called into a thread that belongs to its people.
    visiting: bool = False
    # The id of the person whose message became the premise, if the host gave none.
    premise_by: str | None = None
    # The mode's own starting state, as JSON.
    setup: dict[str, Any] = {}
    # The last of the events that opened the scene together with this one.
    prelude: int = 1
    # The events after this one, up to here, were played in another thread and are not posted.
    inherited: int = 0


class Carried(ByPerson, kind="carried"):
    """The scene goes on in this thread."""

    role = Role.TABLE
    how: Literal["import", "fork"]
    hosts: bool = True


class Retracted(ByPerson, kind="retracted"):
    """These events no longer count. The text says what they were."""

    role = Role.REWRITE
    erased_as = None
    longest = 300
    seqs: tuple[int, ...]
    why: Literal["restart", "undo"]
    pauses: bool = False


class Restored(ByPerson, kind="restored"):
    """The retraction at `undo` no longer counts."""

    role = Role.REWRITE
    undo: int


class PostedAgain(Event, kind="posted_again"):
    """The posts of the event `target`, which an undo removed, come again at this point of the thread."""

    role = Role.REQUEST
    interrupts = Interrupts.NEVER
    target: int


class Revised(Event):
    """From now on, the event `target` has this text."""

    role = Role.REWRITE
    target: int


class Erased(Event, kind="erased"):
    """Somebody's words were removed from the earlier events themselves."""

    role = Role.REWRITE
    # `/forget`; what was done to a message that gave a command or a file; or the removal of a persona's post.
    why: Literal["forget", "deletion", "edit", "removal"] = "forget"


class Amended(Revised, kind="amended"):
    """A person edited their message. No text means that they deleted it. The old words are overwritten."""

    interrupts = Interrupts.AS_EDIT
    person: Person
    # Whether a digest was made from the old words, and so must be written again.
    voids_digest: bool = False


class RetryAsked(ByPerson, kind="retry_asked"):
    """A person asks for a turn to be written again. The text, if any, is a direction."""

    role = Role.REQUEST
    longest = 300

    target: int
    seat: str
    # The event whose post shows that turn now.
    posted_as: int


class Reworded(Revised, kind="reworded"):
    """A retry's new words for a turn."""

    seat: str
    replaces: int


class Noted(ByPerson, kind="noted"):
    """A note for the whole cast is pinned, or one is dropped."""

    role = Role.TABLE
    # It keeps its place, by which later events name the others.
    erased_as = ERASED
    longest = 300
    # The place in the list of a note to drop, from 1.
    removes: int | None = None


class Configured(ByPerson, kind="configured"):
    """The host gave a setting a value, which is the text. With none, the default applies again."""

    role = Role.TABLE
    longest = max(LONGEST.values())
    setting: str


class Recast(Event, kind="recast"):
    """A seat's persona is replaced by the library's newer version of it."""

    role = Role.TABLE
    interrupts = Interrupts.NEVER
    seat: Seat
    # The id of the member whose persona it is, unless it comes with this Greenroom.
    creator: str | None = None

    @property
    def author(self) -> str | None:
        return self.creator


class PromptCut(Event, kind="prompt_cut"):
    """These sections of a seat's prompt didn't fit whole. The host is told of each once."""

    role = Role.STATUS
    interrupts = Interrupts.NEVER
    seat: str
    sections: tuple[str, ...]


class TurnCut(Event, kind="turn_cut"):
    """The seat's last turn had lines for somebody else, which were left out."""

    role = Role.STATUS
    interrupts = Interrupts.NEVER
    seat: str


class Whispered(ByPerson, kind="whispered"):
    """A person told the seat `to` something in secret."""

    interrupts = Interrupts.NEVER
    longest = 1000
    to: str
    seat: str | None = None


class WhisperAnswered(Event, kind="confided"):
    """A persona's answer to the whisper at `asked`. If it failed, the text says why."""

    interrupts = Interrupts.NEVER
    seat: str
    asked: int
    failed: bool = False


class SecretGiven(ByPerson, kind="entrusted"):
    """A secret that one seat is told at the opening."""

    role = Role.TABLE
    longest = 2000

    seat: str
    # The id of its author, if that is not the host. It is empty for the operator, who is no member.
    owner: str | None = None


class Credited(Event, kind="credited"):
    """The opening has words that a member wrote elsewhere: in a scenario, a typed command or another scene.

    `/forget` finds them by this, and so does a change to the message that this event is stored with.
    """

    role = Role.TABLE
    audience: tuple[str, ...] | None = ()
    member: str
    premise: bool = False
    # The language, and what else a mode lets a host type.
    options: bool = False
    # If the message gave only some of those: their names.
    only: tuple[str, ...] = ()
    seats: tuple[str, ...] = ()
    seqs: tuple[int, ...] = ()

    @property
    def author(self) -> str:
        return self.member


class Repeated(Credited, kind="repeated"):
    """A model's words in the events `seqs` repeat those of a message. The text lists the keywords that they share."""


class SeatRequested(ByPerson, kind="seat_requested"):
    """A person asks for a seat that holds secrets."""

    role = Role.REQUEST
    interrupts = Interrupts.NEVER
    seat: str


class Limited(Event, kind="limited"):
    """From here on, the scene plays this many rounds at a time."""

    role = Role.TABLE
    rounds: Rounds


class Briefed(ByPerson, kind="briefed"):
    """Background for the cast, which calls for no answer, such as talk from when the cast was away."""

    role = Role.BACKGROUND
    interrupts = Interrupts.AS_CHATTER


class SaidByBot(Briefed, kind="said_by_bot"):
    """Another bot's message, such as an alert. An answer could start a loop."""

    interrupts = Interrupts.NEVER


class SaidPastLimit(Briefed, kind="remarked"):
    """A message that the cast reads but owes no answer, because its author is past a limit."""

    interrupts = Interrupts.NEVER
    limit: Literal["rate", "budget"]
    # Whether the author is told so. They are not told each time.
    tells: bool = False


class Attached(ByPerson):
    """A file that a person gave. The text is its name and then, from the second line, its content."""

    role = Role.BACKGROUND
    interrupts = Interrupts.AS_CHATTER
    longest = MOST_CHARACTERS + 1000
    # In bytes, as it was posted. It tells apart a message's files that have one name.
    size: int = 0

    @classmethod
    def of(cls, person: Person, name: str, content: str, size: int = 0) -> Self:
        return cls(person=person, text=f"{name}\n{content}", size=size)

    @property
    def name(self) -> str:
        return self.text[:LONGEST_FILE_NAME].partition("\n")[0]

    @property
    def content(self) -> str:
        return self.text.partition("\n")[2]


class DocumentAttached(Attached, kind="document_attached"):
    """A document. Its content is its numbered passages."""


class PictureAttached(Attached, kind="picture_attached"):
    """A picture. Its content is a JPEG in base64."""


class FilesRead(ByPerson, kind="files_read"):
    """The receipt for files and links. The text says which were read, and why any was not."""

    role = Role.STATUS
    # It has the names of other people's files.
    is_derived = True
    interrupts = Interrupts.NEVER
    longest = 10_000
    of_links: bool = False


class OfStretch(Event):
    """What a model made from the public story after the event `since`, up to the event `upto`, and from no more."""

    role = Role.BACKGROUND
    is_derived = True
    interrupts = Interrupts.NEVER
    longest = 10_000
    since: int = 0
    upto: int

    def covers(self, seq: int) -> bool:
        return self.since < seq <= self.upto


class Digested(OfStretch, kind="digested"):
    """A digest: the text stands in for its stretch of the story."""


class NotesKept(OfStretch, kind="notes_kept"):
    """Notes on the people, places, things and promises of a stretch, one to a line."""


class Remembered(Event, kind="remembered"):
    """Facts that some library personas keep of a person, one to a line. They are made from `messages` alone."""

    role = Role.BACKGROUND
    is_derived = True
    interrupts = Interrupts.NEVER
    # No prompt or export of this scene has it.
    audience: tuple[str, ...] | None = ()
    member: str
    personas: tuple[str, ...]
    messages: tuple[int, ...]

    @property
    def author(self) -> str:
        return self.member


class Unremembered(Event, kind="unremembered"):
    """These personas no longer keep these messages of a person's for later scenes."""

    role = Role.TABLE
    interrupts = Interrupts.NEVER
    audience: tuple[str, ...] | None = ()
    member: str
    # None is every persona; and every message, with every fact.
    personas: tuple[str, ...] | None = None
    seqs: tuple[int, ...] | None = None


class Spoke(Event, kind="spoke"):
    """A persona's turn."""

    seat: str
    # The last event that the speaker knew of. Messages after it still await an answer.
    heard: int = 0
    # It brought nothing new.
    stale: bool = False


class Passed(Event, kind="passed"):
    """A persona gave up its turn, since people's messages up to the event `heard` wanted none from it."""

    role = Role.STATUS
    seat: str
    heard: int = 0
    # No other persona is left to answer them.
    is_last: bool = False
    # Whether the thread is told so. People who talk among themselves are told only once.
    tells: bool = False


class Said(ByPerson, kind="said"):
    """A person's message, from their seat if they have one."""

    interrupts = Interrupts.AS_CHATTER
    seat: str | None = None
    # The event whose message it replies to, and the seat that spoke it, if a persona did.
    reply_to: int | None = None
    reply_seat: str | None = None
    # The id of the alias under which a proxy posted it, if only that post was seen.
    alias: str | None = None


class Stated(Event):
    """A seat put words on record outside its speech, such as a draft or an objection."""

    seat: str


class Reposted(ByPerson, kind="reposted"):
    """A proxy bot posted a person's message again, under an alias. The text, if any, is it without the proxy's tag."""

    role = Role.TABLE
    interrupts = Interrupts.AS_EDIT
    original: int
    alias: str


class Joined(ByPerson, kind="joined"):
    """A person took a seat."""

    role = Role.SEATING
    seat: str


class SeatAdded(ByPerson, kind="seat_added"):
    """A person brought a new seat, such as their hero."""

    seat: Seat


class Left(ByPerson, kind="left"):
    """A person handed their seat back to its persona."""

    role = Role.SEATING
    seat: str


class Skipped(ByPerson, kind="skipped"):
    """A person passed over the turn of these seats."""

    seats: tuple[str, ...]


class Waiting(Event, kind="waiting"):
    """The scene can't go on until one of these seats speaks. The text, if any, calls its holder."""

    role = Role.STATUS
    interrupts = Interrupts.NEVER
    seats: tuple[str, ...]
    call: Person | None = None
    offers: tuple[Button, ...] = ()


class Announced(Event, kind="announced"):
    """Code adds a fact to the story: a roll, a vote, a move. The text is plain, and may be empty."""

    erased_as = None


class Rolled(ByPerson, kind="rolled"):
    """Dice that a person rolled for their own purposes. The text is the label that they gave."""

    role = Role.TABLE
    interrupts = Interrupts.NEVER
    longest = LONGEST_ROLL
    notation: str
    working: str
    total: int


class Reminded(ByPerson, kind="reminded"):
    """A person is told how things work here. The text is a sentence of ours that follows their name."""

    role = Role.TABLE
    interrupts = Interrupts.NEVER
    erased_as = None
    offer: Button | None = None


class Ended(Event, kind="ended"):
    """The mode has reached its end. The text's first line says which, and later ones may quote people."""

    offers: tuple[Button, ...] = ()


class Filed(Event, kind="filed"):
    """A file is delivered. The text is its content."""

    is_derived = True
    interrupts = Interrupts.NEVER
    longest = 20_000_000
    name: str = Field(pattern=r"^\w+\.md$")


class Rested(Event, kind="rested"):
    """The scene has played what was asked of it, has gone stale, or was asked to stop. The text says which."""

    role = Role.STATUS
    # As in `Spoke`, if this is the answer to people's messages.
    heard: int = 0


class Paused(ByPerson, kind="paused"):
    """A person paused the scene."""

    role = Role.CONTROL


class Halted(Event, kind="halted"):
    """A participant paused the scene. Who it was is not kept."""

    role = Role.CONTROL


class Stalled(Event, kind="stalled"):
    """Something failed and the scene paused itself. The text names the cause."""

    role = Role.STATUS
    longest = 2000
    # If a budget refused a call: the dollars that the call needed.
    shortfall: float = 0


class Resumed(ByPerson, kind="resumed"):
    """A person let the scene go on."""

    role = Role.CONTROL
    extra_rounds: Rounds = 0


class Stepped(ByPerson, kind="stepped"):
    """A person asked for one turn, and then a pause."""

    role = Role.STATUS
    extra_rounds: Rounds = 0


class Stopped(ByPerson, kind="stopped"):
    """A person ended the scene."""

    role = Role.CONTROL


class HostChanged(ByPerson, kind="host_changed"):
    """The scene has a new host."""

    role = Role.TABLE
    interrupts = Interrupts.NEVER
    host: Person


class ReportAsked(ByPerson, kind="report_asked"):
    """A person asks for a summary, a critique or a verdict. The text, if any, is their question."""

    role = Role.REQUEST
    longest = 2000
    interrupts = Interrupts.NEVER
    observer: str


class Reported(Event, kind="reported"):
    """An observer's answer to the request at `asked`. If it failed, the text says why."""

    role = Role.STATUS
    is_derived = True
    interrupts = Interrupts.NEVER
    observer: str
    asked: int | None = None
    failed: bool = False
