"""Every command and every button, as each kind of person."""

import re
from dataclasses import replace

import pytest

from bot.chat.platform import Invocation, Place
from bot.commands import COMMANDS
from bot.commands.parsing import parse
from bot.platforms.buttons import button_id, read_button
from personas.log.events import Button, Person
from personas.modes import worldbuild
from personas.modes.dnd import game
from personas.modes.island import play
from personas.scene import posts

STRANGER, PLAYER, HOST, MODERATOR = PEOPLE = ("Stranger", "Player", "Host", "Mod")
ANYBODY, IN_CHARGE, SEATED = set(PEOPLE), {HOST, MODERATOR}, {PLAYER}

# In each, the host has no seat and the player has one.
SCENES = {
    "council": (
        "/council Who pays? cast:Auditor,Dreamer paused:yes",
        "/join Auditor",
        "/propose Everybody pays.",
    ),
    "dnd": ("/dnd start role:dm paused:yes", "/scene host @Host"),
    "island": ("/island 3 paused:yes", "/join"),
}
# Whom each command is for, and the scene in which to try it.
TABLE = {
    **dict.fromkeys(
        ("debate Tea?", "chat Hello.", "council Why?", "worldbuild Ice", "dnd start", "island"), ANYBODY
    ),
    **dict.fromkeys(
        ("scenario", "summary", "critique", "judge", "join Dreamer", "roll d6", "secrets"), ANYBODY
    ),
    **dict.fromkeys(("scene status", "scene fork", "scene export", "scene import", "scene halt"), ANYBODY),
    **dict.fromkeys(("persona create Bo", "persona import", "persona adopt", "persona list"), ANYBODY),
    **dict.fromkeys(("persona show Ferryman", "persona export Ferryman", "usage", "forget", "help"), ANYBODY),
    **dict.fromkeys(("memory show", "memory edit Dreamer I keep bees", "memory forget"), ANYBODY),
    "whisper Dreamer psst": ANYBODY,
    "scene set length:long": IN_CHARGE,
    "settings length:long": {MODERATOR},
    **dict.fromkeys(
        ("scene pause", "scene resume", "scene step", "scene stop", "scene host Player"), IN_CHARGE
    ),
    **dict.fromkeys(("scene note Hush", "scene admit 1", "scene retry", "scene restart"), IN_CHARGE),
    **dict.fromkeys(("scene extend", "scene delete", "scene redo"), IN_CHARGE),
    # The player made the last move.
    "scene undo": {*IN_CHARGE, PLAYER},
    "scene skip": IN_CHARGE,
    # The player made this persona.
    "persona delete Ferryman": {PLAYER, MODERATOR},
    **dict.fromkeys(("leave", "vote accept", "propose Nobody pays at all.", "move up"), SEATED),
    "sheet": ANYBODY,
    **dict.fromkeys(("dnd check stealth", "dnd fight a wolf", "dnd damage all 1", "dnd heal all 1"), SEATED),
    **dict.fromkeys(("dnd give all rope", "dnd rest", "dnd milestone", "dnd suggest"), SEATED),
}
DENIAL = re.compile(r"Only |You (don't hold|have no|hold no) .*seat|more minutes")
BUTTONS = [
    *(
        each
        for module in (posts, worldbuild, game, play)
        for each in vars(module).values()
        if isinstance(each, Button)
    ),
    *posts.IN_PRIVATE,
    Button(label="Approve", command="scene admit 1"),
    Button(label="Accept", command="vote accept draft:1"),
    Button(label="Amend", command="propose", asks=("text",)),
]
ALLOWED = {parse(typed)[0]: (typed, people) for typed, people in TABLE.items()}


def test_the_table_has_every_command_and_so_every_button():
    assert set(ALLOWED) == set(COMMANDS)
    assert {parse(button.command)[0] for button in BUTTONS} <= set(ALLOWED)


def kind_for(name):
    return "dnd" if name.startswith("dnd ") or name == "sheet" else "island" if name == "move" else "council"


