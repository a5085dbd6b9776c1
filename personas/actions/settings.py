"""/scene set: how the cast writes in this scene."""

from collections.abc import Mapping

from personas.log.events import Configured, Event, Person
from personas.scene.state import Scene


def configure(scene: Scene, person: Person, values: Mapping[str, str]) -> list[Event]:
    """An empty value restores the default."""
    return [
        Configured(person=person, setting=name, text=value)
        for name, value in values.items()
        if value != scene.settings.get(name, "")
    ]
