"""/dnd start: the quest, the dungeon master and the party, in one round of calls."""

import asyncio
from typing import Annotated, Any, Literal

from pydantic import Field

from personas.cast.invention import Invention, as_persona, invention_of, split_cast
from personas.cast.persona import MASK, Persona
from personas.documents.excerpts import excerpt, query_of
from personas.keywords import keywords
from personas.llm.answers import Answer
from personas.llm.profiles import ModelProfile
from personas.llm.prompt import Prompt
from personas.llm.replies import Expectation, Finish, Flaw
from personas.llm.voices import Voices
from personas.log.events import Event, Opened, Seat, Spoke
from personas.modes.dnd.engine.heroes import LARGEST_PARTY, new_hero
from personas.modes.dnd.engine.world import DM, World
from personas.modes.dnd.game import Game
from personas.modes.dnd.joining import OwnHeroOptions, free_class, hero_name, hero_seat
from personas.modes.dnd.srd.rulebook import CLASS_NAMES, ClassName, named, rulebook
from personas.modes.mode import OpeningContext
from personas.modes.start_options import SceneOptions
from personas.refusal import Refusal
from personas.scene.options import Option
from personas.scene.state import Scene
from personas.text import clip, distinct, folded, one_line, shorten, tokens

_QUESTS = (
    "Find out why the bells of the drowned village have started ringing again",
    "Bring back the miller's daughter, who followed a lantern into the marsh",
    "Recover the salt merchants' ledger from a tower that wasn't there last week",
    "Stop whatever is digging up toward the cellars of the mountain inn",
)
_PARTIES = {"player": "a cleric", "dm": "a fighter, a rogue, a cleric", "watch": "a fighter, a cleric"}
_WATCHED_ROUNDS = 12
_LONGEST_OPENING = 1200
_DM_NAME = "Dungeon Master"

_PLANNER = "You plan short Dungeons & Dragons adventures with concrete places, people and dangers. {language}"
_PLAN = """\
{brief}The quest is: "{quest}"

Plan it. The last objective is to defeat the villain."""
_PLAIN_OBJECTIVES = (
    "Learn what lies behind the trouble",
    "Find the way to its source",
    "Face whoever is behind it",
)
_PLAIN_OPENING = (
    "The party meets at a roadside inn at dusk, to begin its quest. The innkeeper knows something."
)


class DndOptions(OwnHeroOptions, SceneOptions):
    quest: Annotated[str | None, Option("What the party sets out to do", most=Opened.longest)] = None
    role: Annotated[Literal["player", "dm", "watch"], Option("Your own part in the game")] = "player"
    party: Annotated[
        str | None, Option("The heroes that personas play, with commas between", most=1000, suggest="cast")
    ] = None
    rounds: Annotated[int | None, Option("Narrations before the game rests", most=1000)] = None


class Plan(Answer):
    """A model's outline of a quest."""

    villain: str = Field(
        description="The creature behind it all, in one to three words.", min_length=2, max_length=40
    )
    objectives: list[Annotated[str, Field(min_length=3, max_length=140)]] = Field(
        description="Three to five short goals in order, each starting with a verb.",
        min_length=3,
        max_length=5,
    )
    opening: str = Field(
        description="The first scene in three or four sentences, told to the players as 'you': one "
        "place, one person, and something that is happening now.",
        min_length=20,
        max_length=_LONGEST_OPENING,
    )


class HeroInvention(Invention):
    """A model's idea of a hero."""

    character_class: ClassName = Field(description="The class that fits them best.", default="fighter")


