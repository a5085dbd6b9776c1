"""A hero's action: the proposed ruling is checked against the sheets, then rolled and applied."""

from dataclasses import dataclass

from personas.modes.dnd.engine import combat, encounters, magic, quest, rests
from personas.modes.dnd.engine.attacks import attack_with, weakest
from personas.modes.dnd.engine.referee import Referee
from personas.modes.dnd.engine.world import Combatant, Hero
from personas.modes.dnd.gm.rulings import Ruling, as_mundane, creature_named, is_violent, plain_reading
from personas.modes.dnd.srd.rulebook import POTION, SKILLS, named, rulebook
from personas.refusal import Refusal

EASIEST, HARDEST = 5, 30
# In actions. The first two keep a model from rushing the quest, and the last from never ending it.
_SOONEST_OBJECTIVE, _SOONEST_FIGHT, _LATEST_OBJECTIVE = 3, 2, 10
_POTION_PRICE = 50
_FLIGHT_DIFFICULTY = 12


@dataclass
class Action:
    """One hero's declared action, to be resolved by a ruling."""

    referee: Referee
    hero: Hero
    text: str
    by_person: bool
    # A person who is dungeon master starts fights, calls for checks and declares objectives.
    model_leads: bool
    _bluffed: bool = False

    def resolve(self, proposed: Ruling | None) -> None:
        world = self.referee.world
        fighting = world.fight is not None
        plain = plain_reading(self.hero, self.text, fighting=fighting)
        ruling = plain if plain and (proposed is None or _overrules(plain, proposed)) else proposed
        if ruling and self._is_made_up(ruling):
            ruling = Ruling(kind="attack") if fighting else as_mundane(ruling, self.text)
        if fighting:
            self._in_a_fight(ruling)
        elif ruling is None:
            self.referee.say(f"🤔 {self.hero.name} hesitates: the dungeon master gave no usable ruling")
        else:
            self._outside_a_fight(ruling)

    def _is_made_up(self, ruling: Ruling) -> bool:
        """Whether the model, and not the player, brought up something that the hero doesn't have."""
        hero = self.hero
        has = {"spell": hero.spells, "item": [*hero.items, "potion"]}.get(ruling.kind)
        if ruling.kind == "feature":
            return not hero.max_uses and not named([hero.rules.feature], self.text)
        return (
            has is not None
            and not named(has, ruling.name)
            and self.text.isascii()
            and not named([ruling.name], self.text)
        )

    def _in_a_fight(self, ruling: Ruling | None) -> None:
        referee, fight = self.referee, self.referee.world.fight
        assert fight
        if ruling is None and self.by_person:
            referee.say(f"🤔 {self.hero.name} hesitates: the dungeon master gave no usable ruling")
        elif ruling and ruling.kind == "none" and self.by_person:
            return  # Talk is free.
        else:
            try:
                quick = self._fight_by(ruling or Ruling(kind="attack"))
            except Refusal as refusal:
                referee.say(f"🚫 {refusal}")
                if self.by_person:
                    return
                quick = True
            if quick and not fight.bonus_action_used:
                if self.by_person and not is_violent(self.text):
                    fight.bonus_action_used = True
                    return
                self._attack(Ruling(kind="attack"))
        combat.end_turn(referee)

    def _fight_by(self, ruling: Ruling) -> bool:
        """Whether it took only a bonus action."""
        referee, hero = self.referee, self.hero
        match ruling.kind:
            case "spell" | "item" | "feature":
                return self._use(ruling)
            case "check" | "save":
                self._test(ruling)
            case "dodge":
                referee.say(f"🛡️ {hero.name} dodges")
                referee.afflict(hero, "dodging")
            case "flee":
                if referee.check(
                    hero, max(("athletics", "acrobatics"), key=hero.check_bonus), _FLIGHT_DIFFICULTY
                ):
                    combat.break_off(referee, "🏃 The party gets away")
            case "rest" | "pay":
                raise Refusal("There is no time for that in a fight")
            case _:
                self._attack(ruling)
        return False

    def _outside_a_fight(self, ruling: Ruling) -> None:
        referee, world = self.referee, self.referee.world
        world.since_objective += 1
        world.since_fight += 1
        try:
            succeeded = self._explore_by(ruling)
        except Refusal as refusal:
            referee.say(f"🚫 {refusal}")
            succeeded = False
        combat.end_if_over(referee)
        is_due = world.since_objective >= (_SOONEST_OBJECTIVE if ruling.objective_met else _LATEST_OBJECTIVE)
        if not (self.model_leads and succeeded and is_due) or world.fight or world.outcome:
            return
        if world.on_last_objective:
            self._begin_fight(world.villain, 1)
        else:
            quest.meet_objective(referee)

    def _explore_by(self, ruling: Ruling) -> bool:
        """Whether it went the hero's way."""
        referee, world = self.referee, self.referee.world
        match ruling.kind:
            case "check" | "save":
                return self._test(ruling)
            case "spell" | "item" | "feature":
                self._use(ruling)
                return not self._bluffed
            case "rest":
                rests.rest_if_allowed(referee, is_long="long" in ruling.name.lower())
            case "pay":
                pay(referee, self.hero, ruling)
            case "attack" if creature_named(world.party, ruling.target):
                raise Refusal("The party doesn't fight among itself")
            case "attack" | "fight" if is_violent(self.text) or world.since_fight > _SOONEST_FIGHT:
                self._begin_fight(self._enemy(ruling), ruling.number)
        return True

    def _enemy(self, ruling: Ruling) -> str:
        """The one proposed, unless the party has just beaten it."""
        world = self.referee.world
        enemy = ruling.target or (ruling.name if ruling.kind == "fight" else "")
        is_stale = named(world.fought[-1:], enemy) and not (
            world.on_last_objective and named([world.villain], enemy)
        )
        if is_stale and world.since_fight <= _SOONEST_FIGHT:
            raise Refusal("That fight is over")
        # Asked for an enemy, small models name the objective's castle or door.
        is_scenery = named([enemy], world.objective) and not named(
            [world.villain, *rulebook().monsters], enemy
        )
        if enemy and not (is_stale or is_scenery or creature_named(world.party, enemy)):
            return enemy
        return encounters.something_new(world, self.referee.random)

    def _begin_fight(self, enemy: str, count: int) -> None:
        world = self.referee.world
        climax = world.on_last_objective and named([world.villain], enemy) is not None
        allowance = encounters.budget(
            world, "high" if climax else "low" if world.party[0].level == 1 else "moderate"
        )
        foes = encounters.build_encounter(
            world, [(enemy, 1 if climax else max(count, 1))], allowance, at_full_strength=climax
        )
        combat.begin(self.referee, foes, climax=climax)

    def _test(self, ruling: Ruling) -> bool:
        referee, hero = self.referee, self.hero
        difficulty = min(max(ruling.difficulty, EASIEST), HARDEST)
        # Eager to please, a model would grant advantage every time.
        edge = min(ruling.advantage, 0) if referee.world.just_had_advantage else ruling.advantage
        referee.world.just_had_advantage = ruling.advantage > 0
        if ruling.kind == "check":
            return referee.check(hero, ruling.skill, difficulty, edge)
        if not (saved := referee.save(hero, SKILLS.get(ruling.skill, ruling.skill), difficulty, edge)):
            referee.hurt(hero, referee.roll(f"{hero.level}d4"))
        return saved

    def _attack(self, ruling: Ruling) -> None:
        referee, hero = self.referee, self.hero
        if (
            target := creature_named(referee.world.foes, self.text, ruling.target) or weakest(referee)
        ) is None:
            return
        weapons = {weapon.name: weapon for weapon in hero.rules.weapons}
        chosen = named(weapons, f"{self.text} {ruling.name}")
        cantrip = next((name for name in hero.spells if rulebook().spells[name].level == 0), None)
        if cantrip and not chosen and hero.rules.primary == "intelligence":
            magic.cast(referee, hero, cantrip, target)
        else:
            attack_with(referee, hero, weapons[chosen] if chosen else hero.rules.weapons[0], target)

    def _use(self, ruling: Ruling) -> bool:
        """Whether it took only a bonus action."""
        referee, hero = self.referee, self.hero
        others = [creature for creature in referee.world.creatures if creature is not hero]
        target = creature_named(others, self.text) or creature_named(referee.world.creatures, ruling.target)
        if ruling.kind == "feature":
            return magic.use_feature(referee, hero, target)
        if ruling.kind == "spell":
            return self._cast(ruling, target)
        if "potion" in ruling.name.lower():
            magic.drink_potion(referee, hero, target)
            return True
        if not (owned := named([*hero.items, *(weapon.name for weapon in hero.rules.weapons)], ruling.name)):
            referee.say(f"🚫 {hero.name} carries no such thing")
        self._improvise(ruling, owned=bool(owned))
        return False

    def _cast(self, ruling: Ruling, target: Combatant | None) -> bool:
        if spell := named(self.hero.spells, ruling.name) or named(self.hero.spells, self.text):
            magic.cast(self.referee, self.hero, spell, target)
            return rulebook().spells[spell].quick
        self.referee.say(f"🚫 {self.hero.name} doesn't know that spell, and nothing is cast")
        self._improvise(ruling.model_copy(update={"skill": "arcana"}), owned=False)
        return False

    def _improvise(self, ruling: Ruling, *, owned: bool) -> None:
        """A hero who claims what the sheet lacks gets a real roll with what it has."""
        self._bluffed = not owned
        if self.referee.world.fight:
            self._attack(ruling)
        elif self.model_leads and not owned:
            self._test(ruling.model_copy(update={"kind": "check"}))


def pay(referee: Referee, hero: Hero, ruling: Ruling) -> None:
    buys_potion = "potion" in ruling.name.lower()
    price = _POTION_PRICE if buys_potion else ruling.number
    if price > hero.gold:
        raise Refusal(f"{hero.name} has {hero.gold} gold, not {price}")
    hero.gold -= price
    referee.say(f"💰 {hero.name} pays {price} gold · {hero.gold} left")
    if buys_potion:
        magic.give(hero, POTION, 1)
        referee.add(f"gains a {POTION}")


def _overrules(plain: Ruling, proposed: Ruling) -> bool:
    """A spell cast by name costs its slot whatever the model says. A plain attack beats only "none"."""
    return (
        proposed.kind == "none"
        if plain.kind == "attack"
        else proposed.kind != plain.kind or plain.kind == "spell"
    )
