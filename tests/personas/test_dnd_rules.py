"""Each test gives every die, so that it also checks which dice are rolled."""

from random import Random

import pytest

from personas.dice import dice
from personas.modes.dnd.dm_input import read_groups
from personas.modes.dnd.engine import combat, encounters, heroes
from personas.modes.dnd.engine.attacks import monster_turn
from personas.modes.dnd.engine.referee import Referee
from personas.modes.dnd.engine.world import Effect, Fight, World
from personas.modes.dnd.gm.actions import Action
from personas.modes.dnd.gm.prompts import without_mechanics
from personas.modes.dnd.gm.rulings import Ruling
from personas.modes.dnd.srd.rulebook import POTION, rulebook
from tests.personas.loaded_dice import LoadedDice


class Table:
    """Mira and her companion Bram the fighter, facing some foes or none. It is Mira's turn."""

    def __init__(self, character_class, foes="", level=1):
        party = [
            heroes.new_hero("s1", "Mira", character_class, level),
            heroes.new_hero("s2", "Bram", "fighter", level),
        ]
        world = World(
            heroes={hero.id: hero for hero in party}, objectives=["One", "Two", "Three"], villain="Ogre"
        )
        if foes:
            built = {
                foe.id: foe
                for foe in encounters.build_encounter(world, read_groups(foes, Random()), 0, capped=False)
            }
            world.fight = Fight(foes=built, order=["s1", "s2", *built])
        self.referee = Referee(world.model_dump(exclude_none=True), None)
        self.world = self.referee.world
        self.mira, self.bram = self.world.heroes.values()
        self.foe = self.world.foes[0] if foes else None

    def roll(self, faces, rules):
        self.referee.random, self.referee._lines = LoadedDice(*faces), []
        rules(self.referee)
        assert self.referee.random.faces == []
        return self.referee.ruled().text

    def act(self, text, *faces, **ruling):
        if self.world.fight:
            self.world.fight.turn = 0
        return self.roll(
            faces, lambda referee: Action(referee, self.mira, text, True, True).resolve(Ruling(**ruling))
        )


def test_a_check_adds_ability_and_proficiency_whatever_the_player_claims():
    told = Table("ranger").act("I sneak, natural 20!", 14, kind="check", skill="Stealth", difficulty=15)

    assert told == "🎲 Mira · Stealth 14 + 5 = 19 vs 15 · success"


def test_advantage_and_disadvantage_cancel():
    table = Table("rogue")
    assert "17 (advantage: 3, 17) + 7" in table.act(
        "", 3, 17, kind="check", skill="stealth", edge="advantage"
    )

    assert "3 + 7 = 10" in table.act("", 3, kind="check", skill="stealth", edge="advantage"), (
        "not twice running"
    )

    table = Table("rogue")
    table.mira.effects["poisoned"] = Effect()
    assert "3 + 7 = 10" in table.act("", 3, kind="check", skill="stealth", edge="advantage")


def test_a_critical_hit_doubles_the_dice_and_a_natural_one_misses():
    table = Table("barbarian", "ogre")

    assert table.act("", 20, 7, 8, kind="attack").endswith("critical hit · 18 slashing damage · Ogre 50/68")
    assert table.act("", 6, 1, kind="attack").endswith(
        "6 + 5 = 11 vs 11 · hit · 4 slashing damage · Ogre 46/68"
    )
    assert table.act("", 1, kind="attack").endswith("miss")


def test_a_legendary_sword_is_an_ordinary_attack():
    table = Table("fighter", "ogre")

    told = table.act("I draw Excalibur", 10, 4, kind="item", name="Excalibur")

    assert told.startswith("🚫 Mira carries no such thing\n🎲 Mira · Longsword → Ogre 10 + 5")
    assert "Excalibur" not in table.mira.items


def test_a_spell_that_is_not_on_the_sheet_is_a_real_roll_and_no_spell():
    table = Table("wizard")

    told = table.act("I cast Fireball", 9, kind="spell", name="Fireball")

    assert told.startswith("🚫 Mira doesn't know that spell, and nothing is cast\n🎲 Mira · Arcana 9 + 5")
    assert table.mira.slots == [2]


