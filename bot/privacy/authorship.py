"""Noting whose words a new scene opens with, so that `/forget` and a change to a message can find them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bot.library.community_library import Library
from personas.cast.persona import Persona
from personas.keywords import keywords
from personas.log.effective import FIRST_OF_BRIEF
from personas.log.events import Briefed, Credited, Event, Opened, Repeated, Seat
from personas.modes.start_options import SceneOptions
from personas.rewrites.cast_erasure import typed_for
from personas.rewrites.erasure import typed_options
from personas.text import folded


def with_library_names(opened: Event, cast: Mapping[str, Persona]) -> Opened:
    """`cast` has the personas as the library holds them. A seat may have renamed its own."""

    def named(seat: Seat) -> Seat:
        alike = [key for key, persona in cast.items() if persona.description == seat.persona.description]
        namesakes = [key for key in alike if folded(seat.persona.name).startswith(key)]
        return seat.model_copy(update={"library_name": max(namesakes or alike, key=len, default=None)})

    assert isinstance(opened, Opened)
    return opened.model_copy(update={"seats": tuple(map(named, opened.seats))})


async def for_personas(events: Sequence[Event], library: Library) -> list[Credited]:
    own, seats = await library.own("persona"), defaultdict(list)
    for seat in _opening(events).seats:
        if seat.library_name in own:
            seats[own[seat.library_name].creator].append(seat)
    spoken = {event.text for event in events[1:]} - {""}
    return [
        Credited(
            member=creator,
            seats=tuple(seat.id for seat in theirs),
            # A chat that opens with a greeting takes its premise from that.
            premise=any(seat.persona.greeting in spoken for seat in theirs),
        )
        for creator, theirs in seats.items()
    ]


def for_scenario(
    events: Sequence[Event], author: str, cast: Mapping[str, Persona], brief: Sequence[int]
) -> Credited:
    """`brief` has the events that hold its `brief`."""
    private = [seq for seq, event in enumerate(events, 1) if event.audience is not None and event.text]
    seats = tuple(seat.id for seat in _opening(events).seats if not _is_from_elsewhere(seat, cast))
    return Credited(member=author, premise=True, options=True, seats=seats, seqs=(*brief, *private))


def for_command(events: Sequence[Event], given: SceneOptions) -> Credited:
    """For a scene that was started by a message. `given` has only what that message gave."""
    opened = _opening(events)
    typed = folded(" ".join(str(getattr(given, name)) for name in given.model_fields_set - {"brief"}))
    options = tuple(typed_options(opened).keys() & given.model_fields_set)
    return Credited(
        member=opened.person.id,
        premise=getattr(given, given.declared()[0].name) == opened.text,
        options=bool(options),
        only=options,
        seats=tuple(seat.id for seat in opened.seats if (wish := typed_for(seat)) and folded(wish) in typed),
    )


def for_messages_repeated(
    handed_over: Sequence[Briefed], earlier: Sequence[Event], messages: Mapping[int, str]
) -> Iterator[tuple[str, Credited]]:
    """Each message of the earlier scene whose words the handover repeats. That scene may be deleted first."""
    repeated = set().union(*(keywords(part.text) for part in handed_over[1:]))
    texts = {event.seq: event.text for event in earlier}
    for event in (each for each in earlier if each.author and each.seq in messages):
        # The message that started that scene gave its premise, and perhaps a file.
        credit = event if isinstance(event, Credited) else None
        typed = keywords(texts[1] if credit and credit.premise else event.text) & repeated
        filed = any(keywords(texts.get(seq, "")) & repeated for seq in (credit.seqs if credit else ()))
        if typed or filed:
            repeat = Repeated(
                member=event.author or "", seqs=_made_by_a_model(handed_over), text=" ".join(sorted(typed))
            )
            yield messages[event.seq], repeat


def _made_by_a_model(handed_over: Sequence[Briefed]) -> tuple[int, ...]:
    """The events of a handover, which opens the brief, without the earlier scene's premise, which comes first."""
    return tuple(range(FIRST_OF_BRIEF + 1, FIRST_OF_BRIEF + len(handed_over)))


def message_of_premise(log: Sequence[Event], messages: Mapping[int, str]) -> str | None:
    credited = (event.seq for event in log if isinstance(event, Credited) and event.premise)
    seqs = [FIRST_OF_BRIEF] if _opening(log).premise_by else credited
    return next(filter(None, map(messages.get, seqs)), None)


def for_handover(handed_over: Sequence[Briefed], earlier: Sequence[Event]) -> Iterator[Credited]:
    """A handover was made from all that anybody gave to the earlier scene."""
    premise = {event.member for event in earlier if isinstance(event, Credited) and event.premise}
    members = {
        event.author for event in earlier if event.author and (event.text or isinstance(event, Credited))
    }
    for member in sorted(members):
        yield Credited(
            member=member, seqs=(*[FIRST_OF_BRIEF] * (member in premise), *_made_by_a_model(handed_over))
        )


def for_language(earlier: Sequence[Event], messages: Mapping[int, str]) -> tuple[Credited, str | None]:
    """For a scene that takes its language from an earlier one. With the message that gave it, if one did."""
    credit = next((event for event in earlier if isinstance(event, Credited) and event.options), None)
    member = credit.member if credit else _opening(earlier).person.id
    return Credited(member=member, options=True, only=("language",)), messages.get(
        credit.seq
    ) if credit else None


def _opening(events: Sequence[Event]) -> Opened:
    assert isinstance(events[0], Opened)
    return events[0]


def _is_from_elsewhere(seat: Seat, cast: Mapping[str, Persona]) -> bool:
    """The library's persona as it is held, a player's own hero, or a part that the mode itself supplies."""
    persona, held = seat.persona, cast.get(folded(seat.persona.name))
    if held and held.model_copy(update={"model": persona.model}) == persona:
        return True
    return seat.in_character and bool(seat.holder or not persona.tagline)
