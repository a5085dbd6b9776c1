"""All that the castaway is told, and what it may answer."""

from string import ascii_uppercase

from pydantic import Field, field_validator

from personas.context.documents import USE_OF_DOCUMENTS
from personas.context.turn_prompt import pinned_notes, secrets_of
from personas.documents.excerpts import excerpt, query_of
from personas.llm.answers import Answer
from personas.llm.profiles import PromptContext
from personas.llm.prompt import Prompt
from personas.llm.templates import Template
from personas.modes.island.rules import CASTAWAY, COINS, Walk
from personas.modes.island.terrain import DIRECTIONS, Cell, beside
from personas.scene.state import Scene
from personas.text import clip, counted

SETTING = Template(
    "island.setting",
    "You are alone on a small island of sand and trees, collecting coins. People far away may shout advice.",
)

_SYSTEM = "You are {name}. {description} {setting}{language}{style}{notes}"

_GOAL = """\
You have {score}, and {left} steps left. The coins that you can see:
{coins}
{advice}
Think aloud, then choose a coin to walk to."""

_MOVE = """\
Obstacles that you have met: {obstacles}
Cells that you have visited: {visited}
You are at {position}. {feedback}
{coins}
{neighbours}{warning}{advice}
Think aloud, then choose one action."""

_WARNING = "\nYou are going in circles. Try a direction that you have not tried from here."
_LETTERS = ascii_uppercase[:COINS]


class Thinking(Answer):
    """An answer that begins with the castaway's thought."""

    thought: str = Field(description="One short sentence, in the first person.", max_length=160)


class GoalChoice(Thinking):
    """The castaway's choice of a coin to walk to."""

    coin: str = Field(
        description="The coin to walk to.", pattern=f"^[{_LETTERS}]$", json_schema_extra={"enum": [*_LETTERS]}
    )

    @property
    def index(self) -> int:
        return _LETTERS.index(self.coin)


class MoveChoice(Thinking):
    """The castaway's choice of its next action."""

    # Any text passes validation: an unknown action gets feedback from the game, not a second model call.
    action: str = Field(description="What you do.", json_schema_extra={"enum": [*DIRECTIONS, "collect"]})

    @field_validator("action")
    @classmethod
    def _plainly(cls, action: str) -> str:
        return action.lower().removeprefix("move").strip(" _.")[:20]


def choosing_a_goal(scene: Scene, walk: Walk, context: PromptContext) -> Prompt:
    routes = walk.terrain.routes_from(walk.position)
    coins = (
        f"{letter}: {counted(len(routes[coin]), 'step')} away ({offset(walk.position, coin)})"
        for letter, coin in zip(_LETTERS, walk.coins, strict=False)
    )
    cue = _GOAL.format(
        score=counted(len(walk.collected), "coin"),
        left=walk.setup.steps - walk.steps,
        coins="\n".join(coins),
        advice=_advice(scene, context),
    )
    return prompt(scene, cue, context)


def choosing_a_move(scene: Scene, walk: Walk, circling: bool, context: PromptContext) -> Prompt:
    room = context.room
    cue = _MOVE.format(
        obstacles=clip(_cells(sorted(walk.obstacles)), room // 4),
        visited=clip(_cells(list(dict.fromkeys(walk.route))), room // 4),
        position=_cells([walk.position]),
        feedback=walk.last.feedback if walk.last else "You have just woken.",
        coins=coins_in_sight(walk),
        neighbours=" ".join(_neighbour(walk, direction) for direction in DIRECTIONS),
        warning=_WARNING * circling,
        advice=_advice(scene, context),
    )
    return prompt(scene, cue, context)


def prompt(scene: Scene, cue: str, context: PromptContext) -> Prompt:
    persona, language, room = scene.opened.seats[0].persona, context.settings.language, context.room
    system = _SYSTEM.format(
        name=persona.name,
        description=clip(persona.description, 100),
        setting=context.profile.word(SETTING),
        notes=pinned_notes(scene, room),
        language=f" Think in {language}." if language else "",
        style=f" Think in this style: {style}" if (style := context.settings.style) else "",
    )
    secrets = secrets_of(scene, CASTAWAY, frozenset(), room // 8)
    query = query_of(frozenset(), [line.text for line in scene.unanswered])
    if documents := excerpt(scene.story.documents, query, room // 3):
        system = f"{system}\n\n{context.profile.word(USE_OF_DOCUMENTS)}\n{documents}"
    return Prompt(
        system, f"{secrets}\n\n{cue}".lstrip(), reply_tokens=200, temperature=context.settings.temperature
    )


def coins_in_sight(walk: Walk) -> str:
    if walk.position in walk.coins:
        return "A coin is at your feet: collect it."
    x, y = walk.position
    nearest, *others = sorted(walk.coins, key=lambda coin: abs(coin[0] - x) + abs(coin[1] - y))
    return f"The nearest coin is {offset(walk.position, nearest)}. Others are at {_cells(others)}."


def offset(start: Cell, end: Cell) -> str:
    east, south = end[0] - start[0], end[1] - start[1]
    legs = ((east, "right" if east > 0 else "left"), (south, "down" if south > 0 else "up"))
    return " and ".join(f"{abs(distance)} {direction}" for distance, direction in legs if distance) or "here"


def _neighbour(walk: Walk, direction: str) -> str:
    if (cell := beside(walk.position, direction)) in walk.obstacles:
        return f"{direction.title()} is blocked."
    return f"{direction.title()} is {'where you have been' if cell in walk.visits else 'untried'}."


def _advice(scene: Scene, context: PromptContext) -> str:
    heard, attribute = scene.unanswered[-5:], context.profile.attribute
    return "".join(
        f"\n{attribute(line.speaker, clip(line.text, context.room // 5 // len(heard)))}" for line in heard
    )


def _cells(cells: list[Cell]) -> str:
    return " ".join(f"{x},{y}" for x, y in cells) or "none"
