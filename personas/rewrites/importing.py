"""Carrying a log from a file into a new thread. Nothing in it is trusted."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from personas.actions.seating import seat_cast
from personas.cast.invention import IN_OWN_VOICE, LARGEST_CAST
from personas.cast.persona import LONGEST_NAME, Persona
from personas.log import events as ev
from personas.log.audience import is_person_key
from personas.log.effective import effective
from personas.log.events import Event, Person
from personas.modes import MODES, replay
from personas.refusal import Refusal
from personas.render import render, status
from personas.rewrites.import_limits import check_events, check_scene
from personas.scene.due_work import next_work
from personas.text import folded, one_line, printable, shorten

_MARK = " (imported)"
_ROUNDS = 3


class Utterance(NamedTuple):
    """One line of a chat that was held elsewhere."""

    name: str
    text: str
    by_person: bool = False
    # 0 if the file doesn't say.
    at: float = 0


def as_chat(said: Sequence[Utterance], importer: Person) -> list[Event]:
    """A log for a conversation that was held elsewhere. Its most frequent speakers become the cast."""
    named = [
        each._replace(name=shorten(one_line(each.name[:1000]), LONGEST_NAME - 20) or "Unknown")
        for each in said
    ]
    # No persona takes the name of the one member whom we know to be real.
    voices = Counter(e.name for e in named if not e.by_person and folded(e.name) != folded(importer.name))
    if not voices:
        raise Refusal("it has no line by a character, so there is nobody to carry it on")
    cast = {name for name, _ in voices.most_common(LARGEST_CAST)}
    names = [name for name in voices if name in cast]
    seats = dict(
        zip(names, seat_cast(Persona(name=name, description=IN_OWN_VOICE) for name in names), strict=True)
    )
    premise = shorten(one_line(named[0].text), 200)
    log: list[Event] = [
        ev.Opened(
            seq=1,
            mode="chat",
            person=Person(id=importer.name, name=importer.name),
            text=premise,
            seats=tuple(seats.values()),
            prelude=2,
        )
    ]
    for seq, each in enumerate(named, 2):
        if each.name in seats and not each.by_person:
            log.append(
                ev.Spoke(seq=seq, commit=seq, at=each.at, seat=seats[each.name].id, text=each.text, heard=seq)
            )
        else:
            log.append(
                ev.Said(
                    seq=seq,
                    commit=seq,
                    at=each.at,
                    person=Person(id=each.name, name=each.name),
                    text=each.text,
                )
            )
    if len(seats) > 1:
        log.append(ev.Limited(seq=len(log) + 1, rounds=_ROUNDS))
    return log


def imported(log: Sequence[Event], importer: Person, models: Collection[str]) -> list[Event]:
    """The same scene, in which nobody is a member here and no model is one that isn't allowed."""
    opened = next(iter(kept := effective(log)), None)
    if not (isinstance(opened, ev.Opened) and opened.seq == 1 and opened.mode in MODES):
        raise Refusal("its events don't add up to a scene, since the first doesn't open one")
    check_events(kept)
    try:
        # Whatever the file holds must survive all that a live scene does with it.
        scene = replay(kept := _disowned(kept, models), render)
        next_work(scene), status(scene), [scene.play.setting(scene, seat) for seat in scene.seats.values()]
    except KeyError as missing:
        raise Refusal(
            f"its events don't add up to a scene: {str(missing)[:40]} is named, but isn't there"
        ) from None
    except Exception as error:
        raise Refusal(f"its events don't add up to a scene ({type(error).__name__})") from None
    check_scene(scene)
    kept = [event for event in kept if event.seq not in scene.pending]
    leaving = [ev.Left(person=seat.holder, seat=seat.id) for seat in scene.seats.values() if seat.holder]
    return carried(kept, leaving, ev.Carried(person=importer, how="import"))


def carried(log: Sequence[Event], changes: Sequence[Event], arrival: ev.Carried) -> list[Event]:
    """A log for a new thread, in which only the opening and the arrival are posted."""
    head = log[-1].seq
    added = [event.model_copy(update={"seq": seq}) for seq, event in enumerate([*changes, arrival], head + 1)]
    opened = log[0].model_copy(update={"inherited": head + len(changes), "visiting": False})
    return [opened, *log[1:], *added]


def _disowned(log: Sequence[Event], models: Collection[str]) -> list[Event]:
    strangers: dict[str, str] = {}

    def disown(value: Any) -> Any:
        match value:
            case Person():
                name = shorten(one_line(value.name).removesuffix(_MARK), LONGEST_NAME) + _MARK
                return Person(id=strangers.setdefault(value.id, f"imported:{len(strangers) + 1}"), name=name)
            case Persona():
                return value.within(models)
            case ev.Seat() if value.persona_id is not None:
                return disown(value.model_copy(update={"persona_id": None}))
            case ev.Retracted() if value.seqs:
                # Those are gone already. What is left is its pause, or the mark of a restart.
                return disown(value.model_copy(update={"seqs": ()}))
            case ev.Recast() if value.creator is not None:
                return disown(value.model_copy(update={"creator": None}))
            case ev.Configured(setting="model") if value.text not in ("", *models):
                return disown(value.model_copy(update={"text": ""}))
            case ev.SecretGiven() if value.owner is not None:
                return disown(value.model_copy(update={"owner": None}))
            case Event() if value.audience and any(map(is_person_key, value.audience)):
                seats = tuple(each for each in value.audience if not is_person_key(each))
                return disown(value.model_copy(update={"audience": seats}))
            case ev.Frozen():
                return value.model_copy(update={name: disown(field) for name, field in value})
            case tuple() | list():
                return type(value)(map(disown, value))
            case dict():
                return {key: disown(item) for key, item in value.items()}
            case str():
                return printable(value)
        return value

    return [
        disown(event)
        for event in log
        if event.role is not ev.Role.REQUEST
        and not isinstance(event, ev.Credited | ev.Restored | ev.Remembered | ev.Unremembered)
    ]
