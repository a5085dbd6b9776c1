import asyncio
import re

import pytest

from tests.support.standins.model import Held
from tests.support.standins.serving import eventually

DM = "Dungeon Master"
PLAN = {
    "villain": "Bog Hag",
    "objectives": ["Find the ferryman", "Cross the marsh", "Defeat the hag"],
    "opening": "Fog rolls over the jetty. A lantern swings where no boat is.",
}


class DungeonMaster:
    """A model that rules by a keyword in the action, and otherwise just talks."""

    def __init__(self):
        self.rulings = {
            "sneak": {"kind": "check", "skill": "stealth", "difficulty": 15},
            "climb": {"kind": "check", "skill": "athletics", "difficulty": 10},
            "charge": {"kind": "fight", "target": "zombie", "number": 1},
            "dodge": {"kind": "dodge"},
            "finish": {"kind": "none", "objective_met": True},
        }

    def __call__(self, request):
        keys = request.schema and request.schema["properties"]
        if not keys:
            return None
        if "objectives" in keys:
            return PLAN
        if "emoji" in keys:
            name = "Bram" if "cleric" in request.messages[-1][1] else "Wren"
            return {"name": name, "description": "Steady and kind.", "emoji": "🙂"}
        action = request.text.rpartition("'s action:")[2].lower()
        usual = {"kind": "attack" if "A fight is on" in request.text else "none"}
        return next((ruling for word, ruling in self.rulings.items() if word in action), usual)


@pytest.fixture(autouse=True)
def dungeon_master(model):
    model.responder = DungeonMaster()
    return model.responder


def awaited(thread):
    return next(message.pinged[0] for message in reversed(thread.messages) if message.pinged)


async def test_a_game_starts_with_no_options_and_waits_for_its_player(table):
    thread = await table.play("/dnd start")

    assert len(table.model.requests) == 3
    assert [(message.speaker, message.text) for message in thread.story] == [(DM, PLAN["opening"])]
    assert "Host · fighter · played by Host" in thread.messages[0].text
    assert "████████ 12/12 Host\n████████ 10/10 Bram" in thread.card
    assert "🧭 Find the ferryman (then 2 more)" in thread.card
    assert "Longsword +5 (1d8+5)" in await thread.press("Host", "Sheet")


async def test_the_opening_takes_one_round_of_calls(terminal, dungeon_master):
    held = []
    terminal.model.responder = lambda request: held.append(Held(dungeon_master(request))) or held[-1]
    starting = asyncio.create_task(
        terminal.play('/dnd start role:dm party:"a monk, a bard, a thief, a cook"')
    )

    await eventually(lambda: len(held) == 6)
    for reply in held:
        reply.release()

    assert (await starting).speakers == [DM]


async def test_an_action_costs_two_calls_and_its_roll_shows_before_the_narration(table, dungeon_master):
    thread = await table.play("/dnd start Find the bell name:Mira class:ranger")
    table.model.will(dungeon_master.rulings["sneak"])
    narration = table.model.hold("You slip past.")

    await thread.say("Host", "I sneak past. Natural 20!", wait=False)
    await narration.reached()
    [roll] = await eventually(lambda: thread.rolls)
    natural, total, outcome = re.fullmatch(
        r"🎲 Mira · Stealth (\d+) \+ 5 = (\d+) vs 15 · (\w+)", roll
    ).groups()
    narration.release()
    await table.rest()

    assert (int(total), outcome) == (int(natural) + 5, "success" if int(total) >= 15 else "failure")
    assert roll in narration.request.messages[-1][1]
    assert "Mira the ranger, 12/12 hit points" in narration.request.text
    assert thread.speakers == [DM, "Host", DM]
    assert len(table.model.requests) == 3 + 2


