"""The table of modes."""

from collections.abc import Callable, Iterable
from typing import Any

from personas.log.effective import effective
from personas.log.events import Digested, Event, Opened
from personas.modes.chat import CHAT
from personas.modes.council import COUNCIL
from personas.modes.debate import DEBATE
from personas.modes.dnd import DND
from personas.modes.island import ISLAND
from personas.modes.mode import Mode
from personas.modes.worldbuild import WORLDBUILD
from personas.scene.state import Scene
from personas.scene.story import Line

MODES: dict[str, Mode[Any]] = {mode.name: mode for mode in (DEBATE, CHAT, COUNCIL, WORLDBUILD, DND, ISLAND)}


def replay(
    log: Iterable[Event],
    after_each: Callable[[Scene, Event], object] = lambda *_: None,
    scene: Scene | None = None,
) -> Scene:
    """The scene that a log makes, or that the rest of a log makes of `scene`."""
    log = list(log)
    events = iter(effective(log))
    if scene is None:
        opened = next(events)
        assert isinstance(opened, Opened)
        after_each(scene := Scene.begin(opened, MODES[opened.mode].begin(opened)), opened)
    for event in events:
        scene.apply(event)
        after_each(scene, event)
    # The last event may not count, such as an edit of a message that was undone.
    scene.head = log[-1].seq if log else scene.head
    return scene


def whole_story(log: Iterable[Event]) -> list[Line]:
    """Every line from the first, digested or not."""
    return replay(event for event in log if not isinstance(event, Digested)).story.lines
