"""/chat: personas talk freely. A cast of one only answers people."""

import re
from dataclasses import dataclass
from typing import Annotated

from personas.cast.invention import split_wishes
from personas.llm.templates import Template, Wording
from personas.log.events import Event, Opened, Resumed, Said, Seat, Spoke
from personas.modes import conversation
from personas.modes.conversation import (
    CastOption,
    Conversation,
    ConversationOptions,
    company,
    last_other_speaker,
)
from personas.modes.mode import Mode, OpeningContext
from personas.render import speech
from personas.scene.options import Option
from personas.scene.posts import Post
from personas.scene.state import Scene
from personas.scene.steps import Step, Wait
from personas.text import folded, literal, one_line, shorten

_SETTING = Template(
    "chat.setting",
    "You are in a free chat or role-play with {others}, which goes wherever they and you take it. Have wishes and "
    "ideas of your own. Any minor characters that you bring in are yours to voice.",
)
_TASK = Template("chat.task", "Carry on from the last post.")
_LENGTH = Template(
    "chat.length",
    "Take your length, person, tense and formatting from your character as it is written, and from the moment.",
)
_DESCRIPTION = re.compile(r"\{\{((?:(?!\{\{).)+?)\}\}", re.DOTALL)


class ChatOptions(ConversationOptions):
    opening: Annotated[
        str, Option("The first speaker's first line", most=Opened.longest, borrowable=True, optional=True)
    ] = ""
    cast: CastOption = "Dreamer, Farmer"


@dataclass
class Chat(Conversation):
    """A free conversation with no end of its own."""

    title = "Chat"
    length = _LENGTH

    # Continue was pressed while a cast of one waited for people.
    is_asked_for_more: bool = False

    def fold(self, scene: Scene, event: Event) -> None:
        if isinstance(event, Resumed | Spoke):
            self.is_asked_for_more = isinstance(event, Resumed) and event.extra_rounds > 0
        super().fold(scene, event)

    def setting(self, scene: Scene, seat: Seat) -> Wording:
        return _SETTING.fill(others=company(scene, seat))

    def task(self, scene: Scene, seat: Seat) -> Wording:
        return _TASK.fill(other=last_other_speaker(scene, seat) or "them", turn=scene.rounds.played)

    def next_step(self, scene: Scene) -> Step:
        is_up = scene.unanswered or scene.status.stepping or not (self.spoken or scene.rounds.played)
        if len(self.order) == 1 and not (is_up or self.is_asked_for_more or scene.rounds.left == 0):
            return Wait(())
        return super().next_step(scene)

    def posts(self, scene: Scene, event: Event) -> list[Post]:
        return [speech(scene.seats[event.seat], with_italics(event.text))] if isinstance(event, Spoke) else []


def with_italics(turn: str) -> str:
    return _DESCRIPTION.sub(lambda description: f"*{literal(description[1])}*", turn)


async def _prepare(options: ChatOptions, context: OpeningContext) -> list[Event]:
    known = filter(
        None, (context.library.get(folded(wish)) for wish in split_wishes(options.cast, context.library))
    )
    if not (line := options.opening or next(filter(None, (persona.greeting for persona in known)), "")):
        raise options.declared()[0].missing()
    premise = options.opening or shorten(one_line(line.replace("*", "")), 100)
    seats, wishes = await conversation.assemble(options, context, premise, fewest=1)
    opened = conversation.open_conversation(options, context, premise, seats, wishes)
    if len(seats) == 1 and not context.venue.belongs_to_people:
        opened = opened.model_copy(update={"rounds": None})
    if context.lends_premise:
        # It is somebody's message, and the cast answers it.
        return [opened]
    first = next(seat for seat in opened.seats if options.opening or seat.persona.greeting == line)
    if options.opening and context.venue.belongs_to_people and not first.holder:
        # Among people, a line that one of them types is their own.
        return [opened, Said(person=context.host, text=line)]
    if first.holder:
        return [opened, Said(person=first.holder, seat=first.id, text=line)]
    return [opened, Spoke(seat=first.id, text=line)]


CHAT = Mode(
    "chat",
    "chat",
    "Let personas talk freely, or talk with one",
    ChatOptions,
    _prepare,
    Chat.begin,
    remembers_people=True,
)
