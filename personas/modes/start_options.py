"""The options that every command which starts a scene has. A mode adds its own in its own file."""

from typing import Annotated

from personas.scene.options import Option, Options, Upload


class SceneOptions(Options):
    """The options of every command that starts a scene."""

    language: Annotated[str | None, Option("The language to play in, if not the topic's", most=40)] = None
    paused: Annotated[bool, Option("Wait for Continue, so that people can join first")] = False
    guests: Annotated[bool, Option("Whether people with no seat are heard")] = True
    brief: Annotated[Upload | None, Option("A document or a picture for the cast to read first")] = None