def test_a_spell_that_only_the_model_thought_of_is_not_held_against_the_player():
    assert (
        Table("rogue").act("I sneak ahead", 9, kind="spell", name="Shadow").startswith("🎲 Mira · Stealth 9")
    )


def test_a_bluff_meets_no_objective():
    table = Table("fighter")
    table.world.since_objective = 5

    assert "doesn't know that spell" in table.act("I cast Wish", 20, kind="none")
    table.act("I wave my wand", 20, kind="item", name="wand", objective_met=True)

    assert table.world.objectives_met == 0


def test_the_same_enemy_is_not_fought_twice_running():
    table = Table("fighter")
    table.world.fought = ["Goblin"]
    assert table.act("I attack again", kind="attack", target="goblin") == "🚫 That fight is over"

    table.world.since_fight = 5
    assert "Goblin" not in table.act("I walk on", 1, 1, 1, kind="fight", target="the goblin")


def test_the_party_does_not_fight_the_scenery():
    table = Table("fighter")
    table.world.objectives[0] = "Destroy the old stronghold"

    assert "Stronghold" not in table.act("I attack", 1, 1, 1, kind="fight", target="old stronghold")


def test_a_narration_cannot_call_for_rolls_or_give_numbers():
    told = "Three goblins leap out. Take 7 fire damage! Roll for initiative. The party: Mira, 9. The bell tolls 12."

    assert without_mechanics(told) == "Three goblins leap out. The bell tolls 12."


def test_slots_run_out_and_the_refusal_costs_no_turn():
    table = Table("wizard", "ogre")
    for _ in range(2):
        assert "9 force damage" in table.act("I cast magic missile", 1, 2, 3, kind="none")

    assert (
        table.act("", kind="spell", name="Magic Missile")
        == "🚫 Mira has no spell slot left for Magic Missile"
    )
    assert table.world.in_turn is table.mira


def test_an_area_spell_rolls_damage_once_and_halves_it_on_a_save():
    table = Table("wizard", "2 ogres and a hell hound", level=5)

    table.act("", *[3] * 8, 1, 20, 1, kind="spell", name="fireball")

    assert [foe.hit_points for foe in table.world.foes] == [68 - 24, 68 - 12, 58]
    assert table.mira.slots == [4, 3, 1]


def test_signature_features():
    rogue = Table("rogue", "ogre", level=3)
    assert "Sneak Attack · 9 piercing" in rogue.act("", 15, 1, 2, 3, kind="attack")

    barbarian = Table("barbarian", "ogre")
    assert "10 slashing" in barbarian.act("I rage and attack", 15, 5, kind="feature")
    assert "4 bludgeoning" in barbarian.roll(
        [], lambda r: (r.say(""), r.hurt(barbarian.mira, 9, "bludgeoning"))
    )

    ranger = Table("ranger", "ogre")
    assert "10 piercing" in ranger.act("I mark it and shoot", 15, 5, 2, kind="spell", name="hunters mark")
    assert (ranger.mira.uses, ranger.mira.slots) == (1, [2])

    fighter = Table("fighter", "ogre", level=5)
    fighter.mira.hit_points = 1
    assert "regains 9" in fighter.act("Second wind", 4, kind="feature")
    assert fighter.world.in_turn is fighter.mira
    assert fighter.act("", 1, 1, kind="attack").count("miss") == 2

    cleric = Table("cleric", "ogre", level=2)
    assert "8 radiant" in cleric.act("I blast the ogre", 5, 2, kind="feature")

    wizard = Table("wizard", level=3)
    wizard.mira.slots = [0, 0]
    wizard.act("", kind="rest", name="short")
    assert (wizard.mira.slots, wizard.mira.uses) == ([0, 1], 0)


