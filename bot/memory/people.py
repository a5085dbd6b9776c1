"""Reading what a persona remembers of people, less what may not be told where it now is."""

from collections.abc import Sequence
from dataclasses import replace

from bot.chat.platform import Place, Platform, Readers, Rejected, Unreachable, Unsure
from bot.memory.dates import day_of
from bot.scenes.live import LiveScene
from personas.keywords import keywords
from personas.log.events import Said
from personas.memory.people import Recollection, facts_in, people_present
from personas.scene.state import Scene
from storage.memories import MemoryRecord, OwnMemory


async def memories_for(live: LiveScene, scene: Scene, seat: str) -> list[tuple[str, list[Recollection]]]:
    """Of the people who are present, by their names in the scene."""
    if (persona := scene.seats[seat].persona_id) is None:
        return []
    rows, community, found = live.store.memories, live.place.community_key, []
    for person in people_present(scene):
        records = await _allowed(await rows.of(community, person, persona, besides=live.id), live)
        stored: list[MemoryRecord | OwnMemory] = [*records, *await rows.own(community, person, persona)]
        if known := [each for record in stored for each in recollections_in(record)]:
            found.append((scene.people.labels.by_person.get(person, "them"), known))
    return found


def recollections_in(record: MemoryRecord | OwnMemory) -> list[Recollection]:
    day = day_of(record.at)
    if isinstance(record, OwnMemory):
        return [Recollection(day, record.text, is_own=True)]
    if record.kind == Said.kind:
        return [Recollection(day, record.text, is_message=True)] if keywords(record.text[:200]) else []
    return [Recollection(day, fact) for fact in facts_in(record.text)]


async def readers_of(platform: Platform, place: Place) -> Readers:
    try:
        return await platform.readers(place)
    except (Unsure, Unreachable, Rejected):
        return Readers.UNKNOWN


async def _allowed(records: Sequence[MemoryRecord], live: LiveScene) -> list[MemoryRecord]:
    """What was learnt in a private thread stays in it, and so for a channel that not everybody can read."""
    here = live.place
    channels = {each.channel for each in records if not each.private} - {here.channel}
    reaching = {here.channel}
    if channels and await readers_of(live.platform, here) is not Readers.UNKNOWN:
        for channel in channels:
            there = replace(here, channel=channel, thread=None, private=False)
            if await readers_of(live.platform, there) is Readers.EVERYBODY:
                reaching.add(channel)
    return [
        each
        for each in records
        if (
            (each.channel, each.thread) == (here.channel, here.thread)
            if each.private
            else each.channel in reaching
        )
    ]
