"""What a mode declares, and what it is given to open a scene with."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Generic, TypeVar

from personas.actions.seating import JoinOptions
from personas.cast.persona import Persona
from personas.documents.document import Document
from personas.llm.answers import Writer
from personas.log.events import Event, Opened, Person, Seat
from personas.modes.start_options import SceneOptions
from personas.scene.options import Options
from personas.scene.play import Play
from personas.scene.state import Scene
from personas.scene.venue import OWN_THREAD, VISITED_THREAD, Venue


@dataclass(frozen=True)
class OpeningContext:
    """What a mode is given to prepare a scene with."""

    mode: str
    host: Person
    library: Mapping[str, Persona]
    writer: Writer
    random: Random
    # The discussion or the world that the scene starts from.
    brief: str = ""
    venue: Venue = OWN_THREAD
    # The names of those that the operator allows, the default first.
    models: Sequence[str] = ()
    # The host gave no premise, and the one in the options is the start of the brief.
    lends_premise: bool = False
    documents: Sequence[Document] = ()

    def opened(
        self,
        options: SceneOptions,
        premise: str,
        seats: Sequence[Seat],
        rounds: int | None,
        setup: dict[str, Any],
    ) -> Opened:
        return Opened(
            mode=self.mode,
            person=self.host,
            text=premise,
            seats=tuple(seats),
            rounds=rounds,
            language=options.language,
            guests=options.guests,
            paused=options.paused,
            visiting=self.venue is VISITED_THREAD,
            setup=setup,
        )


OptionsT = TypeVar("OptionsT", bound=Options)


@dataclass(frozen=True)
class ModeCommand(Generic[OptionsT]):
    """A mode's own command that changes the scene."""

    name: str
    help: str
    options: type[OptionsT]
    decide: Callable[[Scene, Person, OptionsT, Random], Sequence[Event]]


@dataclass(frozen=True)
class ModeQuery(Generic[OptionsT]):
    """A mode's own command that changes nothing, and answers in private."""

    name: str
    help: str
    options: type[OptionsT]
    answer: Callable[[Scene, Person, OptionsT, Writer], Awaitable[str]]


@dataclass(frozen=True)
class Mode(Generic[OptionsT]):
    """The rules of one kind of scene: its command, its opening and its play."""

    # Stored in the log.
    name: str
    command: str
    help: str
    options: type[OptionsT]
    # The scene's first events, starting with Opened.
    prepare: Callable[[OptionsT, OpeningContext], Awaitable[list[Event]]]
    begin: Callable[[Opened], Play]
    commands: Sequence[ModeCommand[Any] | ModeQuery[Any]] = ()
    join_options: type[JoinOptions] = JoinOptions
    # The keys of its setup that hold what the host typed. The mode must do without them once they are erased.
    typed_setup: Sequence[str] = ()
    # Its library personas remember the people whom they meet, and know them again.
    remembers_people: bool = False
    # Its setup with stand-ins for what the table has yet to find out, as a member may export it.
    public_setup: Callable[[Scene], dict[str, Any]] = lambda scene: scene.opened.setup
