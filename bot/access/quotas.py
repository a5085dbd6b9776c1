"""Limits that keep one person, or one community, from starving the rest."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from bot.chat.platform import Invocation, Place
from bot.models.budgets import today
from bot.scenes.live import LiveScene
from personas.refusal import Refusal
from personas.text import counted
from storage.errors import Conflict
from storage.store import Store
from storage.usage_counters import Allowance

# Above the largest import.
BYTES_A_DAY = 40_000_000
_FORGETS_AN_HOUR = 3
_TRIES_FOR_THE_LOCK, _SECONDS_BETWEEN_TRIES = 400, 0.025
_MOST_COUNTS = 10_000
_ADVICE = "Wait until one rests, or pause one."


@dataclass(frozen=True)
class Quotas:
    """The counts of commands, messages, bytes and scenes that a member or a community has used."""

    store: Store
    commands_a_minute: int
    scenes_a_person: int
    scenes_a_community: int
    _locks: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)
    # The least recently used first.
    _counts: dict[tuple[str, str, str, float], int] = field(default_factory=dict)

    async def count_command(self, invocation: Invocation) -> None:
        minute, into_it = divmod(time.time(), 60)
        try:
            await self.store.allowances.take(
                1, Allowance(minute * 60, "commands", _key(invocation), self.commands_a_minute)
            )
        except Conflict:
            raise Refusal(
                f"That's more than {counted(self.commands_a_minute, 'command')} in a minute. "
                f"Try again in {counted(60 - int(into_it), 'second')}."
            ) from None

    async def count_forgetting(self, invocation: Invocation) -> None:
        """Each may rewrite the database's file, and every scene waits for that."""
        hour, into_it = divmod(time.time(), 3600)
        try:
            await self.store.allowances.take(
                1, Allowance(hour * 3600, "forgetting", _key(invocation), _FORGETS_AN_HOUR)
            )
        except Conflict:
            raise Refusal(
                f"You have used `/forget` {_FORGETS_AN_HOUR} times this hour. Try again in "
                f"{counted(60 - int(into_it // 60), 'minute')}. Deleting a message erases it at any time."
            ) from None

    async def count_storage(self, invocation: Invocation, size: int) -> None:
        """The bytes that a new scene starts with: a fork's or an import's history, a brief, a cast's lorebooks."""
        if not (
            invocation.moderator or await self.allows_storage(invocation.place, invocation.person.id, size)
        ):
            raise Refusal(
                f"One member's new scenes, forks, imports and files may store {BYTES_A_DAY / 1e6:g} MB a day, and this "
                f"one's {size / 1e6:.1f} MB would pass that. A moderator can start it, or you can after 00:00 UTC."
            )

    async def allows_storage(self, place: Place, person: str, size: int) -> bool:
        try:
            key = f"{place.community_key}:{person}"
            await self.store.allowances.take(size, Allowance(today(), "storage", key, BYTES_A_DAY))
        except Conflict:
            return False
        return True

    def allows_message(self, place: Place, author: str, sent_at: float) -> bool:
        """Count a message in the minute in which it was sent, which may be long before it is read back."""
        return self._within_rate("messages", place, author, sent_at)

    def allows_change(self, place: Place, author: str) -> bool:
        """Count an edit or a deletion, and say whether it is within its author's number for this minute."""
        return self._within_rate("changes", place, author, time.time())

    def _within_rate(self, what: str, place: Place, person: str, at: float) -> bool:
        """Counted in each process by itself, so that no message waits for a second commit."""
        key = what, place.community_key, person, at // 60
        self._counts[key] = self._counts.pop(key, 0) + 1
        if len(self._counts) > _MOST_COUNTS:
            del self._counts[next(iter(self._counts))]
        return self._counts[key] <= self.commands_a_minute

    @asynccontextmanager
    async def community_lock(self, community: str) -> AsyncIterator[None]:
        """One holder at a time for a community, in all processes together."""
        async with self._locks.setdefault(community, asyncio.Lock()):
            for _ in range(_TRIES_FOR_THE_LOCK):
                async with self.store.locks.trying(
                    f"scenes of {community}", everywhere=self.store.is_shared
                ) as is_ours:
                    if is_ours:
                        yield
                        return
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)
        raise Refusal("I am too busy starting other scenes here, so I did nothing. Try again.")

    async def require_free_slot(self, invocation: Invocation, live: LiveScene | None) -> None:
        """For a new scene to play, or for this one unless it is playing already."""
        awake = await self.store.directory.awake_in(invocation.place.platform, invocation.place.community)
        others = [record for record in awake if live is None or record.id != live.id]
        # One that is awake only to post its last notice has no place of its own.
        if live and live.scene.status.activity == "playing" and len(others) < len(awake):
            return
        if len(others) >= self.scenes_a_community:
            raise Refusal(f"This community has {counted(len(others), 'scene')} playing, its limit. {_ADVICE}")
        own = sum(record.started_by == invocation.person.id for record in others)
        if own >= self.scenes_a_person and not invocation.moderator:
            raise Refusal(f"You have {counted(own, 'scene')} playing, the limit for one person. {_ADVICE}")


def _key(invocation: Invocation) -> str:
    return f"{invocation.place.community_key}:{invocation.person.id}"
