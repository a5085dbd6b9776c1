"""Who chooses each step: the model, code, or a person at the arrows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from personas.llm.small_checks import cleaned
from personas.llm.templates import Wording
from personas.log.events import Announced, Button, Ended, Event, Joined, Opened, Person, Seat, Skipped, Spoke
from personas.modes.island import pictures, prompts
from personas.modes.island.prompts import GoalChoice, MoveChoice
from personas.modes.island.rules import CASTAWAY, Aimed, Setup, Thought, Walk
from personas.modes.island.terrain import DIRECTIONS
from personas.scene.play import Play
from personas.scene.posts import CONTINUE, IN_PRIVATE, PAUSE, STEP, STOP, File, Post, notice
from personas.scene.state import Scene
from personas.scene.steps import Act, Ask, Step, Wait, record
from personas.text import folded, one_line

# Steps in a row that reach no new cell.
_WARN_AFTER, _ASSIST_AFTER = 4, 8

_LABELS = {"left": "←", "up": "↑", "down": "↓", "right": "→", "collect": "Collect"}
ARROWS = tuple(Button(label=label, command=f"move {action}") for action, label in _LABELS.items())
JOIN = Button(label="Steer", command="join")


class Finished(Event, kind="island_finished"):
    """The castaway has taken the last step."""


@dataclass
class Island(Play):
    """A castaway's search for coins as a scene plays it."""

    walk: Walk
    skipped: bool = False

    @classmethod
    def begin(cls, opened: Opened) -> "Island":
        return cls(Walk.begin(Setup.model_validate(opened.setup)))

    def fold(self, scene: Scene, event: Event) -> None:
        if isinstance(event, Thought):
            self.walk.fold(event)
            self.skipped = False
            scene.mark_answered(event.heard)
            # A walk has no rounds, so whoever called out pays for one answer.
            scene.end_exchange()
            if not isinstance(event, Aimed):
                scene.status.end_step()
        elif isinstance(event, Spoke):
            self.walk.thought = one_line(event.text)
        elif isinstance(event, Joined):
            self.walk.goal, self.walk.fruitless = None, 0
        elif isinstance(event, Skipped):
            self.skipped = True

    def next_step(self, scene: Scene) -> Step:
        walk = self.walk
        if walk.steps >= walk.setup.steps:
            return record(Finished(), Ended(text=pictures.result(walk)))
        if self.skipped:
            return record(walk.attempt(None))
        if scene.seats[CASTAWAY].holder:
            return Wait(
                (CASTAWAY,), "Steer with the arrows, or type up, down, left, right or collect.", ARROWS
            )
        planned = walk.setup.navigation == "planned"
        if walk.goal and not (planned and scene.unanswered):
            return Act(lambda _: [walk.toward_goal()], paced=True)
        if planned:
            return Ask(
                CASTAWAY,
                GoalChoice,
                partial(prompts.choosing_a_goal, scene, walk),
                partial(self._aim, scene, scene.head),
            )
        if walk.fruitless >= _ASSIST_AFTER:
            told = "🧭 The castaway keeps going in circles, so Greenroom walks it to the nearest coin"
            return record(Announced(text=told), Aimed(coin=walk.nearest_coin(), assist=True))
        prompt = partial(prompts.choosing_a_move, scene, walk, walk.fruitless >= _WARN_AFTER)
        return Ask(CASTAWAY, MoveChoice, prompt, partial(self._move, scene, scene.head))

    def setting(self, scene: Scene, seat: Seat) -> Wording:
        return prompts.SETTING.fill()

    def opening(self, scene: Scene) -> Post:
        setup = self.walk.setup
        how = (
            "picks each coin, and code walks it there"
            if setup.navigation == "planned"
            else "picks every move"
        )
        text = (
            f"**{scene.premise}**\nA castaway has {setup.steps} steps in which to collect coins. It {how}.\n\n"
            "Write here to shout advice, or press Steer to take its place."
        )
        return notice(text, JOIN, PAUSE, CONTINUE, STEP, STOP, *IN_PRIVATE)

    def status_panel(self, scene: Scene) -> Post:
        steered = scene.seats[CASTAWAY].holder and not scene.status.over
        return Post.of("status", pictures.status_panel(self.walk), buttons=ARROWS if steered else ())

    def posts(self, scene: Scene, event: Event) -> list[Post]:
        if not isinstance(event, Finished):
            return []
        picture = File("route.png", partial(pictures.route_picture, self.walk))
        return [Post("file", "🗺️ The route", file=picture)]

    def hear(self, scene: Scene, person: Person, heard: list[Event]) -> list[Event]:
        action = folded(heard[0].text) if heard and scene.seat_of(person) else None
        can_move = scene.status.activity != "paused" and self.walk.steps < self.walk.setup.steps
        return (
            [self.walk.attempt(action, person=person)]
            if can_move and action in (*DIRECTIONS, "collect")
            else heard
        )

    def _aim(self, scene: Scene, heard: int, choice: GoalChoice | None, _random: Random) -> Sequence[Event]:
        walk = self.walk
        if choice is None:
            told = "🤔 The castaway can't decide, and heads for the nearest coin"
            return [Announced(text=told), Aimed(coin=walk.nearest_coin(), heard=heard)]
        coin = walk.coins[choice.index % len(walk.coins)]
        return _aloud(scene, Aimed(coin=coin, text=one_line(choice.thought), heard=heard))

    def _move(self, scene: Scene, heard: int, choice: MoveChoice | None, _random: Random) -> Sequence[Event]:
        if choice is None:
            return [self.walk.attempt(None, heard=heard)]
        walked = self.walk.attempt(choice.action, one_line(choice.thought), heard)
        is_a_moment = walked.new_coin or scene.unanswered or not self.walk.steps
        return _aloud(scene, walked) if is_a_moment else [walked]


def _aloud(scene: Scene, thought: Thought) -> list[Event]:
    """With its words as a post, unless they are unfit for one or have been said before. The panel has them anyway."""
    checked = cleaned(thought.text, "stop", scene.voices(CASTAWAY), scene.recent())
    if not isinstance(checked, str):
        return [thought]
    # They are kept once, so that a retry leaves no copy.
    return [thought.model_copy(update={"text": ""}), Spoke(seat=CASTAWAY, text=checked)]
