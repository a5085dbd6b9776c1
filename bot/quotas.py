"""Limits that keep one person, or one community, from starving the rest."""

import asyncio
import time
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from bot.platforms.protocol import Invocation
from personas.refusal import Refusal
from personas.text import counted
from storage.allowances import Allowance
from storage.errors import Conflict
from storage.store import Store

_MAKE_ROOM = "Wait until one rests, or pause one."


@dataclass(frozen=True)
class Quotas:
    store: Store
    commands_a_minute: int
    scenes_a_person: int
    scenes_a_community: int
    _turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    async def count_command(self, invocation: Invocation) -> None:
        minute, into_it = divmod(time.time(), 60)
        person = f"{invocation.place.community_key}:{invocation.person.id}"
        try:
            await self.store.allowances.take(
                1, Allowance(minute * 60, "commands", person, self.commands_a_minute)
            )
        except Conflict:
            raise Refusal(
                f"That's more than {counted(self.commands_a_minute, 'command')} in a minute. "
                f"Try again in {counted(60 - int(into_it), 'second')}."
            ) from None

    def turn_in(self, community: str) -> asyncio.Lock:
        """Held from the check for room until the scene is awake, so that two can't take one place."""
        return self._turns.setdefault(community, asyncio.Lock())

    async def require_room(self, invocation: Invocation, scene: str) -> None:
        """For this scene to play. If it is playing already, only those that began before it count."""
        awake = await self.store.directory.awake_in(invocation.place.platform, invocation.place.community)
        ahead = sorted(awake, key=lambda record: record.created_at)
        ahead = ahead[: next((index for index, record in enumerate(ahead) if record.id == scene), None)]
        if len(ahead) >= self.scenes_a_community:
            raise Refusal(
                f"This community has {counted(len(ahead), 'scene')} playing, its limit. {_MAKE_ROOM}"
            )
        own = sum(record.started_by == invocation.person.id for record in ahead)
        if own >= self.scenes_a_person and not invocation.moderator:
            raise Refusal(f"You have {counted(own, 'scene')} playing, the limit for one person. {_MAKE_ROOM}")