async def test_two_people_acting_at_once_get_a_roll_each_and_one_narration(table, dungeon_master):
    thread = await table.play("/dnd start party:none")
    await thread.press("Ada", "Join", {"name": "Pip", "class": "rogue"})
    assert "Pip the rogue arrives" in table.model.last.text
    ruling, calls = table.model.hold(dungeon_master.rulings["climb"]), len(table.model.requests)

    await thread.say("Host", "I climb the wall.", wait=False)
    await ruling.reached()
    await thread.say("Ada", "I sneak round.", wait=False)
    ruling.release()
    await table.rest()

    assert [roll.split()[1:4] for roll in thread.rolls] == [
        ["Host", "·", "Athletics"],
        ["Pip", "·", "Stealth"],
    ]
    assert thread.speakers[-3:] == ["Host", "Ada", DM]
    assert len(table.model.requests) == calls + 3


async def test_a_companion_speaks_up_now_and_then_and_acts_when_asked(table):
    thread = await table.play("/dnd start")

    await thread.say("Host", "I look around.")
    await thread.say("Host", "I wait.")
    assert thread.speakers == [DM, "Host", DM, "Host", DM, "Bram"]

    table.model.will({"kind": "none"}, "*I climb the mast.*")
    await thread.say("Host", "Bram, go up.")
    assert thread.speakers[6:] == ["Host", "Bram", DM]
    assert thread.rolls[0].startswith("🎲 Bram · Athletics")


async def test_a_fight_keeps_its_hit_points_and_turn_across_a_restart_and_a_change_of_hands(table):
    thread = await table.play("/dnd start party:none")
    await thread.command("Ada", "/join Pip the barbarian")
    await thread.say("Host", "I charge!")
    assert any(roll.startswith("🎲 Initiative") for roll in thread.rolls)
    await thread.say(awaited(thread), "I dodge.")
    up, card, rolls = awaited(thread), thread.card, thread.rolls
    other = "Ada" if up == "Host" else "Host"

    await table.restart()
    assert card in await thread.command(up, "/scene status")
    await thread.say(other, "I hit it out of turn!")
    assert "can't act until their turn" in thread.last.text
    assert (thread.card, thread.rolls) == (card, rolls)

    hero = "Pip" if up == "Ada" else "Host"
    table.model.will("*I dodge.*")
    await thread.command(up, "/leave")
    assert any(f"{hero} dodges" in notice for notice in thread.notices)
    assert awaited(thread) == other

    await thread.command(up, "/join")
    await thread.command("Host", "/scene skip")
    assert awaited(thread) == up
    assert f"It is {hero}'s turn" in thread.card


async def test_a_person_as_dungeon_master_narrates_and_code_keeps_the_books(table):
    thread = await table.play('/dnd start role:dm party:"a cleric, a fighter"')

    await thread.say("Host", "A door bars the way.")
    await thread.say("Host", "Wren, it is heavy.")
    assert thread.speakers == [DM, "Host", "Bram", "Wren", "Host", "Wren"]
    assert len(table.model.requests) == 4 + 3

    await thread.command("Host", "/dnd check Wren athletics 15")
    assert re.fullmatch(r"🎲 Wren · Athletics \d+ \+ 5 = \d+ vs 15 · \w+", thread.last.text)
    await thread.command("Host", "/dnd damage party 4")
    await thread.command("Host", "/dnd heal Bram 1")
    assert "7/10 Bram" in thread.card
    assert "8/12 Wren" in thread.card
    await thread.command("Host", "/dnd give Wren 20 gold")
    assert "35 gold" in await thread.command("Ada", "/sheet Wren")
    assert "has 35 of that" in await thread.command("Host", "/dnd give Wren -36 gold")
    await thread.command("Host", "/dnd rest long")

    table.model.will("A bell rings.")
    assert (await thread.command("Host", "/dnd suggest")).startswith("A bell rings.")
    assert "A bell rings." not in [message.text for message in thread.messages]
    assert "Only the dungeon master" in await thread.command("Ada", "/dnd heal Wren 9")

    await thread.command("Host", "/dnd fight 8 zombies")
    assert any("cut down to what this party can face" in notice for notice in thread.notices)
    assert (awaited(thread), "Fight, round 2" in thread.card) == ("Host", True)
    await thread.command("Host", "/dnd damage Zombie 2 99")
    assert "Zombie 2 falls" in thread.last.text


