"""The flow of a game: whose turn it is, what awaits a ruling, and what awaits telling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from random import Random
from typing import Any

from personas.actions.addressing import addressed
from personas.actions.messages import typed_part
from personas.actions.table_talk import TABLE_TALK_TIP
from personas.llm.templates import Wording
from personas.log import events as ev
from personas.log.events import Button, Event, Person, Seat
from personas.modes.dnd import joining, sheets
from personas.modes.dnd.engine import combat
from personas.modes.dnd.engine.referee import Referee
from personas.modes.dnd.engine.secrets import Secrets, TradedInSecret
from personas.modes.dnd.engine.world import DM, Hero, Ruled, World, patched
from personas.modes.dnd.gm import prompts
from personas.modes.dnd.gm.actions import Action
from personas.modes.dnd.gm.rulings import Ruling, plain_reading
from personas.modes.dnd.gm.secret_actions import resolve_in_secret
from personas.modes.dnd.srd.rulebook import ABILITIES, skill_named
from personas.render import introduce
from personas.scene.options import Options
from personas.scene.play import PlayWithHeroes
from personas.scene.posts import CONTINUE, IN_PRIVATE, PAUSE, STOP, SUMMARY, Post, notice
from personas.scene.state import Scene
from personas.scene.steps import Act, Ask, Rest, Speak, Step, Wait, record
from personas.text import counted, literal, one_line, shorten

JOIN = Button(label="Join", command="join", asks=("name", "class"))
SHEET = Button(label="Sheet", command="sheet")

_UNATTENDED_ROUNDS = 3
_COMPANION_EVERY = 2
_RESULTS_KEPT = 24


@dataclass(frozen=True)
class Declared:
    """An action that awaits its ruling."""

    seq: int
    seat: str
    text: str
    by_person: bool


@dataclass
class Game(PlayWithHeroes):
    """A game of D&D as a scene plays it."""

    # The World as the table knows it, which is how the log's patches left it.
    state: dict[str, Any]
    watched: bool
    secrets: Secrets = field(default_factory=Secrets)
    declared: list[Declared] = field(default_factory=list)
    # What has happened since the dungeon master last spoke. None if there is nothing to tell.
    untold: list[str] | None = None
    # The personas that are to speak before the story goes on, and in what part.
    to_speak: dict[str, str] = field(default_factory=dict)
    skipped: bool = False
    told_round: int = 1
    # Rounds that may still be played with no person in the game.
    unattended: int = 0
    told_how_to_join: set[str] = field(default_factory=set)
    former_seats: dict[str, str] = field(default_factory=dict)

    @classmethod
    def begin(cls, opened: ev.Opened) -> "Game":
        return cls(opened.setup["world"], opened.setup["watched"])

    @cached_property
    def world(self) -> World:
        """As it really is."""
        return World.model_validate(self._real_state)

    @property
    def _real_state(self) -> dict[str, Any]:
        return self.secrets.added_to(self.state, [DM])

    def seen_from(self, seat: Seat | None) -> World:
        if not self.secrets.gold:
            return self.world
        return World.model_validate(self.secrets.added_to(self.state, [seat.id] if seat else []))

    def rule(self, rules: Callable[[Referee], object], random: Random, **fields: Any) -> list[Event]:
        """The event that records what `rules` does to the world."""
        rules(referee := Referee(self._real_state, random))
        ruled = referee.ruled(**fields)
        return [ruled.model_copy(update={"changes": self.secrets.taken_from(ruled.changes)})]

    def fold(self, scene: Scene, event: Event) -> None:
        match event:
            case Ruled():
                self._fold_ruling(event)
            case TradedInSecret():
                self.secrets.trade(event, self.world.heroes[event.hero])
                vars(self).pop("world", None)
            case ev.Said() | ev.Spoke() if event.seat == DM:
                self._fold_narration(scene, event)
            case ev.Said() | ev.Spoke() if event.seat:
                self._fold_action(scene, event.seat, event)
            case ev.Skipped():
                self._fold_skip(scene, event)
            case ev.Joined() | ev.SeatAdded():
                scene.status.end_rest()
                self.to_speak = {
                    seat: part for seat, part in self.to_speak.items() if not scene.seats[seat].holder
                }
            case ev.Left() if event.seat != DM:
                self.former_seats[event.person.id] = event.seat
            case ev.Resumed() | ev.Stepped():
                self.unattended = _UNATTENDED_ROUNDS
            case ev.Reposted() if event.text:
                self.declared = [
                    replace(each, text=event.text) if each.seq == event.original else each
                    for each in self.declared
                ]
            case ev.Reminded():
                self.told_how_to_join.add(event.person.id)

    def next_step(self, scene: Scene) -> Step:
        world = self.world
        if world.outcome:
            ended = ev.Ended(text=f"The quest has ended in {world.outcome}.")
            return record(ended) if self.untold is None else self._narration(scene)
        if declared := self._next_declared():
            return self._ruling(scene, declared)
        if scene.rounds.left == 0 and self.untold is None:
            return Rest(f"That's {counted(scene.rounds.played, 'round')}. Press Continue for more.")
        if not (self.watched or self.unattended or self.untold is not None or self._anybody_plays(scene)):
            return Rest(
                "Nobody is playing now. `/join` takes a hero, and Continue lets the party go on alone."
            )
        return self._in_a_fight(scene) if world.fight else self._exploring(scene)

    def setting(self, scene: Scene, seat: Seat) -> Wording:
        return prompts.setting(scene, self.world, seat)

    def voice(self, seat: Seat) -> Wording:
        return prompts.DM_VOICE.fill() if seat.id == DM else super().voice(seat)

    def opening(self, scene: Scene) -> Post:
        how = (
            "Narrate here. `/dnd check`, `/dnd fight` and the rest of `/help dnd` keep the books."
            if scene.seats[DM].holder
            else "Say what you do in plain words, and code rolls the dice."
        )
        lines = [
            f"**Quest: {literal(scene.premise)}**",
            *(introduce(scene, seat) for seat in scene.opened.seats),
        ]
        lines += ["", f"{how} Anybody can press Join to play. {TABLE_TALK_TIP}"]
        return notice("\n".join(lines), JOIN, SHEET, PAUSE, CONTINUE, SUMMARY, STOP, *IN_PRIVATE)

    def status_panel(self, scene: Scene) -> Post:
        world = self.seen_from(None)
        turn = f"It is {world.in_turn.name}'s turn." if world.in_turn else "Anybody may act."
        return Post.of(
            "status", sheets.status_panel(world, "The game is over." if scene.status.over else turn)
        )

    def hear(self, scene: Scene, person: Person, heard: list[Event]) -> list[Event]:
        seat, in_turn = scene.seat_of(person), self.world.in_turn
        if seat is None and person.id not in self.told_how_to_join:
            text = "has no hero yet. Press Join, or use `/join name:NAME class:CLASS`."
            return [*heard, ev.Reminded(person=person, text=text, offer=JOIN)]
        if seat and seat.id != DM and in_turn and in_turn.id != seat.id:
            text = f"is heard, but can't act until their turn. It is {literal(in_turn.name)}'s."
            return [*heard, ev.Reminded(person=person, text=text)]
        return heard

    def join(
        self, scene: Scene, person: Person, options: Options, in_charge: bool, random: Random
    ) -> list[Event]:
        assert isinstance(options, joining.HeroOptions)
        request = joining.Request(
            scene, self.world, person, options, in_charge, self.former_seats.get(person.id)
        )
        return request.grant(partial(self.rule, random=random))

    def secret_step(self, scene: Scene, whispered: ev.Whispered) -> Ask[Any] | None:
        hero = self.world.heroes.get(whispered.seat or "")
        if whispered.to != DM or hero is None or hero.helpless:
            return None

        def resolve(ruling: Ruling | None, random: Random) -> list[Event]:
            return resolve_in_secret(Referee(self._real_state, random), self.world.heroes[hero.id], ruling)

        return Ask(
            DM,
            Ruling,
            partial(prompts.ruling, scene, self.world, hero, whispered.text, whispered.seq),
            resolve,
        )

    def bonus(self, scene: Scene, person: Person, label: str) -> int | None:
        seat, skill = scene.seat_of(person), skill_named(label)
        if seat is None or (hero := self.world.heroes.get(seat.id)) is None:
            return None
        if skill is None:
            return hero.modifier("dexterity") if label.lower() == "initiative" else None
        return (
            hero.save_bonus(skill)
            if "sav" in label.lower() and skill in ABILITIES
            else hero.check_bonus(skill)
        )

    def _fold_ruling(self, event: Ruled) -> None:
        was_fighting = "fight" in self.state
        self.state = self.secrets.reveal_used(patched(self.state, event.changes))
        vars(self).pop("world", None)
        if ruled_on := next((each for each in self.declared if each.seq == event.action), None):
            self.declared.remove(ruled_on)
            name = self.state["heroes"][ruled_on.seat]["name"]
            self._note(f'{name} tried this: "{shorten(one_line(ruled_on.text), 200)}"')
        self.skipped = False
        if event.needs_telling:
            self._note(*event.text.splitlines())
        if was_fighting != ("fight" in self.state):
            self.to_speak, self.told_round = {}, 1

    def _fold_narration(self, scene: Scene, event: ev.Said | ev.Spoke) -> None:
        world, was_owed = self.world, self.untold is not None
        self.untold = None
        if was_owed or isinstance(event, ev.Said):
            scene.end_round()
            self.unattended = max(self.unattended - 1, 0)
        if world.fight:
            self.told_round = world.fight.round
            return
        personas = [scene.seats[hero.id] for hero in world.party if not scene.seats[hero.id].holder]
        if not event.text:
            # It was deleted or erased, and with it whom it called on.
            self.to_speak = {}
        elif isinstance(event, ev.Said):
            called = addressed(event.text, personas, replied_to=event.reply_seat)
            self.to_speak = {
                seat.id: "asked" if called else "lead" for seat in ([called] if called else personas)
            }
        elif self._players(scene) and personas and was_owed and scene.rounds.played % _COMPANION_EVERY == 0:
            self.to_speak = {personas[scene.rounds.played // _COMPANION_EVERY % len(personas)].id: "support"}

    def _fold_action(self, scene: Scene, seat: str, event: ev.Said | ev.Spoke) -> None:
        world, by_person = self.world, isinstance(event, ev.Said)
        part = self.to_speak.pop(seat, None)
        if by_person:
            # A companion's aside never delays a person.
            self.to_speak = {other: part for other, part in self.to_speak.items() if part != "support"}
        out_of_turn = world.in_turn is not None and world.in_turn.id != seat
        # A picture or a sticker by itself is no action, and must not cost a hero their turn.
        if not typed_part(event.text) or out_of_turn or part == "support" or world.heroes[seat].dead:
            return
        self.declared.append(Declared(event.seq, seat, event.text, by_person))
        personas = [scene.seats[hero.id] for hero in world.party if not scene.seats[hero.id].holder]
        replied_to = event.reply_seat if isinstance(event, ev.Said) else None
        if (
            by_person
            and not world.fight
            and (called := addressed(event.text, personas, replied_to=replied_to))
        ):
            self.to_speak[called.id] = "asked"

    def _fold_skip(self, scene: Scene, event: ev.Skipped) -> None:
        world = self.world
        if world.in_turn and event.seats == (world.in_turn.id,):
            self.skipped = True
        elif event.seats == (DM,):
            self.untold, self.told_round = None, world.fight.round if world.fight else 1
        elif event.seats[0] in self.to_speak or not self._players(scene):
            self.to_speak.pop(event.seats[0], None)
            self._note()
        else:
            self._note("The party hesitates, and the world moves first.")

    def _note(self, *results: str) -> None:
        self.untold = [*(self.untold or ()), *results][-_RESULTS_KEPT:]

    def _players(self, scene: Scene) -> list[Hero]:
        return [hero for hero in self.world.party if scene.seats[hero.id].holder]

    def _anybody_plays(self, scene: Scene) -> bool:
        return bool(scene.seats[DM].holder or self._players(scene))

    def _next_declared(self) -> Declared | None:
        """One declared just before a fight broke out waits for its hero's turn."""
        in_turn = self.world.in_turn
        return next((each for each in self.declared if in_turn is None or each.seat == in_turn.id), None)

    def _exploring(self, scene: Scene) -> Step:
        world, players = self.world, self._players(scene)
        if seat := next((seat for seat in self.to_speak if not world.heroes[seat].dead), None):
            return self._hero_speaks(scene, world.heroes[seat], self.to_speak[seat])
        if scene.seats[DM].holder:
            return Wait((DM, *(hero.id for hero in players)))
        if self.untold is not None:
            return self._narration(scene)
        if players:
            return Wait(tuple(hero.id for hero in players))
        return self._hero_speaks(scene, world.party[scene.rounds.played % len(world.party)], "lead")

    def _in_a_fight(self, scene: Scene) -> Step:
        world, creature = self.world, self.world.in_turn
        assert world.fight
        if self.skipped:
            return Act(partial(self.rule, combat.end_turn, needs_telling=False))
        person_is_up = not combat.is_automatic(creature) and creature and scene.seats[creature.id].holder
        # A model narrates before each person's turn. Otherwise, once a round is enough.
        narrates_for_people = not scene.seats[DM].holder and any(
            not hero.helpless for hero in self._players(scene)
        )
        is_time = person_is_up if narrates_for_people else world.fight.round > self.told_round
        if is_time and self.untold is not None:
            return self._narration(scene)
        if not isinstance(creature, Hero) or combat.is_automatic(creature):
            return Act(partial(self.rule, combat.play_automatic_turns))
        return self._hero_speaks(scene, creature, "fight")

    def _hero_speaks(self, scene: Scene, hero: Hero, part: str) -> Speak:
        people = [player.name for player in self._players(scene)]
        return Speak(
            hero.id, prompts.hero_turn(self.world, hero, part, people), prompts.HERO_LENGTH, most_words=45
        )

    def _narration(self, scene: Scene) -> Step:
        if scene.seats[DM].holder:
            return Wait(
                (DM,),
                "Tell the epilogue." if self.world.outcome else "Narrate the round, or use `/scene skip`.",
            )
        cue = prompts.narration(self.world, self.untold or [])
        return Speak(
            DM,
            cue,
            prompts.NARRATION_LENGTH,
            most_words=160 if self.world.outcome else 100,
            edit=prompts.without_mechanics,
        )

    def _ruling(self, scene: Scene, declared: Declared) -> Step:
        world, hero = self.world, self.world.heroes[declared.seat]
        model_leads = not scene.seats[DM].holder

        def resolve(ruling: Ruling | None, random: Random) -> Sequence[Event]:
            def rules(referee: Referee) -> None:
                actor = referee.world.heroes[declared.seat]
                if not actor.helpless:
                    Action(referee, actor, declared.text, declared.by_person, model_leads).resolve(ruling)

            return self.rule(rules, random, action=declared.seq)

        if hero.helpless or not (model_leads or world.fight):
            # A person who is dungeon master rules for themselves, and code only spends the slots and potions.
            return Act(
                partial(resolve, plain_reading(hero, declared.text, fighting=False) or Ruling(kind="none"))
            )
        prompt = partial(prompts.ruling, scene, world, hero, declared.text, declared.seq)
        player = scene.seats[hero.id].holder
        return Ask(DM, Ruling, prompt, resolve, interruptible=False, asked_by=player.id if player else None)
