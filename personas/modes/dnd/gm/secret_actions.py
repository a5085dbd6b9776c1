"""An action that is whispered to the dungeon master. It can't change what everybody sees."""

from personas.log.events import Announced, Event
from personas.modes.dnd.engine.referee import Referee
from personas.modes.dnd.engine.secrets import TradedInSecret
from personas.modes.dnd.engine.world import Hero
from personas.modes.dnd.gm.actions import EASIEST, HARDEST, pay
from personas.modes.dnd.gm.rulings import Ruling
from personas.refusal import Refusal

_NOT_IN_SECRET = "{name} can't fight, cast or heal in secret, so nothing happens. Say it in the thread."


def resolve_in_secret(referee: Referee, hero: Hero, ruling: Ruling | None) -> list[Event]:
    if ruling is None or ruling.kind == "none":
        return []
    try:
        return [_outcome(referee, hero, ruling)]
    except Refusal as refusal:
        return [Announced(text=f"🚫 {refusal}")]


def _outcome(referee: Referee, hero: Hero, ruling: Ruling) -> Event:
    match ruling.kind:
        case "check" | "save":
            referee.check(hero, ruling.skill, min(max(ruling.difficulty, EASIEST), HARDEST))
            return Announced(text=referee.ruled().text)
        case "pay" if referee.world.fight:
            raise Refusal("There is no time for that in a fight")
        case "pay":
            pay(referee, payer := referee.world.heroes[hero.id], ruling)
            return TradedInSecret.between(hero, payer, referee.ruled().text)
    raise Refusal(_NOT_IN_SECRET.format(name=hero.name))