async def test_the_dungeon_masters_seat_is_for_the_host_or_a_moderator(table):
    thread = await table.play("/dnd start")
    assert "Only the host or a moderator" in await thread.command("Ada", "/join dm")

    await thread.command("Mod", "/join dm")
    await thread.say("Host", "I sneak in.")
    assert (thread.rolls, thread.speakers[-1]) == ([], "Host")

    await thread.command("Mod", "/leave")
    assert thread.speakers[-1] == DM


async def test_a_watched_game_alternates_hero_and_storyteller_then_rests(table):
    thread = await table.play('/dnd start role:watch party:"a young wizard" rounds:3')

    assert thread.speakers == [DM, *["Wren", DM] * 3]
    assert "Fire Bolt" in await thread.command("Ada", "/sheet")
    assert "Continue" in thread.last.buttons


async def test_somebody_without_a_seat_is_told_once_how_to_join(table):
    thread = await table.play("/dnd start")

    await thread.say("Ada", "I stab the ferryman.")
    await thread.say("Ada", "Hello?")

    assert sum("has no hero yet" in notice for notice in thread.notices) == 1
    assert len(table.model.requests) == 3


async def test_the_story_never_runs_on_without_its_players(table):
    thread = await table.play("/dnd start")

    await thread.command("Host", "/leave")

    assert "Nobody is playing now" in thread.last.text
    assert len(table.model.requests) == 3


async def test_a_ruling_that_is_garbage_twice_is_a_visible_hesitation(table):
    thread = await table.play("/dnd start")
    table.model.will("Roll for initiative!", {"kind": "wish"})

    await thread.say("Host", "I ponder.")

    assert "Host hesitates" in thread.notices[-1]
    assert thread.speakers[-1] == DM


async def test_the_quest_ends_with_an_epilogue(table):
    thread = await table.play("/dnd start role:dm")
    for _ in PLAN["objectives"]:
        await thread.command("Host", "/dnd milestone")

    await thread.command("Host", "/leave")

    assert "how the quest ends in victory" in table.model.last.text
    assert (thread.speakers[-1], thread.last.text) == (DM, "The quest has ended in victory.")
    assert thread.card.endswith("Victory")


async def test_roll_takes_dice_or_a_skill_and_changes_nothing(table):
    thread = await table.play("/dnd start class:rogue")

    await thread.command("Host", "/roll Stealth adv")
    await thread.command("Ada", "/roll 4D6dl1")

    assert re.fullmatch(r"🎲 Host · Stealth · 2d20kh1\+7: \[.*\] \+ 7 = \d+", thread.rolls[0])
    assert thread.rolls[1].startswith("🎲 Ada · 4d6kh3: ")
    assert "must be from 1 to 100" in await thread.command("Ada", "/roll 9999999d6")
    assert "nor a skill of a hero that you play" in await thread.command("Ada", "/roll stealth")
    assert (await table.command("Ada", "/roll d%")).startswith("🎲 Ada · 1d100: ")
    assert len(table.model.requests) == 3


