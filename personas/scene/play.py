"""What a mode supplies to a scene."""

from abc import ABC, abstractmethod
from random import Random
from typing import TYPE_CHECKING, Any

from personas.cast.persona import Persona
from personas.llm.templates import Template, Wording
from personas.log.events import Event, Person, Seat, Whispered
from personas.scene.options import Options
from personas.scene.posts import Post
from personas.scene.steps import Ask, Step

if TYPE_CHECKING:
    from personas.scene.state import Scene

_VOICE = Template(
    "voice",
    "Write only {name}'s next post. Never write what anybody else at the table says, does or decides. Stay in "
    "character, but if a person steps out of the scene to ask or tell you something, take it seriously.",
)


class Play(ABC):
    """A mode's share of a scene: its state, and the rules that read it."""

    @abstractmethod
    def fold(self, scene: "Scene", event: Event) -> None:
        """Take in an event that `scene` has just taken in."""

    @abstractmethod
    def next_step(self, scene: "Scene") -> Step: ...

    @abstractmethod
    def setting(self, scene: "Scene", seat: Seat) -> Wording:
        """What a persona is told of the scene. It opens every prompt, so it must not change by the turn."""

    @abstractmethod
    def opening(self, scene: "Scene") -> Post: ...

    def voice(self, seat: Seat) -> Wording:
        return _VOICE.fill(name=seat.persona.name)

    def posts(self, scene: "Scene", event: Event) -> list[Post]:
        """What the thread is shown of one of the mode's own events, or of a turn in place of its plain text."""
        return []

    def retold(self, scene: "Scene", event: Event) -> str:
        """The fact that it announced for a roll or a statement, as far as that can be told long afterwards."""
        return ""

    def status_panel(self, scene: "Scene") -> Post | None:
        """The status panel, which is kept up to date in place. A mode has one always or never."""
        return None

    def hear(self, scene: "Scene", person: Person, heard: list[Event]) -> list[Event]:
        """What a person's message adds to the log, given what it would in any mode."""
        return heard


class PlayWithSides(Play):
    """A play that assigns each seat a side to argue."""

    @abstractmethod
    def sides(self) -> dict[str, str]: ...


class PlayWithHeroes(Play):
    """A play in which people bring characters of their own, whose sheets the rules read."""

    @abstractmethod
    def join(
        self, scene: "Scene", person: Person, options: Options, in_charge: bool, random: Random
    ) -> list[Event]:
        """What /join adds to the log."""

    @abstractmethod
    def secret_step(self, scene: "Scene", whispered: Whispered) -> Ask[Any] | None:
        """What to rule on, in secret, before a whisper is answered."""

    @abstractmethod
    def bonus(self, scene: "Scene", person: Person, label: str) -> int | None:
        """What a person adds to a d20 that they roll with this label."""


class Worldbuilder(Play):
    """A play that leaves something for later scenes."""

    @abstractmethod
    def handover(self, next_mode: str) -> str:
        """What a scene of that mode is briefed with, if it is started from this one."""

    @abstractmethod
    def characters(self) -> tuple[Persona, ...]:
        """Those that the scene has invented, for a community to keep."""
