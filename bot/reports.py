"""Writing the reports that were asked for, beside the turns and not among them."""

from dataclasses import dataclass

from bot.live import LiveScene
from bot.models.protocol import Overflow
from bot.models.writer import MeteredWriter, Writers
from personas.events import Reported
from personas.observers import OBSERVERS, Transcript
from personas.refusal import Refusal


@dataclass(frozen=True)
class Reports:
    writers: Writers

    def is_due(self, live: LiveScene) -> bool:
        return bool(live.scene.reports_due) and not live.outbox.blocked

    async def do(self, live: LiveScene) -> None:
        asked = next(iter(live.scene.reports_due.values()))
        writer = self.writers.at(live.place, live.id, asked.observer)
        try:
            text, failed = await observe(asked.observer, Transcript.of(live.scene), writer), False
        except Refusal as failure:
            text, failed = str(failure), True
        report = Reported(observer=asked.observer, asked=asked.seq, text=text, failed=failed)
        await live.append(lambda scene: [report] if asked.seq in scene.reports_due else [], wake=False)


async def observe(observer: str, transcript: Transcript, writer: MeteredWriter) -> str:
    while True:
        room = writer.room
        try:
            return await OBSERVERS[observer].report(transcript, writer)
        except Overflow:
            # The model's window turned out smaller, so the transcript must be cut up anew.
            if writer.room >= room:
                raise
