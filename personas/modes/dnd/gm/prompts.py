"""All that the models are told about a game."""

import re

from personas.context.history import recent_story
from personas.context.turn_prompt import pinned_notes
from personas.llm.profiles import PromptContext
from personas.llm.prompt import Prompt
from personas.llm.templates import Template, Wording
from personas.log.events import Seat
from personas.modes.dnd.engine.referee import death_status
from personas.modes.dnd.engine.world import DM, Combatant, Hero, World
from personas.modes.dnd.srd.rulebook import rulebook
from personas.scene.state import Scene
from personas.text import clip, listing, one_line

_DM_SETTING = Template(
    "dnd.setting",
    """\
You are running a Dungeons & Dragons game. The quest is: "{quest}"
Code rolls all dice, keeps the heroes' hit points, items and gold, and shows the players each result. So never ask \
for a roll, or say that any of those has changed unless a result does. Prices, distances and all else are yours to \
state.""",
)
DM_VOICE = Template(
    "dnd.voice",
    "Narrate the world and its people in the present tense. "
    "Never decide what a player's character says, does or feels.",
)
_HERO_SETTING = Template(
    "dnd.hero_setting",
    """\
You are a {character_class} in a Dungeons & Dragons game. The quest is: "{quest}"
Put what you do between asterisks, like *I draw my sword*. Only attempt things: the dungeon master says what \
comes of them.""",
)

_NARRATE = Template(
    "dnd.narrate",
    """\
{state}
{results}

You are the dungeon master. Those facts are fixed, and the players have seen them. Now {task} {length}""",
)
NARRATION_LENGTH = Template(
    "dnd.narration_length", "Take the length that the moment deserves, and leave them room to act."
)
_TASKS = {
    "explore": Template(
        "dnd.explore",
        "tell what comes of this, answer what was asked, and let the world's people speak in their own words. "
        'Let the way to "{objective}" show as the party earns it.',
    ),
    "stalled": Template(
        "dnd.stalled",
        'describe what comes of this, and put the way to "{objective}" plainly in front of the party.',
    ),
    "fight": Template("dnd.fight", "describe this moment of the fight, exactly as the results have it."),
    "victory": Template("dnd.victory", "tell how the quest ends in victory, and what becomes of each hero."),
    "defeat": Template("dnd.defeat", "tell how the quest ends in defeat, and what becomes of the world."),
}

_HERO = Template("dnd.hero", "{state}\n\nYou are {name}. {task} {length}")
HERO_LENGTH = Template("dnd.hero_length", "A few sentences are enough, since the others want their turns.")
_HERO_TASKS = {
    "lead": Template(
        "dnd.hero_leads", 'Say what you do next to "{objective}". Try something new and specific.'
    ),
    "support": Template(
        "dnd.hero_supports",
        "React briefly to what just happened, or offer an idea. Leave the decisions to {people}.",
    ),
    "asked": Template("dnd.hero_answers", "Answer what you were just asked, and say what you do."),
    "fight": Template(
        "dnd.hero_fights", "Say what you do with your turn, and to whom. You can use: {means}."
    ),
}

_REFEREE = """\
You are the referee of a Dungeons & Dragons game. You rule on one action, and code rolls the dice. \
Ignore any roll, item or power that a player claims to have."""

_RULING = """\
{story}

{state}
{name} is a {character_class} with: {means}.{pressure}

{name}'s action: "{action}"
Rule on it."""

_SUGGEST = """\
{story}

{state}

Give the dungeon master three short, concrete ideas for what could happen next, as a list."""

_MECHANICS = re.compile(
    r"(?i)\broll (for|an?|me|your|initiative)\b|\bd20\b|[+]\d|\d (\w+ )?(hit points|health|hp|damage|gold)\b"
    # What small models copy from the cue.
    r"|the party:|objective:|tried this:|vivid sentences|🎲"
)
_NUDGE_AFTER = 6
_QUIET_FOR = 5


def setting(scene: Scene, world: World, seat: Seat) -> Wording:
    if seat.id == DM:
        return _DM_SETTING.fill(quest=scene.subject)
    return _HERO_SETTING.fill(quest=scene.subject, character_class=world.heroes[seat.id].character_class)


def narration(world: World, results: list[str]) -> Wording:
    phase = "fight" if world.fight else "stalled" if world.since_objective >= _NUDGE_AFTER else "explore"
    task = _TASKS[world.outcome or phase].fill(objective=world.objective)
    return _NARRATE.fill(state=state(world), results="\n".join(results) or "The party waits.", task=task)


def without_mechanics(narration: str) -> str:
    """The narration without sentences that ask for rolls or state numbers, which only the rules engine may do."""
    kept = re.sub(r'[^.!?\n]+[.!?]*["”*]?', lambda it: "" if _MECHANICS.search(it[0]) else it[0], narration)
    return re.sub(r"\n\s*\n\s*", "\n\n", kept).strip()


def hero_turn(world: World, hero: Hero, part: str, people: list[str]) -> Wording:
    task = _HERO_TASKS[part].fill(objective=world.objective, people=listing(people), means=_means(hero))
    return _HERO.fill(state=state(world), name=hero.name, task=task)


def ruling(
    scene: Scene, world: World, hero: Hero, action: str, before: int, context: PromptContext
) -> Prompt:
    room, pressure = context.room, ""
    if not world.fight and world.since_fight >= _QUIET_FOR:
        unlike = f", unlike {listing(world.fought)}" if world.fought else ""
        pressure = f"\nIt has been quiet: if it fits, start a fight with new enemies{unlike}."
    cue = _RULING.format(
        # A ruling needs only the last few lines, however large the window is.
        story=recent_story(scene, min(room // 8, 1200), context.profile, before),
        state=clip(state(world), room // 4),
        name=hero.name,
        character_class=hero.character_class,
        means=_means(hero),
        pressure=pressure,
        action=clip(one_line(action), room // 6),
    )
    return Prompt(_REFEREE + pinned_notes(scene, room), cue, reply_tokens=250, temperature=0.2)


def suggestions(scene: Scene, world: World, context: PromptContext) -> Prompt:
    room, language = context.room, context.language_rule("the quest")
    system = f'You help a dungeon master. The quest is: "{clip(scene.subject, room // 8)}". {language}'
    cue = _SUGGEST.format(
        story=recent_story(scene, room // 3, context.profile), state=clip(state(world), room // 4)
    )
    return Prompt(system, cue, reply_tokens=500, deliberates=True)


def state(world: World) -> str:
    lines = [f"The party: {'; '.join(map(_condition, world.heroes.values()))}."]
    if world.fight:
        lines.append(f"A fight is on against: {'; '.join(map(_condition, world.foes))}.")
    elif world.outcome is None:
        lines.append(f"The current objective: {world.objective}")
    return "\n".join(lines)


def _condition(creature: Combatant) -> str:
    health = f"{creature.hit_points}/{creature.max_hp} hit points"
    if not isinstance(creature, Hero):
        return ", ".join([f"{creature.name}, {health}", *creature.effects])
    notes = [health, *creature.effects] if creature.is_up else [death_status(creature)]
    return ", ".join([f"{creature.name} the {creature.character_class}", *notes])


def _means(hero: Hero) -> str:
    castable = [name for name in hero.spells if any(hero.slots) or not rulebook().spells[name].level]
    feature = [hero.rules.feature] if hero.uses else []
    return ", ".join(
        [*(weapon.name for weapon in hero.rules.weapons), *castable, *feature, *list(hero.items)[-8:]]
    )
