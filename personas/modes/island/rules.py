"""The castaway's walk: what each action does, and all that has been learnt on the way."""

from dataclasses import dataclass, field
from random import Random
from typing import Annotated, Literal

from pydantic import Field

from personas.log.events import Event, Frozen, Person
from personas.modes.island.terrain import DIRECTIONS, SAND, TREE, Cell, Terrain, beside

CASTAWAY = "castaway"
COINS = 3
MOST_STEPS = 1000


class Setup(Frozen):
    """An island's starting state, as its first event stores it."""

    seed: int
    rows: tuple[Annotated[str, Field(pattern=r"^[~.T]{1,16}$")], ...] = Field(min_length=1, max_length=12)
    start: Cell
    coins: tuple[Cell, ...] = Field(min_length=1, max_length=COINS)
    steps: int = Field(ge=1, le=MOST_STEPS)
    navigation: Literal["planned", "stepwise"]

    @classmethod
    def generate(cls, seed: int, steps: int, navigation: Literal["planned", "stepwise"]) -> "Setup":
        terrain = Terrain.generate(random := Random(seed))
        start, *coins = random.sample(terrain.sand, 1 + COINS)
        return cls(
            seed=seed, rows=terrain.rows, start=start, coins=tuple(coins), steps=steps, navigation=navigation
        )


class Thought(Event):
    """The text is what the castaway thought, if it thought."""

    # The last event that it knew of.
    heard: int = 0


class Aimed(Thought, kind="island_aimed"):
    """Code is to walk the castaway to this coin."""

    coin: Cell
    # Code chose it, because the castaway was going in circles.
    assist: bool = False


class Walked(Thought, kind="island_walked"):
    """The castaway took one step."""

    # Whoever steered, if anybody did.
    person: Person | None = None
    action: str
    feedback: str
    to: Cell
    blocked_by: Cell | None = None
    # Where another coin appeared, if one was collected.
    new_coin: Cell | None = None


@dataclass
class Walk:
    """Where the castaway is, has been and is going."""

    setup: Setup
    terrain: Terrain
    route: list[Cell]
    coins: list[Cell]
    steps: int = 0
    collected: list[Cell] = field(default_factory=list)
    steps_to_last_coin: int = 0
    obstacles: set[Cell] = field(default_factory=set)
    # Since the last coin.
    visits: set[Cell] = field(default_factory=set)
    # Steps in a row that reached no cell new since the last coin.
    fruitless: int = 0
    goal: Cell | None = None
    assists: int = 0
    last: Walked | None = None
    thought: str = ""

    @classmethod
    def begin(cls, setup: Setup) -> "Walk":
        return cls(setup, Terrain(setup.rows), [setup.start], list(setup.coins), visits={setup.start})

    @property
    def position(self) -> Cell:
        return self.route[-1]

    def fold(self, event: Thought) -> None:
        self.thought = event.text or self.thought
        if isinstance(event, Aimed):
            self.goal = event.coin
            self.assists += event.assist
        elif isinstance(event, Walked):
            self.steps, self.last = self.steps + 1, event
            self.fruitless = self.fruitless + 1 if event.to in self.visits else 0
            if event.to != self.position:
                self.route.append(event.to)
                self.visits.add(event.to)
            if event.blocked_by:
                self.obstacles.add(event.blocked_by)
            if event.new_coin:
                self.coins[self.coins.index(event.to)] = event.new_coin
                self.collected.append(event.to)
                self.steps_to_last_coin = self.steps
                self.goal, self.fruitless, self.visits = None, 0, {event.to}

    def attempt(
        self, action: str | None, thought: str = "", heard: int = 0, person: Person | None = None
    ) -> Walked:
        """The world's answer. Anything that is no action costs a step, and says so."""
        here = self.position
        walked = Walked(
            action=action or "dither", feedback="", to=here, text=thought, heard=heard, person=person
        )
        outcome: dict[str, object]
        if action == "collect" and here in self.coins:
            outcome = {"feedback": "Coin collected; another has appeared.", "new_coin": self._next_coin()}
        elif action == "collect":
            outcome = {"feedback": "There is no coin here."}
        elif action not in DIRECTIONS:
            outcome = {"feedback": "That is no action. Move up, down, left or right, or collect."}
        elif (ground := self.terrain.at(there := beside(here, action))) != SAND:
            obstacle = "A tree" if ground == TREE else "The sea"
            outcome = {"feedback": f"{obstacle} blocks the way {action}.", "blocked_by": there}
        else:
            outcome = {
                "feedback": "There is a coin here." if there in self.coins else f"Moved {action}.",
                "to": there,
            }
        return walked.model_copy(update=outcome)

    def toward_goal(self) -> Walked:
        assert self.goal
        return self.attempt(next(iter(self.terrain.routes_from(self.position)[self.goal]), "collect"))

    def nearest_coin(self) -> Cell:
        routes = self.terrain.routes_from(self.position)
        return min(self.coins, key=lambda coin: len(routes[coin]))

    def shortest_possible(self) -> int:
        """The fewest steps that collect the same coins in the same order."""
        legs = zip([self.setup.start, *self.collected], self.collected, strict=False)
        return sum(len(self.terrain.routes_from(start)[coin]) + 1 for start, coin in legs)

    def _next_coin(self) -> Cell:
        # From the island's seed, so that every way of playing it meets the same luck.
        random = Random(f"{self.setup.seed}:{len(self.collected)}")
        return random.choice([cell for cell in self.terrain.sand if cell not in self.coins] or self.coins)
