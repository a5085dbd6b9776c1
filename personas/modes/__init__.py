"""The table of modes."""

from collections.abc import Callable, Iterable
from typing import Any

from personas.events import Event, Opened
from personas.history import standing
from personas.modes.chat import CHAT
from personas.modes.council import COUNCIL
from personas.modes.debate import DEBATE
from personas.modes.dnd import DND
from personas.modes.island import ISLAND
from personas.modes.mode import Mode
from personas.modes.worldbuild import WORLDBUILD
from personas.scene import Scene

MODES: dict[str, Mode[Any]] = {mode.name: mode for mode in (DEBATE, CHAT, COUNCIL, WORLDBUILD, DND, ISLAND)}


def replay(log: Iterable[Event], after_each: Callable[[Scene, Event], None] = lambda *_: None) -> Scene:
    events = iter(standing(list(log)))
    opened = next(events)
    assert isinstance(opened, Opened)
    scene = Scene.begin(opened, MODES[opened.mode].begin(opened))
    after_each(scene, opened)
    for event in events:
        scene.apply(event)
        after_each(scene, event)
    return scene