async def scene_for(table, name):
    start, *deeds = SCENES[kind_for(name)]
    thread = await table.play(start, by=PLAYER if "role:dm" in start else HOST)
    await thread.command(HOST, "/roll d6")
    for deed in deeds:
        assert await thread.command(PLAYER, deed) is None
    await thread.command(PLAYER, "/persona create Ferryman description:Dry")
    return thread


def written(table):
    return [table.rows(f"SELECT count(*) FROM {name}") for name in ("scenes", "events", "shelves", "calls")]


@pytest.mark.parametrize("kind", ["vote", "sheet", "move"], ids=kind_for)
async def test_a_command_that_is_not_theirs_is_refused_and_changes_nothing(chat, kind):
    thread = await scene_for(chat, kind)
    before = written(chat)

    for typed, allowed in (row for name, row in ALLOWED.items() if kind_for(name) == kind_for(kind)):
        for who in ANYBODY - allowed:
            assert DENIAL.search(await thread.command(who, f"/{typed.replace('Player', '@Player')}")), (
                who,
                typed,
            )

    assert written(chat) == before


@pytest.mark.parametrize("name", ALLOWED)
@pytest.mark.slow
async def test_a_command_or_its_button_works_for_just_those_in_the_table_and_never_from_elsewhere(
    terminal, name
):
    typed, allowed = ALLOWED[name]
    given = parse(typed)[1]
    presses = [read_button(button_id("", button)) for button in BUTTONS]
    # By command, and then as each button that gives it.
    ways = [given, *({**given, **press.given} for press in presses if press.command == name)][:2]
    thread = await scene_for(terminal, name)
    scenes = terminal.core.scenes
    place = (await scenes.open(thread.scene)).place

    async def attempt(who, options, where, by_button):
        person = Person(id=f"person:{who}", name=who)
        invocation = Invocation(
            where, person, name, options, who == MODERATOR, thread.scene if by_button else None
        )
        reply = await terminal.core.command(invocation)
        await terminal.rest()
        return reply.text if reply and reply.refused else ""

    before = written(terminal)
    for elsewhere in (replace(place, community="other"), Place("terminal", "local", "another channel")):
        for who in (HOST, MODERATOR):
            assert "belongs somewhere else" in await attempt(who, given, elsewhere, by_button=True)
    assert written(terminal) == before

    for who in sorted(PEOPLE, key=lambda who: who in allowed):
        for by_button, options in enumerate(ways):
            assert bool(DENIAL.search(await attempt(who, options, place, by_button))) == (
                who not in allowed
            ), who
            if who in allowed and allowed != ANYBODY:
                # It may have ended the scene, or given up the seat.
                thread = await scene_for(terminal, name)
                place = (await scenes.open(thread.scene)).place


async def test_a_member_of_another_community_reaches_no_scene_or_persona_by_any_command(terminal):
    thread = await scene_for(terminal, "vote")
    place = replace((await terminal.core.scenes.open(thread.scene)).place, community="other")
    log = terminal.rows("SELECT * FROM events")
    # The same person and the same ids, and a moderator there.
    person, told = Person(id="person:Host", name="Host"), []

    for name, (typed, _) in sorted(ALLOWED.items(), key=lambda item: COMMANDS[item[0]].starts_scene):
        reply = await terminal.core.command(Invocation(place, person, name, parse(typed)[1], moderator=True))
        told.append(f"{reply.text} {reply.file}" if reply else "")
        await terminal.rest()

    assert not any("Who pays" in text or "Dry" in text for text in told)
    assert terminal.rows("SELECT * FROM events WHERE scene = ?", thread.scene) == log
    assert terminal.rows("SELECT name FROM shelves WHERE community = 'terminal:local'") == [("Ferryman",)]


async def test_a_real_click_is_authorised_by_who_clicked(chat):
    thread = await chat.play("/debate Tea? paused:yes rounds:1")

    for label in ("Pause", "Continue", "Step", "Stop"):
        assert "Only the host" in await thread.press(STRANGER, label)
    await thread.press(MODERATOR, "Step")
    await thread.press(HOST, "Stop")

    assert (len(thread.story), thread.last.text) == (1, "Host ended the scene.")
