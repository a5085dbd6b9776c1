"""/worldbuild: the cast builds a setting, and delivers its description and a gallery of characters."""

from dataclasses import dataclass, field
from typing import Annotated

from pydantic import Field

from personas.cast.persona import LONGEST_NAME, Persona
from personas.llm.answers import Answer, Writer
from personas.llm.templates import Template, Wording
from personas.log.events import Button, Ended, Event, Opened, Seat
from personas.modes import conversation
from personas.modes.conversation import CastOption, Conversation, ConversationOptions, OrderOption, company
from personas.modes.mode import Mode, OpeningContext
from personas.observers.transcript import Transcript
from personas.refusal import Refusal
from personas.scene.options import Option
from personas.scene.play import Worldbuilder
from personas.scene.posts import Post
from personas.scene.state import Scene
from personas.scene.steps import Compose, Step
from personas.text import literal, one_line

_SETTING = Template(
    "worldbuild.setting",
    """\
You are inventing an imaginary world together with {others}. Its premise is: "{premise}"
Accept what the others have added, never contradict it, and give everything a name.""",
)
_TASK = Template(
    "worldbuild.task",
    "Add what this world most lacks, and tie it to what is there: a place, a people, a named person with a secret or "
    "a plan, a past event, a custom or a danger.",
)
_LENGTH = Template("worldbuild.length", "A paragraph or two is usual.")
_DESCRIBE = Template(
    "worldbuild.describe",
    "Describe that world as a guidebook would: its places, peoples, history and conflicts. Keep "
    "every name, and don't mention the speakers.",
)
_GALLERY = Template(
    "worldbuild.gallery",
    "List three to five characters who live in that world. Invent some if too few were named.",
)
_GUIDE = "a guidebook writer"

PLAY_HERE = Button(label="Play D&D in this world", command="dnd start")
KEEP_THEM = Button(label="Keep the characters", command="persona adopt")


class WorldbuildOptions(ConversationOptions):
    premise: Annotated[
        str, Option("The idea that the world grows from", most=Opened.longest, borrowable=True)
    ] = ""
    cast: CastOption = "Dreamer, Historian, Poet"
    order: OrderOption = "shuffled"


class Gallery(Answer):
    """A model's list of a world's characters."""

    names: list[Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]] = Field(
        description="Their names.", min_length=3, max_length=5
    )
    descriptions: list[Annotated[str, Field(min_length=10, max_length=400)]] = Field(
        description="For each in the same order, one or two sentences on who they are.",
        min_length=3,
        max_length=5,
    )


class WorldBuilt(Event, kind="world_built"):
    """The text describes the world."""

    gallery: tuple[Persona, ...] = Field(max_length=5)

    @property
    def whole_text(self) -> str:
        return "\n\n".join([self.text, *(f"{each.name}: {each.description}" for each in self.gallery)])


@dataclass
class Worldbuild(Conversation, Worldbuilder):
    """A conversation that invents a world, and ends by describing it."""

    title = "Worldbuilding"
    length = _LENGTH

    built: WorldBuilt | None = field(default=None)

    def setting(self, scene: Scene, seat: Seat) -> Wording:
        return _SETTING.fill(others=company(scene, seat), premise=scene.subject)

    def task(self, scene: Scene, seat: Seat) -> Wording:
        return _TASK.fill(turn=scene.rounds.played * len(self.order) + len(self.spoken))

    def fold(self, scene: Scene, event: Event) -> None:
        if isinstance(event, WorldBuilt):
            self.built = event
        super().fold(scene, event)

    def when_rounds_end(self, scene: Scene) -> Step:
        return Compose(lambda story, writer: _deliver(Transcript.of(scene, story), writer))

    def posts(self, scene: Scene, event: Event) -> list[Post]:
        if not (isinstance(event, WorldBuilt) and event.text):
            return []
        entries = "\n".join(
            f"**{literal(each.name)}** · {literal(each.description)}" for each in event.gallery
        )
        gallery = Post(
            "report", entries or "The model gave no usable list of characters.", "Character gallery"
        )
        return [Post("report", event.text, "The world"), gallery]

    def characters(self) -> tuple[Persona, ...]:
        return world.gallery if (world := self._world()) else ()

    def handover(self, next_mode: str) -> str:
        return world.whole_text if next_mode == "dnd" and (world := self._world()) else ""

    def _world(self) -> WorldBuilt | None:
        if self.built and not self.built.text:
            raise Refusal(
                "This world was made from words that have since been erased, so I no longer have it. "
                "The host can have it written again with `/scene undo`, then Continue."
            )
        return self.built


async def _deliver(transcript: Transcript, writer: Writer) -> list[Event]:
    room = max(transcript.room_for_material(writer) - 200, 100)
    material = await transcript.condensed(writer, room=room)
    description = await writer.write(
        transcript.prompt(
            writer,
            material,
            _DESCRIBE,
            1200,
            role=_GUIDE,
            what="a talk that invents a world",
            deliberates=True,
        )
    )
    # Shown who said what, a model may list the speakers as the world's characters.
    unattributed = await transcript.condensed(
        writer, [description, *(line.text for line in transcript.lines)], room
    )
    gallery = await writer.answer(
        transcript.prompt(writer, unattributed, _GALLERY, 800, role=_GUIDE, what="a world"), Gallery
    )
    entries = dict(zip(map(one_line, gallery.names), gallery.descriptions, strict=False)) if gallery else {}
    characters = tuple(Persona(name=name, description=about) for name, about in entries.items() if name)
    return [
        WorldBuilt(text=description, gallery=characters),
        Ended(text="The world is built.", offers=(PLAY_HERE, KEEP_THEM) if characters else (PLAY_HERE,)),
    ]


async def _prepare(options: WorldbuildOptions, context: OpeningContext) -> list[Event]:
    seats, wishes = await conversation.assemble(options, context, options.premise)
    return [conversation.open_conversation(options, context, options.premise, seats, wishes)]


WORLDBUILD = Mode(
    "worldbuild",
    "worldbuild",
    "Have personas build a world with you",
    WorldbuildOptions,
    _prepare,
    Worldbuild.begin,
)