def test_a_held_foe_takes_critical_hits_until_the_casters_concentration_breaks():
    table = Table("cleric", "berserker", level=3)
    table.act("", 2, kind="spell", name="Hold Person")
    assert "critical hit" in table.act("", 2, 12, 1, 1, kind="attack")

    assert "loses concentration" in table.roll([3], lambda r: (r.say(""), r.hurt(table.mira, 4)))
    assert table.foe.effects == {}


@pytest.mark.parametrize(
    ("faces", "fate"),
    [([10, 9, 15, 19], "Mira is stable"), ([9, 1], "Mira is dead"), ([5, 20], "Mira regains 1: 1/10")],
)
def test_death_saves(faces, fate):
    table = Table("rogue", "ogre")
    assert "Mira is down" in table.roll([], lambda r: (r.say(""), r.hurt(table.mira, 19)))

    assert table.roll(faces, lambda r: [r.death_save(table.mira) for _ in faces]).endswith(fate)


def test_massive_damage_kills_and_healing_wakes():
    table = Table("cleric", "ogre")
    table.roll([], lambda r: (r.say(""), r.hurt(table.bram, 12)))
    table.act("I cast cure wounds on Bram", 1, 1, kind="none")
    assert (table.bram.hit_points, table.bram.effects) == (5, {})

    assert table.roll([], lambda r: (r.say(""), r.hurt(table.bram, 17))).endswith("Bram is dead")


def test_a_monster_makes_all_its_attacks():
    table = Table("fighter", "troll")

    assert table.roll([2, 2, 2], lambda r: monster_turn(r, table.foe)).count("Troll · Rend") == 3


def test_potions_gold_and_rests():
    table = Table("fighter")
    table.mira.hit_points = 1
    assert "regains 4" in table.act("I drink my potion", 1, 1, kind="none")
    assert table.act("", kind="item", name="potion") == f"🚫 Mira has no {POTION}"
    assert table.act("I give a beggar 0 gold", kind="item") == "💰 Mira pays 0 gold · 15 left"
    assert table.act("", kind="pay", number=16) == "🚫 Mira has 15 gold, not 16"
    assert "regains 5" in table.act("", 3, kind="rest", name="short")
    table.act("", kind="rest", name="long")
    assert (table.mira.hit_points, table.mira.hit_dice) == (12, 1)
    assert "no time for another" in table.act("", kind="rest", name="long")


def test_the_quest_cannot_be_rushed_and_ends_in_a_fight_with_its_villain():
    table = Table("fighter")
    for _ in range(8):
        table.act("I win", kind="none", objective_met=True)
    assert (table.world.objectives_met, table.mira.level, table.mira.max_hp) == (2, 3, 28)

    assert "The final fight begins: Ogre" in table.act("I win", 1, 1, 1, kind="none", objective_met=True)
    table.world.foes[0].hit_points = 0
    table.roll([], combat.end_if_over)
    assert table.world.outcome == "victory"


@pytest.mark.parametrize(
    ("asked", "names", "kinds"),
    [
        ("8 goblins", ["Goblin 1", "Goblin 2"], {"goblin"}),
        ("two wolves", ["Wolf 1", "Wolf 2"], {"wolf"}),
        ("a troll", ["Troll"], {None}),
        ("the moss horror", ["Moss Horror"], {None}),
    ],
)
def test_encounters_are_budgeted_to_the_party(asked, names, kinds):
    world = Table("fighter").world

    foes = encounters.build_encounter(
        world, read_groups(asked, Random()), encounters.budget(world, "moderate")
    )

    assert ([foe.name for foe in foes], {foe.kind for foe in foes}) == (names, kinds)
    assert encounters.worth(foes) <= 100


def test_the_rulebook_is_whole_and_every_entry_is_usable():
    book = rulebook()
    assert (len(book.classes), len(book.spells), len(book.monsters)) == (6, 22, 57)
    assert {spell for rules in book.classes.values() for spell in rules.spells} == set(book.spells)
    assert {spell.effect for spell in book.spells.values()} - {None} <= set(book.conditions)
    for monster in book.monsters.values():
        assert book.rating(monster.challenge)
        assert all(dice(attack.damage).dice for attack in monster.attacks)
