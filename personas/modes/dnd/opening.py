"""/dnd start: the quest, the dungeon master and the party, in one round of calls."""

import asyncio
from typing import Annotated, Literal

from pydantic import Field

from personas.answers import Answer
from personas.casting import Invention, as_persona, invention_of, split_cast
from personas.events import Event, Opened, Seat, Spoke
from personas.modes.dnd.heroes import LARGEST_PARTY, new_hero
from personas.modes.dnd.joining import OwnHeroOptions, free_calling, hero_name, hero_seat
from personas.modes.dnd.rulebook import CALLINGS, Calling, named, rulebook
from personas.modes.dnd.world import DM, World
from personas.modes.mode import Backstage, SceneOptions
from personas.options import Option
from personas.persona import MASK, Persona
from personas.prompt import Prompt, language_rule
from personas.refusal import Refusal
from personas.replies import Voices, check_reply
from personas.text import clip, distinct, folded, one_line, shorten

_QUESTS = (
    "Find out why the bells of the drowned village have started ringing again",
    "Bring back the miller's daughter, who followed a lantern into the marsh",
    "Recover the salt merchants' ledger from a tower that wasn't there last week",
    "Stop whatever is digging up toward the cellars of the mountain inn",
)
_PARTIES = {"player": "a cleric", "dm": "a fighter, a rogue, a cleric", "watch": "a fighter, a cleric"}
_WATCHED_ROUNDS = 12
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
        max_length=1200,
    )


class HeroInvention(Invention):
    calling: Calling = Field(description="The class that fits them best.", default="fighter")


async def prepare(options: DndOptions, backstage: Backstage) -> list[Event]:
    quest = (
        options.quest or shorten(backstage.brief.partition("\n")[0], 300) or backstage.random.choice(_QUESTS)
    )
    plays = options.role == "player"
    if not plays and (options.name or options.class_):
        raise Refusal(
            f"`name` and `class` are for your own hero, and with `role:{options.role}` you have none."
        )
    default = "a fighter" if plays and options.class_ == "cleric" else _PARTIES[options.role]
    wishes = (
        []
        if plays and folded(options.party or "") == "none"
        else split_cast(options.party or default, fewest=1)
    )
    if len(wishes) + plays > LARGEST_PARTY:
        raise Refusal(f"A party has at most {LARGEST_PARTY} heroes, yours included.")

    plan, narrator, party = await asyncio.gather(
        _plan(quest, options, backstage),
        _narrator(quest, options, backstage),
        asyncio.gather(*(_hero(wish, quest, options, backstage) for wish in wishes)),
    )
    seats = [
        Seat(
            id=DM,
            persona=narrator,
            holder=backstage.host if options.role == "dm" else None,
            in_character=True,
        )
    ]
    callings = [calling for _, calling in party]
    if plays:
        callings.insert(0, options.class_ or free_calling(callings))
        name = distinct(hero_name(options.name or backstage.host.name), [_DM_NAME])
        seats.append(hero_seat("s1", name, callings[0], backstage.host))
    for persona, calling in party:
        name = distinct(hero_name(persona.name), (seat.persona.name for seat in seats))
        emoji = rulebook().classes[calling].emoji if persona.emoji == MASK else persona.emoji
        dressed = persona.model_copy(update={"name": name, "tagline": calling, "emoji": emoji})
        seats.append(Seat(id=f"s{len(seats)}", persona=dressed, in_character=True))

    heroes = {
        s.id: new_hero(s.id, s.persona.name, calling) for s, calling in zip(seats[1:], callings, strict=True)
    }
    objectives = list(dict.fromkeys(one_line(each).rstrip(".") for each in plan.objectives)) if plan else []
    world = World(
        heroes=heroes,
        objectives=objectives if len(objectives) >= 3 else list(_PLAIN_OBJECTIVES),
        villain=_villain(plan),
    )
    watched = options.role == "watch"
    setup = {"world": world.model_dump(exclude_none=True), "watched": watched}
    opened = backstage.opened(
        options, quest, seats, options.rounds or (_WATCHED_ROUNDS if watched else None), setup
    )
    return [opened, Spoke(seat=DM, text=_opening(plan, seats))]


async def _plan(quest: str, options: DndOptions, backstage: Backstage) -> Plan | None:
    writer = backstage.writer
    brief = f"The background:\n{clip(backstage.brief, writer.room // 3)}\n\n" if backstage.brief else ""
    system = _PLANNER.format(language=language_rule(options.language, "the quest"))
    cue = _PLAN.format(brief=brief, quest=clip(quest, writer.room // 6))
    return await writer.answer(Prompt(system, cue, reply_tokens=900), Plan)


async def _narrator(quest: str, options: DndOptions, backstage: Backstage) -> Persona:
    wish = "the dungeon master who narrates this game, and their style of telling it"
    invention = await invention_of(wish, Invention, backstage.writer, quest, options.language)
    style = f" Your manner: {invention.description}" if invention else ""
    return Persona(name=_DM_NAME, emoji="🐉", description=f"You are a vivid, fair storyteller.{style}")


async def _hero(wish: str, quest: str, options: DndOptions, backstage: Backstage) -> tuple[Persona, str]:
    calling = named(CALLINGS, wish)
    if persona := backstage.library.get(folded(wish)):
        return persona, calling or named(CALLINGS, persona.description) or backstage.random.choice(CALLINGS)
    invention = await invention_of(wish, HeroInvention, backstage.writer, quest, options.language)
    return as_persona(wish, invention), calling or (invention.calling if invention else "fighter")


def _villain(plan: Plan | None) -> str:
    """A description where a name was asked for would make an absurd line in the final fight."""
    called = one_line(plan.villain) if plan else ""
    return (
        called
        if 0 < len(called) <= 30 and len(called.split()) <= 4
        else named(rulebook().monsters, called) or "Warlord"
    )


def _opening(plan: Plan | None, seats: list[Seat]) -> str:
    voices = Voices(_DM_NAME, tuple(seat.persona.name for seat in seats[1:]))
    # A model that ran into the schema's limit stopped in mid-sentence.
    checked = check_reply(plan.opening, "length", voices) if plan else None
    return checked if isinstance(checked, str) else _PLAIN_OPENING
