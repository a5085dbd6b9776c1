"""Writing the reports that were asked for, beside the turns and not among them."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from bot.memory.recall import recall
from bot.models.writer import MeteredWriter
from bot.models.writers import Writers
from bot.runner.digests import Digests
from bot.runner.fetching import indexed, pictures_in
from bot.scenes.live import LiveScene
from personas.context.fetched import MOST_PICTURES
from personas.log.events import ERASED, PostedAgain, ReportAsked, Reported, Reposted, Reworded
from personas.observers import OBSERVERS
from personas.observers.summary import cited, sources
from personas.observers.transcript import Transcript
from personas.refusal import Refusal
from personas.scene.story import Line
from personas.text import literal

# The platform's ids of the messages that lines came from, by their `seq`.
MessageIds = Callable[[Sequence[int]], Awaitable[Mapping[int, str]]]


@dataclass(frozen=True)
class Reports:
    """The chore that writes summaries, critiques and verdicts."""

    writers: Writers
    digests: Digests

    def is_due(self, live: LiveScene) -> bool:
        return bool(live.scene.pending.first(ReportAsked)) and not live.outbox.blocked

    async def do(self, live: LiveScene) -> None:
        asked, revision = live.scene.pending.of(ReportAsked)[0], live.scene.changes.revision
        try:
            writer = await self.writers.at(
                live.place, live.id, asked.observer, [asked.person.id], live.scene.settings
            )
            if asked.observer == "summary":
                await self.digests.catch_up(live, asked.person.id)
            transcript, ids = await transcript_of(live, asked.text)
            transcript = replace(transcript, question=asked.text, asker=live.scene.label(asked.person))
            text = await observe(
                asked.observer,
                transcript,
                writer,
                ids,
                partial(live.platform.link, live.place),
            )
            report = Reported(observer=asked.observer, asked=asked.seq, cause=asked.seq, text=text)
        except Refusal as failure:
            report = Reported(
                observer=asked.observer, asked=asked.seq, cause=asked.seq, text=str(failure), failed=True
            )
        # If the story was revised meanwhile, the report may tell of what is gone, and is written again.
        await live.append(
            lambda now: [report] if now.changes.revision == revision and asked.seq in now.pending else [],
            wake=False,
        )


async def transcript_of(live: LiveScene, question: str) -> tuple[Transcript, MessageIds]:
    story = live.scene.story
    notes = [note for note in story.notes if note != ERASED]
    await indexed(story.documents)
    pictures = pictures_in(await live.events_at([each.seq for each in story.pictures[-MOST_PICTURES:]]))
    personas = [seat.persona for seat in live.scene.seats.values() if not seat.holder]
    digests, has_gaps = list(story.digests), bool(story.gaps)
    digested = digests[-1].upto if digests else 0
    transcript = replace(
        Transcript.of(live.scene, await live.story()),
        pictures=pictures,
        notes=notes,
        cast=[f"{each.name} ({each.tagline})" for each in personas if each.tagline],
        digests=[each.text for each in digests],
        digested=digested,
        recalled=await recall(live, live.scene, question, digested + 1),
        has_gaps=has_gaps,
    )
    return transcript, partial(_message_ids, live)


async def _message_ids(live: LiveScene, seqs: Sequence[int]) -> dict[int, str]:
    """A retry, a redo and a proxy each replace the message that a line was first in."""
    shown_by = {seq: seq for seq in seqs}
    for event in await live.log() if seqs else ():
        match event:
            case Reworded(target=seq) | PostedAgain(target=seq) | Reposted(original=seq) if seq in shown_by:
                shown_by[seq] = event.seq
    messages = await live.store.posts.messages(live.id, list(shown_by.values()))
    return {seq: messages[latest] for seq, latest in shown_by.items() if latest in messages}


async def observe(
    observer: str,
    transcript: Transcript,
    writer: MeteredWriter,
    ids: MessageIds,
    link: Callable[[str], str | None],
) -> str:
    transcript = await transcript.with_search_words(writer)
    report = await writer.fitting(partial(OBSERVERS[observer].report, transcript))
    asked = f"**{literal(transcript.question)}**\n" if transcript.question else ""
    if observer != "summary":
        return asked + report
    found = await asyncio.to_thread(sources, report, transcript.lines)
    messages = await ids([line.seq for _, line in found])

    def cite(line: Line) -> str:
        if address := link(messages[line.seq]) if line.seq in messages else None:
            return f" [↗]({address})"
        turns = [each.seq for each in transcript.lines if each.speaker == line.speaker]
        return f" ({literal(line.speaker)}, turn {turns.index(line.seq) + 1})" if line.speaker else ""

    return asked + cited(report, found, cite)
