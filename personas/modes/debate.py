"""/debate: the cast argues a topic, openly or by a formal programme."""

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from personas.llm.answers import Writer
from personas.llm.templates import Template, Wording
from personas.log.events import Ended, Event, Frozen, Opened, Reported, Said, Seat, Skipped, Spoke
from personas.modes import conversation
from personas.modes.conversation import Conversation, ConversationOptions, company, cue, last_other_speaker
from personas.modes.mode import Mode, OpeningContext
from personas.observers.judge import judge, sides_of
from personas.observers.transcript import Transcript
from personas.refusal import Refusal
from personas.scene.options import Option
from personas.scene.play import Play, PlayWithSides
from personas.scene.state import Scene
from personas.scene.steps import Compose, Speak, Step
from personas.scene.story import Line

_SETTING = Template(
    "debate.setting",
    """\
You are in a live debate with {others}. The topic is: "{topic}"
Argue as your character would. Take a position, give reasons and examples, and concede a point that deserves it. \
Never make up a statistic or a source.""",
)
_FORMAL_SETTING = Template(
    "debate.formal_setting",
    """\
You are in a formal debate with {others}. The motion is: "{topic}"
You argue {side} the motion, whatever you privately believe. Never change sides.""",
)
_OPEN = Template("debate.open", "Say where you stand, and make your best argument for it.")
_REPLY = Template(
    "debate.reply", "Move the debate on: answer the strongest point so far, or make one that nobody has made."
)
_LENGTH = Template(
    "debate.length",
    "An argument usually takes 120 to 200 words. A quick question or remark needs only a quick answer.",
)
_SPEECH = Template("debate.speech", "Give your {speech}. {task} {limit}")


class Speech(NamedTuple):
    """One item of a formal debate's programme."""

    name: str
    task: str
    most_words: int


_OPENING = Speech("opening", 'Make the case {side} "{topic}", with your two or three best reasons.', 150)
_REBUTTAL = Speech(
    "rebuttal", "You argue {side} the motion. Show why your opponent's main point is wrong.", 100
)
_QUESTION = Speech("question", "You argue {side} the motion. Ask your opponent one hard question.", 30)
_RESPONSE = Speech("answer", "You argue {side} the motion. Answer the question that you were just asked.", 60)
_CLOSING = Speech("closing", 'Sum up why the case {side} "{topic}" has won. Raise nothing new.', 100)
_SIDES = ("for", "against")


class DebateOptions(ConversationOptions):
    topic: Annotated[str, Option("What to argue about", most=Opened.longest, borrowable=True)] = ""
    format: Annotated[
        Literal["open", "formal"], Option("Formal has assigned sides, set speeches and a judge")
    ] = "open"


class Format(Frozen):
    """A formal debate's programme."""

    # The number of rebuttals for each side. None in an open debate.
    rebuttals: int | None = Field(default=None, ge=1, le=100)


@dataclass
class Debate(Conversation):
    """An open debate in rounds."""

    title = "Debate"
    length = _LENGTH

    def setting(self, scene: Scene, seat: Seat) -> Wording:
        return _SETTING.fill(others=company(scene, seat), topic=scene.subject)

    def task(self, scene: Scene, seat: Seat) -> Wording:
        if other := last_other_speaker(scene, seat):
            return _REPLY.fill(other=other, turn=scene.rounds.played)
        return _OPEN.fill(topic=scene.subject)


@dataclass
class FormalDebate(Debate, PlayWithSides):
    """A debate with assigned sides and a fixed programme."""

    title = "Formal debate"

    rebuttals: int = 1
    given: int = 0

    def sides(self) -> dict[str, str]:
        return {seat: _SIDES[number % 2] for number, seat in enumerate(self.order)}

    def setting(self, scene: Scene, seat: Seat) -> Wording:
        return _FORMAL_SETTING.fill(
            others=company(scene, seat), topic=scene.subject, side=self.sides()[seat.id]
        )

    def introduce(self, scene: Scene, seat: Seat) -> str:
        return f"{self.sides()[seat.id].title()}: {super().introduce(scene, seat)}"

    def fold(self, scene: Scene, event: Event) -> None:
        up = self._programme()[self.given : self.given + 1]
        if up and (
            isinstance(event, Spoke | Skipped) or (isinstance(event, Said) and event.seat == up[0][0])
        ):
            self.given += 1
            if self.given % 2 == 0:
                scene.end_round()

    def next_step(self, scene: Scene) -> Step:
        if self.given == len(programme := self._programme()):
            return Compose(lambda story, writer: _conclude(scene, story, writer))
        seat, speech = programme[self.given]
        side = self.sides()[seat]
        limit = f"Use at most {speech.most_words} words."
        task = _SPEECH.fill(
            speech=speech.name, task=speech.task.format(side=side, topic=scene.subject), limit=limit
        )
        call = f"It's your {speech.name}, {side} the motion. {limit}"
        return Speak(seat, cue(scene.seats[seat], task), most_words=speech.most_words, call=call)

    def _programme(self) -> list[tuple[str, Speech]]:
        """A side's members take its speeches in turn. Whoever opened has the last word."""
        speeches = [(0, _OPENING), (1, _OPENING), *[(0, _REBUTTAL), (1, _REBUTTAL)] * self.rebuttals]
        speeches += [
            (0, _QUESTION),
            (1, _RESPONSE),
            (1, _QUESTION),
            (0, _RESPONSE),
            (1, _CLOSING),
            (0, _CLOSING),
        ]
        teams = self.order[0::2], self.order[1::2]
        return [
            (teams[side][index // 2 % len(teams[side])], speech)
            for index, (side, speech) in enumerate(speeches)
        ]


async def _conclude(scene: Scene, story: list[Line], writer: Writer) -> list[Event]:
    transcript = Transcript.of(scene, story)
    try:
        sides_of(transcript)
    except Refusal:
        return [Ended(text="The debate is over. One side never spoke, so there is no verdict.")]
    verdict = Reported(observer="judge", text=await judge(transcript, writer))
    return [verdict, Ended(text="The debate is over.")]


def _begin(opened: Opened) -> Play:
    if (rebuttals := Format.model_validate(opened.setup).rebuttals) is None:
        return Debate.begin(opened)
    debate = FormalDebate.begin(opened)
    debate.rebuttals = rebuttals
    return debate


async def _prepare(options: DebateOptions, context: OpeningContext) -> list[Event]:
    if options.format == "open":
        seats, wishes = await conversation.assemble(options, context, options.topic)
        return [conversation.open_conversation(options, context, options.topic, seats, wishes)]
    usual = {"cast": "Barrister, Historian", "rounds": 1, "guests": False}
    options = options.model_copy(update={k: v for k, v in usual.items() if k not in options.model_fields_set})
    seats, wishes = await conversation.assemble(options, context, options.topic)
    # So that `/join against` finds its seat.
    seats[:2] = (seat.model_copy(update={"id": side}) for seat, side in zip(seats, _SIDES, strict=False))
    opened = conversation.open_conversation(
        options, context, options.topic, seats, wishes, rebuttals=options.rounds
    )
    return [opened.model_copy(update={"rounds": None})]


DEBATE = Mode("debate", "debate", "Have a cast of personas debate a topic", DebateOptions, _prepare, _begin)