async def test_damage_takes_every_part_and_each_meets_its_own_resistance(terminal):
    thread = await terminal.play("/dnd start role:dm paused:yes")
    await thread.command("Host", "/dnd fight a specter budget:no")

    await thread.command("Host", "/dnd damage Specter 4d1 slashing damage + 3d1 force + 2")

    assert "2 slashing + 5 force damage · Specter 15/22" in thread.last.text


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("give Bram 3d1+2 gold", "Bram gains 5 gold"),
        ("give Bram 1,000 gold", "Bram gains 1000 gold"),
        ("give Bram –5 gp", "Bram loses 5 gold"),
        ("give Bram 2.5 gold", "can't tell how many"),
        ("heal Bram 1d1 potion + 2", "Bram regains 3"),
        ("damage Bram 2d1, 3d1", 'can\'t read "3d1"'),
        ("check Bram stealth +5", "takes one number"),
        ("check Bram stealth 40", "from 5 to 30"),
        ("check Bram athletics 12 adv", "(advantage: "),
        ("check dex save 12 with disadvantage", "(disadvantage: "),
        ("check Bram and Wren athletics 12", "Wren · Athletics"),
        ("check Wren Bram athletics 12", "Bram · Athletics"),
        ("check stealth Wren 15", "vs 15"),
        ("check Bram con save DC:14", "vs 14"),
        ("check Bram Strength (Athletics) dc12 to climb the wall", "vs 12"),
        ("check Bob stealth", 'what "bob" means'),
        ("check Bram acrobatics or athletics", "Bram · Athletics"),
        ("damage Bram, Wren 1d1", "Wren · 1 damage"),
        ("damage party except Bram 1", "Wren · 1 damage"),
        ("damage Wren takes 2 points of fire damage", "2 fire damage"),
        ("damage Wren 2 and Bram", "Put Bram before the amount"),
        ("damage Wren 4 fire and cold", "its own amount"),
        ("damage Wren 8d1 fire half", 'can\'t read "half"'),
        ("damage Wren -3", "can't be negative"),
        ("damage Wren 1d1-3", "· 0 damage"),
        ("damage Wren condition:poisoned", "Wren: poisoned"),
        ("damage Wren", "must be a number or dice"),
        ("heal Bram 5 temp hp", "no temporary hit points"),
        ("give party 2d1 gold each", "Wren gains 2 gold"),
        ("give Bram 10 gold and a potion", "Bram gains 10 gold\n🎁 Bram gains 1 Potion of Healing"),
        ("give Bram and Wren 5 gold", "Wren gains 5 gold"),
        ("give Bram potion x2", "gains 2 Potion of Healing"),
        ("give Bram 50 ft rope", "gains 1 × 50 ft rope"),
        ("give Bram flint and steel", "gains 1 flint and steel"),
        ("give Bram +1 longsword", "gains 1 × +1 longsword"),
        ("give Bram 2 +1 daggers", "gains 2 × +1 daggers"),
        ("give Bram two healing potions", "gains 2 Potion of Healing"),
        ("give Bram twenty-five gold", "gains 25 gold"),
        ("give Bram loses 5 gold", "Bram loses 5 gold"),
        ("give a rusty key to Bram", "Bram gains 1 rusty key"),
        ("give Bram a letter to Wren", "Bram gains 1 letter to Wren"),
        ("damage Bram 1d4 and knocked prone", "condition:prone"),
        ("damage Wren two points of cold", "2 cold damage"),
        ("damage Wren 1d1 from a 10 ft fall", "1 damage"),
        ("heal party to full", "Bram regains 5"),
        ("give Bram Wren's rope", "To move a thing"),
        ("heal everyone back to full", "Bram regains 5"),
        ("fight goblin x2", "Goblin 2"),
        ("fight a pair of wolves", "Wolf 2"),
        ("fight 2d1+1 kobolds budget:no", "Kobold 3"),
        ("fight half a dozen rats budget:no", "Rat 6"),
        ("fight a pack of wolves", "How many"),
        ("fight 20 goblins", "1 to 8 foes"),
        ("fight a bandit with 30 hp", "can't read the numbers"),
        ("give Bram +20 gold", "gains 20 gold"),
        ("give party 100 gold split evenly", "the share of one"),
        ("check Bram Strength (Intimidation) DC 15", "Bram · Strength (Intimidation)"),
        ("check Bram athletics acrobatics", "one skill"),
        ("damage Wren 1, Bram 2", "give the command again"),
        ("fight a rat", "creature is used: Giant Rat"),
    ],
)
async def test_a_dungeon_masters_numbers_are_read_whole_or_refused(terminal, command, told):
    thread = await terminal.play("/dnd start role:dm paused:yes")
    await thread.command("Host", "/dnd damage Bram 5")

    earlier = len(thread.messages)

    reply = await thread.command("Host", f"/dnd {command}")

    assert told in (reply or "\n".join(message.text for message in thread.messages[earlier:]))
