"""Telling the host, once, what a prompt had no room for."""

from collections.abc import Sequence

from personas.log.events import Event, PromptCut
from personas.scene.state import Scene
from personas.text import listing, literal

# By section. Secrets are left out, since the thread must not learn that a seat has any.
_OF_A_PERSONA = {
    "description": "description",
    "instructions": "instructions",
    "examples": "examples",
    "lore": "lore",
}
_OF_THE_SCENE = {
    "setting": "the topic",
    "notes": "the pinned notes",
    "style": "the style",
    "message": "a long message",
    "cue": "the draft or the state of the game",
}
_SAID_APART = {
    "documents": "📄 The documents are too long for {name}'s model to read at once, so each turn it gets their outline "
    "and the passages that bear on the talk. Naming a page brings it up.",
    "pictures": "🖼️ {name}'s model can't see pictures, or not so many, and is told only that they were attached.",
}


def untold(scene: Scene, seat: str, cuts: Sequence[str]) -> list[Event]:
    told = scene.story.cuts_told
    new = tuple(
        section
        for section in cuts
        if (section in _OF_A_PERSONA and section not in told.get(seat, ()))
        or (section in _OF_THE_SCENE | _SAID_APART and not any(section in each for each in told.values()))
    )
    return [PromptCut(seat=seat, sections=new)] if new else []


def explained(scene: Scene, cut: PromptCut) -> str:
    name = literal(scene.seats[cut.seat].persona.name)
    own = [_OF_A_PERSONA[each] for each in cut.sections if each in _OF_A_PERSONA]
    shared = [_OF_THE_SCENE[each] for each in cut.sections if each in _OF_THE_SCENE]
    parts = listing([*([f"their {listing(own)}"] if own else []), *shared])
    lacks_room = (
        f"✂️ {name}'s model has no room for all of {parts}, so it reads only part. Shorter text would fit, and so "
        "might a larger `GREENROOM_CONTEXT_TOKENS` or another model."
    )
    apart = (_SAID_APART[each].format(name=name) for each in cut.sections if each in _SAID_APART)
    return "\n".join([*[lacks_room] * bool(parts), *apart])
