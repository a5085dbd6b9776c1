"""/debate: the cast argues a topic."""

from dataclasses import dataclass
from typing import Annotated

from personas.casting import cast, split_cast
from personas.events import Event, Opened, Seat
from personas.modes.conversation import Rounds, opening_post, rest
from personas.modes.mode import Backstage, Mode, SeatedOptions
from personas.options import Option
from personas.posts import Post
from personas.scene import Play, Scene
from personas.seating import seat_cast
from personas.steps import Speak, Step
from personas.text import listing, one_line, shorten

_SETTING = """\
You are in a live debate with {others}. The topic is: "{topic}"
Stay on the topic, keep your own point of view, and bring something new each turn."""

_TURN = "You are {name}, and it is your turn. {task} Use two or three short sentences."
_OPEN = 'Give your own view on "{topic}" with one concrete reason.'
_REPLY = "Reply to {other} about one specific point, {angle}."
_ANSWER = 'Answer {people} directly. {last} said, "{words}"'

# A different task each round keeps the debate from circling.
_ANGLES = (
    "with a reason of your own",
    "with a concrete example",
    "and say who would gain or lose",
    "and say what would happen in practice",
    "and raise something that nobody has mentioned",
)


class DebateOptions(SeatedOptions):
    topic: Annotated[str, Option("What to argue about", most=1000, borrowable=True)] = ""
    cast: Annotated[
        str, Option("Two to eight names or descriptions, with commas between", most=1000, suggest="cast")
    ] = "Contrarian, Peacemaker"
    rounds: Annotated[int, Option("Turns for each seat before the scene rests", most=100)] = 3


@dataclass
class Debate(Play):
    rounds: Rounds

    @classmethod
    def begin(cls, opened: Opened) -> "Debate":
        return cls(Rounds([seat.id for seat in opened.seats]))

    def fold(self, scene: Scene, event: Event) -> None:
        self.rounds.fold(scene, event)

    def next_step(self, scene: Scene) -> Step:
        if scene.rounds_left == 0:
            return rest(scene)
        seat = self.rounds.speaker(scene)
        return Speak(seat.id, _cue(scene, self.rounds, seat))

    def setting(self, scene: Scene, seat: Seat) -> str:
        others = [scene.name_at(other) for other in scene.seats.values() if other is not seat]
        return _SETTING.format(others=listing(others), topic=scene.premise)

    def opening(self, scene: Scene) -> Post:
        return opening_post(scene, "Debate")


def _cue(scene: Scene, rounds: Rounds, seat: Seat) -> str:
    # Small models heed little but the cue, so it repeats who they are and what was asked.
    persona = seat.persona
    name = f"{persona.name} ({persona.tagline})" if persona.tagline else persona.name
    return _TURN.format(name=name, task=_task(scene, rounds, seat))


def _task(scene: Scene, rounds: Rounds, seat: Seat) -> str:
    if heard := scene.unanswered[-8:]:
        people = listing(list(dict.fromkeys(line.speaker for line in heard)))
        return _ANSWER.format(
            people=people, last=heard[-1].speaker, words=shorten(one_line(heard[-1].text), 200)
        )
    other = next((line.speaker for line in reversed(scene.lines) if line.seat != seat.id), None)
    if other is None or not (scene.rounds_played or rounds.spoken):
        return _OPEN.format(topic=scene.premise)
    return _REPLY.format(other=other, angle=_ANGLES[scene.rounds_played % len(_ANGLES)])


async def _prepare(options: DebateOptions, backstage: Backstage) -> list[Event]:
    wishes = split_cast(options.cast, fewest=2)
    personas = await cast(wishes, backstage.library, backstage.writer, options.topic, options.language)
    seats = backstage.seat_host(seat_cast(personas), wishes, options.seat)
    return [backstage.opened(options, options.topic, seats, options.rounds)]


DEBATE = Mode(
    "debate", "debate", "Have a cast of personas debate a topic", DebateOptions, _prepare, Debate.begin
)
