"""Putting a person's message, or a change to it, into a scene's log."""

from collections.abc import Sequence

from bot.commands.command import Services
from bot.live import LiveScene, receipt_for
from bot.platforms.protocol import Message
from personas.events import Event, Reposted
from personas.hearing import hear, hear_repost, overhear
from personas.revising import amend
from personas.scene import Scene
from personas.text import printable


async def log_message(services: Services, live: LiveScene, message: Message) -> None:
    is_admitted = await services.admits(live.place, message.person)

    def decide(scene: Scene) -> Sequence[Event]:
        # An alias has no roles, but its repost only stands in for a message that was admitted.
        return [event for event in _heard(scene, message) if is_admitted or isinstance(event, Reposted)]

    if await live.append(decide, receipt_for(message)):
        services.scheduler.wake(live)


async def log_change(services: Services, live: LiveScene, seq: int, text: str) -> None:
    """The message that became this event was edited; or, if there is no text, deleted."""
    changed = await live.revise(lambda _, log: amend(log, seq, printable(text).strip()))
    if changed and await services.gate.still_serves(live):
        services.scheduler.wake(live)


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
