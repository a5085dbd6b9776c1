"""The table of modes."""

from collections.abc import Callable, Iterable
from typing import Any

from personas.events import Event, Opened
from personas.modes.debate import DEBATE
from personas.modes.dnd import DND
from personas.modes.mode import Mode
from personas.scene import Scene

MODES: dict[str, Mode[Any]] = {mode.name: mode for mode in (DEBATE, DND)}


def replay(log: Iterable[Event], after_each: Callable[[Scene, Event], None] = lambda *_: None) -> Scene:
    events = iter(log)
    opened = next(events)
    assert isinstance(opened, Opened)
    scene = Scene.begin(opened, MODES[opened.mode].begin(opened))
    after_each(scene, opened)
    for event in events:
        scene.apply(event)
        after_each(scene, event)
    return scene
