"""A command, declared once for every platform, and what its handler is given."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Generic, TypeVar

from bot.chat.platform import Invocation, Place, Reply
from bot.commands.services import Services
from bot.library.community_library import Library
from bot.models.writer import MeteredWriter
from bot.scenes.live import Decision, LiveScene, Revision, Source
from bot.scenes.registry import Unreadable
from personas.actions.controls import only_in_charge
from personas.log.events import Event, Left, Person
from personas.refusal import Refusal
from personas.scene.options import Options
from personas.scene.payers import causes_a_draft
from personas.scene.state import Scene


class Access(Enum):
    """Who may give a command."""

    # Needs no scene.
    OPEN = auto()
    # Anybody who can read the scene, even after its end.
    READER = auto()
    # The same people, while it lasts.
    PARTICIPANT = auto()
    # The host and moderators, while it lasts.
    HOST = auto()
    # The same people, even after its end.
    KEEPER = auto()


@dataclass(frozen=True)
class Call:
    """One use of a command: who gave it, where, and in which scene."""

    services: Services
    invocation: Invocation
    access: Access
    # The scene that the command was given in or for, if there is one.
    found: LiveScene | None
    # Set if there is one that can't be loaded. Only a command that needs it fails.
    unreadable: Unreadable | None = None
    began: float = field(default_factory=time.time)

    @property
    def person(self) -> Person:
        return self.invocation.person

    @property
    def library(self) -> Library:
        return self.services.libraries.of(self.invocation.place.community_key)

    @property
    def source(self) -> Source | None:
        typed_in = self.invocation.source
        return Source(self.invocation.place, typed_in) if typed_in else None

    @property
    def live(self) -> LiveScene:
        if self.found is None:
            raise self.unreadable or Refusal(
                "There is no scene here. Use this in a scene's thread, or start one with `/debate`."
            )
        return self.found

    @property
    def beside(self) -> Place:
        """Where a new thread would go."""
        return replace(self.invocation.place, thread=None, private=False)

    @property
    def has_quotas(self) -> bool:
        return not self.services.scenes.platform(self.invocation.place).is_the_operators

    async def writer(
        self, purpose: str, scene: str = "", settings: Mapping[str, str] | None = None
    ) -> MeteredWriter:
        """The default model, at this person's cost. `settings` are those of the scene that it is for."""
        return await self.services.writers.at(
            self.invocation.place, scene, purpose, [self.person.id], settings or {}
        )

    async def require_free_slot(self, live: LiveScene | None = None) -> None:
        """For a new scene to play, or for this one."""
        if self.has_quotas:
            await self.services.quotas.require_free_slot(self.invocation, live)

    @asynccontextmanager
    async def setting_in_play(self, live: LiveScene | None = None) -> AsyncIterator[None]:
        """Around the write that wakes a scene, so that two can't take one place."""
        community = self.invocation.place.community_key
        async with self.services.quotas.community_lock(community) if self.has_quotas else nullcontext():
            await self.require_free_slot(live)
            yield

    def is_in_charge(self, scene: Scene) -> bool:
        return self.invocation.moderator or scene.host.id == self.person.id

    def authorise(self) -> None:
        if self.access is Access.OPEN:
            return
        if self.access is Access.KEEPER and self.unreadable:
            if not (self.invocation.moderator or self.unreadable.record.started_by == self.person.id):
                raise self.unreadable
            return
        scene = self.live.scene
        if scene.status.over and self.access not in (Access.READER, Access.KEEPER):
            raise Refusal("This scene is over. `/summary` still works, and `/debate` starts another.")
        if self.access in (Access.HOST, Access.KEEPER) and not self.is_in_charge(scene):
            raise Refusal(only_in_charge(scene))

    async def append(self, decide: Decision, *, anonymously: bool = False) -> list[Event]:
        spent = await self.services.writers.spent_budget(self.invocation.place, self.person.id)

        def authorised(scene: Scene) -> Sequence[Event]:
            # The scene may have ended or changed hands while this waited for its turn.
            self.authorise()
            return _affordable(decide(scene), spent)

        added = await self.live.append(authorised, None if anonymously else self.source)
        self.services.scheduler.wake(self.live)
        return added

    async def revise(self, decide: Revision) -> list[Event]:
        spent = await self.services.writers.spent_budget(self.invocation.place, self.person.id)
        added = await self.live.revise(lambda scene, log: _affordable(decide(scene, log), spent), self.source)
        self.services.scheduler.wake(self.live)
        return added


def _affordable(events: Sequence[Event], spent: Refusal | None) -> Sequence[Event]:
    """Whoever has used their budget can still stop a scene or leave it, but not make others pay for more."""
    if spent and any(causes_a_draft(event) and not isinstance(event, Left) for event in events):
        raise spent
    return events


OptionsT = TypeVar("OptionsT", bound=Options)


@dataclass(frozen=True)
class Command(Generic[OptionsT]):
    """A command's name, options, access and handler."""

    # One word, or a group's and its own.
    name: str
    help: str
    options: type[OptionsT]
    access: Access
    # A command whose effect shows in the thread needs no reply.
    handler: Callable[[Call, OptionsT], Awaitable[Reply | None]]
    starts_scene: bool = False
    # It reads any number of files that come with it.
    takes_files: bool = False
    # It brings a visiting cast back, so they first read what they missed.
    brings_cast_back: bool = False
    # The options to ask for in a form, when it is given with none.
    form: tuple[str, ...] = ()
    # It spends nothing, and no access list or quota stands in its way.
    always_allowed: bool = False
