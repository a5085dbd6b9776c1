"""The island's ground, and finding the way across it."""

import math
from collections import deque
from dataclasses import dataclass
from functools import cached_property
from random import Random

Cell = tuple[int, int]

WATER, SAND, TREE = "~", ".", "T"
DIRECTIONS: dict[str, Cell] = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}

# Discord stops drawing emoji at about 200 a message, and this many fit a phone's width.
_WIDTH, _HEIGHT = 13, 10
_TREES = 0.2
_LEAST_SAND = 40


@dataclass(frozen=True)
class Terrain:
    """An island's map."""

    rows: tuple[str, ...]

    @classmethod
    def generate(cls, random: Random) -> "Terrain":
        while True:
            rough = cls(_rough_rows(random))
            # Pockets that can't be reached are overgrown, so a coin can appear on any sand.
            open_sand = max((rough.routes_from(cell) for cell in rough.sand[::9]), key=len, default={})
            if len(open_sand) >= _LEAST_SAND:
                return cls(
                    tuple(
                        "".join(
                            TREE if it == SAND and (x, y) not in open_sand else it for x, it in enumerate(row)
                        )
                        for y, row in enumerate(rough.rows)
                    )
                )

    @cached_property
    def sand(self) -> list[Cell]:
        return [(x, y) for y, row in enumerate(self.rows) for x, ground in enumerate(row) if ground == SAND]

    def at(self, cell: Cell) -> str:
        x, y = cell
        return self.rows[y][x] if 0 <= y < len(self.rows) and 0 <= x < len(self.rows[y]) else WATER

    def routes_from(self, start: Cell) -> dict[Cell, tuple[str, ...]]:
        """A shortest series of moves to every cell that can be reached."""
        routes: dict[Cell, tuple[str, ...]] = {start: ()}
        frontier = deque([start])
        while frontier:
            here = frontier.popleft()
            for direction in DIRECTIONS:
                if (there := beside(here, direction)) not in routes and self.at(there) == SAND:
                    routes[there] = (*routes[here], direction)
                    frontier.append(there)
        return routes


def beside(cell: Cell, direction: str) -> Cell:
    dx, dy = DIRECTIONS[direction]
    return cell[0] + dx, cell[1] + dy


def _rough_rows(random: Random) -> tuple[str, ...]:
    """An oval whose shore is bent by a few waves, ringed by water."""
    waves = [(lobes, random.uniform(0.03, 0.13), random.uniform(0, math.tau)) for lobes in (2, 3, 5)]

    def ground(x: int, y: int) -> str:
        east, south = (x - (_WIDTH - 1) / 2) / (_WIDTH / 2 - 1), (y - (_HEIGHT - 1) / 2) / (_HEIGHT / 2 - 1)
        bearing = math.atan2(south, east)
        shore = 1 + sum(height * math.sin(lobes * bearing + phase) for lobes, height, phase in waves)
        if x in (0, _WIDTH - 1) or y in (0, _HEIGHT - 1) or math.hypot(east, south) > shore:
            return WATER
        return TREE if random.random() < _TREES else SAND

    return tuple("".join(ground(x, y) for x in range(_WIDTH)) for y in range(_HEIGHT))
