"""A cache of a scene's state, so that waking a long scene costs no more than waking a short one."""

import json
from functools import cache
from hashlib import blake2s
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

import personas
from bot.scenes.live import LiveScene
from personas.log.events import Opened
from personas.modes import MODES
from personas.scene.state import Scene
from storage.records import Snapshot

_EVERY = 100


class Snapshots:
    """The chore that saves a scene's state every so many events."""

    def is_due(self, live: LiveScene) -> bool:
        # Loading shows no event from before the snapshot, so all of those must have been posted.
        return live.scene.head - live.caches.snapshot_at >= _EVERY and not live.outbox.pending

    async def do(self, live: LiveScene) -> None:
        await live.caches.save(freeze(live.scene))


def freeze(scene: Scene) -> Snapshot:
    # As ASCII, since one emoji makes Python keep the whole text at four bytes a character.
    core = _adapter(Scene).dump_json(scene, exclude={"play"}, ensure_ascii=True).decode()
    play = _adapter(type(scene.play)).dump_json(scene.play, ensure_ascii=True).decode()
    return Snapshot(scene.head, rules_version(), f"[{core},{play}]")


def thaw(snapshot: Snapshot) -> Scene:
    core, play = json.loads(snapshot.state)
    opened = Opened.model_validate(core["opened"])
    kind = type(MODES[opened.mode].begin(opened))
    scene: Scene = _adapter(Scene).validate_python(
        {**core, "opened": opened, "play": _adapter(kind).validate_python(play)}
    )
    return scene


@cache
def rules_version() -> str:
    """A snapshot is good only for the very code that folded it."""
    sources = sorted(Path(personas.__file__).parent.rglob("*.py"))
    return blake2s(b"".join(path.read_bytes() for path in sources), digest_size=8).hexdigest()


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
