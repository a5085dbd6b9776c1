"""Attack rolls, for heroes and foes alike."""

from dataclasses import dataclass

from personas.dice import dice
from personas.modes.dnd.engine.referee import Referee
from personas.modes.dnd.engine.world import Combatant, Foe, Hero
from personas.modes.dnd.srd.rulebook import Attack, Weapon

_RAGE_DAMAGE = 2
_BREATH_REACH = 3


def weapon_attack(hero: Hero, weapon: Weapon) -> Attack:
    modifier = hero.modifier(weapon.ability)
    fury = _RAGE_DAMAGE if "raging" in hero.effects and weapon.ability == "strength" else 0
    damage = dice(weapon.damage) + (modifier + weapon.extra_damage + fury)
    bonus = modifier + hero.proficiency
    return Attack(name=weapon.name, bonus=bonus, damage=str(damage), kind=weapon.kind, ranged=weapon.ranged)


def attack_with(referee: Referee, hero: Hero, weapon: Weapon, target: Foe) -> None:
    for _ in range(hero.rules.attacks[hero.level - 1]):
        if victim := target if target.is_up else weakest(referee):
            Strike(referee, hero, victim, weapon_attack(hero, weapon)).make()


def weakest(referee: Referee) -> Foe | None:
    return min(referee.world.foes, key=lambda foe: foe.hit_points, default=None)


def monster_turn(referee: Referee, foe: Foe) -> None:
    """A foe leaves the fallen alone while any hero stands."""

    def is_up() -> list[Hero]:
        return [hero for hero in referee.world.party if hero.is_up]

    if (breath := foe.rules.breath) and (foe.has_breath or referee.roll("1d6") >= 5):
        foe.has_breath = False
        referee.say(f"💨 {foe.name} · {breath.name}")
        damage = referee.roll(breath.damage)
        for hero in referee.random.sample(is_up(), min(len(is_up()), _BREATH_REACH)):
            saved = referee.save(hero, breath.save, breath.difficulty)
            referee.hurt(hero, damage // 2 if saved else damage, breath.kind)
        return
    for attack in foe.rules.attacks:
        for _ in range(attack.times):
            if is_up():
                Strike(referee, foe, referee.random.choice(is_up()), attack).make()


@dataclass(frozen=True)
class Strike:
    """The numbers of one attack."""

    referee: Referee
    attacker: Combatant
    target: Combatant
    attack: Attack

    def make(self) -> bool:
        referee, attacker, target, attack = self.referee, self.attacker, self.target, self.attack
        test = referee.d20(attack.bonus, self._edges(), blessed="blessed" in attacker.effects)
        hit = test.natural == 20 or (test.natural != 1 and test.total >= target.armour)
        exposed = not attack.ranged and any(condition.exposed for condition in target.conditions)
        critical = hit and (test.natural == 20 or exposed)
        outcome = "critical hit" if critical else "hit" if hit else "miss"
        referee.say(f"🎲 {attacker.name} · {attack.name} → {target.name} {test.working} vs {target.armour}")
        referee.add(outcome)
        referee.lapse(attacker, "on attacking")
        referee.lapse(target, "on being attacked")
        if hit:
            self._land(test.advantage, critical)
        return hit

    def _edges(self) -> list[int]:
        advantages = [condition.attacks for condition in self.attacker.conditions]
        for name, condition in zip(self.target.effects, self.target.conditions, strict=True):
            # Somebody on the ground is easier to reach, and harder to shoot.
            advantages.append(-1 if name == "prone" and self.attack.ranged else condition.attacked)
        return advantages

    def _land(self, advantage: int, critical: bool) -> None:
        referee, attacker, target = self.referee, self.attacker, self.target
        damage = dice(self.attack.damage)
        if isinstance(attacker, Hero):
            flanked = any(not hero.helpless for hero in referee.world.party if hero is not attacker)
            if attacker.rules.feature == "Sneak Attack" and (advantage > 0 or (flanked and advantage == 0)):
                damage += dice(f"{(attacker.level + 1) // 2}d6")
                referee.add("Sneak Attack")
            if (mark := target.effects.get("marked")) and mark.concentration_of == attacker.id:
                damage += dice("1d6")
        if self.attack.inflicts:
            referee.afflict(target, self.attack.inflicts)
        referee.hurt(
            target,
            referee.roll(damage.doubled() if critical else damage),
            self.attack.kind,
            critical=critical,
        )
