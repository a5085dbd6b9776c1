"""Putting a person's message into a scene's log."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from bot.access.allowlist import Allowlist
from bot.access.quotas import Quotas
from bot.chat.platform import Message
from bot.models.writers import Writers
from bot.runner.scheduler import Scheduler
from bot.scenes.live import LiveScene, Source
from personas.actions.messages import hear, hear_repost, overhear, without_answer
from personas.log.events import Event, Reposted, Said
from personas.scene.state import Scene
from personas.text import printable


@dataclass(frozen=True)
class Messages:
    """The handler of people's talk, which logs it within their limits and wakes the scene."""

    allowlist: Allowlist
    quotas: Quotas
    writers: Writers
    scheduler: Scheduler

    async def log(self, live: LiveScene, message: Message) -> None:
        is_admitted = await self.allowlist.admits(live.platform, live.place, message.person)
        is_spent = await self.writers.spent_budget(live.place, message.person.id) is not None

        def decide(scene: Scene) -> Sequence[Event]:
            # An alias has no roles, but its repost only stands in for a message that was admitted.
            events = [event for event in _heard(scene, message) if is_admitted or isinstance(event, Reposted)]
            if not (events and isinstance(said := events[0], Said)):
                return events
            if is_spent:
                return [without_answer(scene, said, "budget", time.time())]
            if live.platform.is_the_operators or self.quotas.allows_message(
                live.place, said.person.id, message.at
            ):
                return events
            return [without_answer(scene, said, "rate", time.time())]

        if await live.append(decide, Source.of(message)):
            self.scheduler.wake(live)


def is_repost(scene: Scene, message: Message) -> bool:
    """Whether a proxy has posted again what is in the log already."""
    return message.by == "proxy" and any(isinstance(event, Reposted) for event in _heard(scene, message))


def _heard(scene: Scene, message: Message) -> Sequence[Event]:
    text = printable(message.text).strip()
    if scene.away and not message.mentions_us:
        return overhear(message.person, text)
    if message.by == "proxy":
        return hear_repost(scene, message.person, text, message.at)
    return hear(scene, message.person, text)