async def prepare(options: DndOptions, context: OpeningContext) -> list[Event]:
    background = context.brief or next((each.first_words for each in context.documents), "")
    quest = options.quest or shorten(background.partition("\n")[0], 300) or context.random.choice(_QUESTS)
    plays = options.role == "player"
    if not plays and (options.name or options.class_):
        raise Refusal(
            f"`name` and `class` are for your own hero, and with `role:{options.role}` you have none."
        )
    default = "a fighter" if plays and options.class_ == "cleric" else _PARTIES[options.role]
    wishes = (
        []
        if plays and folded(options.party or "") == "none"
        else split_cast(options.party or default, context.library, fewest=1)
    )
    if len(wishes) + plays > LARGEST_PARTY:
        raise Refusal(f"A party has at most {LARGEST_PARTY} heroes, yours included.")

    plan, narrator, party = await asyncio.gather(
        _plan(quest, context),
        _narrator(quest, context),
        asyncio.gather(*(_hero(wish, quest, context) for wish in wishes)),
    )
    seats = [
        Seat(
            id=DM,
            persona=narrator,
            holder=context.host if options.role == "dm" else None,
            in_character=True,
        )
    ]
    classes = [character_class for _, character_class in party]
    if plays:
        classes.insert(0, options.class_ or free_class(classes))
        name = distinct(hero_name(options.name or context.host.name), [_DM_NAME])
        seats.append(hero_seat("s1", name, classes[0], context.host))
    for persona, character_class in party:
        name = distinct(hero_name(persona.name), (seat.persona.name for seat in seats))
        emoji = rulebook().classes[character_class].emoji if persona.emoji == MASK else persona.emoji
        dressed = persona.model_copy(update={"name": name, "tagline": character_class, "emoji": emoji})
        seats.append(Seat(id=f"s{len(seats)}", persona=dressed, in_character=True))

    heroes = {
        s.id: new_hero(s.id, s.persona.name, character_class)
        for s, character_class in zip(seats[1:], classes, strict=True)
    }
    objectives = list(dict.fromkeys(one_line(each).rstrip(".") for each in plan.objectives)) if plan else []
    world = World(
        heroes=heroes,
        objectives=objectives if len(objectives) >= 3 else list(_PLAIN_OBJECTIVES),
        villain=_villain(plan),
    )
    watched = options.role == "watch"
    setup = {"world": world.model_dump(exclude_none=True), "watched": watched}
    opened = context.opened(
        options, quest, seats, options.rounds or (_WATCHED_ROUNDS if watched else None), setup
    )
    return [opened, Spoke(seat=DM, text=_opening(plan, seats, context.writer.context.profile))]


async def _plan(quest: str, context: OpeningContext) -> Plan | None:
    writer, room = context.writer, context.writer.context.room
    talk = clip(context.brief, room // 4 if context.documents else room // 2)
    filed = excerpt(context.documents, query_of(keywords(quest), ()), room * 2 // 3 - tokens(talk))
    brief = f"The background:\n{talk}\n{filed}".rstrip() + "\n\n" if talk or filed else ""
    system = _PLANNER.format(language=writer.context.language_rule("the quest"))
    cue = _PLAN.format(brief=brief, quest=clip(quest, room // 6))
    return await writer.answer(Prompt(system, cue, reply_tokens=900, deliberates=True), Plan)


async def _narrator(quest: str, context: OpeningContext) -> Persona:
    wish = "the dungeon master who narrates this game, and their style of telling it"
    invention = await invention_of(wish, Invention, context.writer, quest, context.documents)
    style = f" Your manner: {invention.description}" if invention else ""
    return Persona(name=_DM_NAME, emoji="🐉", description=f"You are a vivid, fair storyteller.{style}")


async def _hero(wish: str, quest: str, context: OpeningContext) -> tuple[Persona, str]:
    character_class = named(CLASS_NAMES, wish)
    if persona := context.library.get(folded(wish)):
        return persona, character_class or named(CLASS_NAMES, persona.description) or context.random.choice(
            CLASS_NAMES
        )
    invention = await invention_of(wish, HeroInvention, context.writer, quest, context.documents)
    return as_persona(wish, invention), character_class or (
        invention.character_class if invention else "fighter"
    )


def _villain(plan: Plan | None) -> str:
    """A description where a name was asked for would make an absurd line in the final fight."""
    called = one_line(plan.villain) if plan else ""
    return (
        called
        if 0 < len(called) <= 30 and len(called.split()) <= 4
        else named(rulebook().monsters, called) or "Warlord"
    )


def _opening(plan: Plan | None, seats: list[Seat], profile: ModelProfile) -> str:
    voices = Voices(_DM_NAME, tuple(seat.persona.name for seat in seats[1:]))
    if plan is None:
        return _PLAIN_OPENING
    # A model that a grammar held to the schema's limit stopped in mid-sentence.
    finish: Finish = "length" if len(plan.opening) >= _LONGEST_OPENING else "stop"
    checked = profile.check(plan.opening, finish, Expectation(voices), set(Flaw))
    return _PLAIN_OPENING if isinstance(checked, Flaw) else checked.text


def public_setup(scene: Scene) -> dict[str, Any]:
    """Without the objectives ahead, or the villain before the last fight. Plain ones stand in, so it still plays."""
    assert isinstance(scene.play, Game)
    world, setup = scene.play.world, scene.opened.setup
    if world.outcome:
        return setup
    known = world.objectives[: world.objectives_met + 1]
    ahead = len(world.objectives) - len(known)
    plain = [*[_PLAIN_OBJECTIVES[-2]] * ahead, _PLAIN_OBJECTIVES[-1]][-ahead:] if ahead else []
    villain = world.villain if world.fight and world.fight.climax else _villain(None)
    return {**setup, "world": {**setup["world"], "objectives": [*known, *plain], "villain": villain}}
