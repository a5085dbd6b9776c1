"""A thousand seeded games, with people and a model that all act at random."""

from collections import Counter
from contextlib import suppress

import pytest

from personas.actions import controls, seating
from personas.actions.messages import hear
from personas.log.events import Person, Said
from personas.modes.dnd import DND
from personas.modes.dnd.joining import HeroOptions
from personas.modes.dnd.srd.rulebook import CLASS_NAMES, rulebook
from personas.modes.mode import ModeCommand
from personas.refusal import Refusal
from personas.render import posts_for, status
from tests.personas.rehearsal import HOST, Rehearsal

PEOPLE = [HOST, Person(id="2", name="Ada"), Person(id="3", name="Goblin")]
WORDS = [
    *(
        "",
        "🐉",
        "*",
        "long",
        "potion",
        "I attack",
        "I drink a potion",
        "Rage",
        "Second Wind",
        "party",
        "Host",
        "Ada",
    ),
    *(
        "goblin",
        "99 wolves",
        "troll",
        "dragon",
        "s",
        "end",
        "5",
        "2d6 fire",
        "900",
        "-20 gold",
        "dex save 12",
    ),
    *rulebook().spells,
    *(f"I cast {spell}" for spell in ("Sleep", "Bless", "Cure Wounds", "Wish")),
]
MOVES = [command for command in DND.commands if isinstance(command, ModeCommand)]
# No fight that a party can survive lasts this long, so more steps than this without a rest is a stuck scene.
MOST_STEPS = 600


def somebody_acts(game):
    random, scene = game.random, game.scene
    holders = [seat.holder for seat in scene.seats.values() if seat.holder]
    awaited = (
        [scene.seats[seat].holder for seat in scene.status.waiting.seats] if scene.status.waiting else holders
    )
    person, chance = random.choice(awaited or PEOPLE), random.random()
    if chance < 0.08:
        given = {
            "seat": random.choice(["", "dm", "Mira", "Host"]),
            "class": random.choice(["", *CLASS_NAMES]),
        }
        return scene.play.join(scene, random.choice(PEOPLE), HeroOptions.fill(given), True, random)
    if chance < 0.12:
        return seating.leave(scene, person)
    if chance < 0.17:
        return controls.skip(scene, person, in_charge=True, now=0)
    if scene.status.resting:
        return controls.resume(scene, person)
    if (dm := scene.seats["dm"].holder) and chance < 0.6:
        move = random.choice(MOVES)
        given = {option.name: random.choice(WORDS) for option in move.options.declared() if option.required}
        return move.decide(scene, dm, move.options.fill(given), random)
    return hear(
        scene, Said(person=person if chance < 0.9 else random.choice(PEOPLE), text=random.choice(WORDS))
    )


def check_ranges(world):
    for creature in (*world.heroes.values(), *(world.fight.foes.values() if world.fight else ())):
        assert 0 <= creature.hit_points <= creature.max_hp
    for hero in world.heroes.values():
        assert all(0 <= left <= most for left, most in zip(hero.slots, hero.max_slots, strict=True))
        assert 0 <= hero.uses <= hero.max_uses
        assert 0 <= hero.hit_dice <= hero.level <= 5
        assert hero.gold >= 0
        assert all(count > 0 for count in hero.items.values())
        assert hero.is_up != ("unconscious" in hero.effects)


async def play(seed):
    game = Rehearsal(seed, WORDS, garbage=(0.05, 0.3, 1)[seed % 7 // 3])
    random = game.random
    party = ", ".join(
        f"a {character_class}" for character_class in random.sample(CLASS_NAMES, random.randint(1, 3))
    )
    await game.open(
        DND, role=random.choice(["player", "dm", "watch"]), party=party, rounds=random.choice(["", "5"])
    )
    scene = game.scene
    for _ in range(25):
        steps = 0
        # Now and then, somebody acts before the scene has come to rest.
        while random.random() > 0.03 and game.work():
            check_ranges(scene.play.world)
            assert (steps := steps + 1) < MOST_STEPS, seed
        if scene.status.over:
            break
        with suppress(Refusal):
            game.append(somebody_acts(game))
    while game.work():
        assert (steps := steps + 1) < MOST_STEPS, seed
    assert (
        scene.status.over
        or scene.status.resting
        or all(scene.seats[seat].holder for seat in scene.status.waiting.seats)
    ), seed
    return game


@pytest.mark.parametrize(
    "first_seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (250, 500, 750))]
)
async def test_no_game_crashes_sticks_or_leaves_its_ranges_and_each_replays_alike(first_seed):
    outcomes = Counter()
    for seed in range(first_seed, first_seed + 250):
        game = await play(seed)

        assert game.replayed() == game.scene, seed
        assert status(game.scene)
        assert all(post.text for post in posts_for(game.scene, game.log[-1]))
        outcomes[game.scene.play.world.outcome] += 1

    assert outcomes.keys() == {"victory", "defeat", None}
