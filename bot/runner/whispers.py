"""Answering whispers, beside the turns and whether or not the scene is paused."""

from dataclasses import dataclass

from bot.models.writers import Writers
from bot.runner.drafting import answer, speak
from bot.scenes.live import LiveScene
from personas.actions.secrets import answer_to
from personas.log.events import Event, WhisperAnswered, Whispered
from personas.refusal import Refusal
from personas.scene.play import PlayWithHeroes


@dataclass(frozen=True)
class Whispers:
    """The chore that answers whispers."""

    writers: Writers

    def is_due(self, live: LiveScene) -> bool:
        return bool(live.scene.pending.first(Whispered))

    async def do(self, live: LiveScene) -> None:
        scene, whispered = live.scene, live.scene.pending.of(Whispered)[0]
        revision = scene.changes.revision
        reply, payers = WhisperAnswered(seat=whispered.to, asked=whispered.seq), [whispered.person.id]
        try:
            play = None if whispered.seq in scene.pending.begun else scene.play
            if isinstance(play, PlayWithHeroes) and (ruling := play.secret_step(scene, whispered)):
                await self._add(live, whispered, *await answer(self.writers, live, ruling, payers))
            step = answer_to(scene, whispered)
            written = await speak(self.writers, live, scene, step, payers, asked=whispered.text)
            reply = reply.model_copy(update={"text": written.text})
        except Refusal as failure:
            reply = reply.model_copy(update={"text": str(failure), "failed": True})
        if live.scene.changes.revision == revision:
            await self._add(live, whispered, reply)

    async def _add(self, live: LiveScene, whispered: Whispered, *events: Event) -> None:
        private = [
            event.model_copy(update={"audience": whispered.audience, "cause": whispered.seq})
            for event in events
        ]
        await live.append(lambda scene: private if whispered.seq in scene.pending else [], wake=False)
