"""Noting whose words a new scene opens with, so that `/forget` and a change to a message can find them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bot.library.community_library import Library
from personas.cast.persona import Persona
from personas.keywords import keywords
from personas.log.effective import FIRST_OF_BRIEF
from personas.log.events import Briefed, Credited, Event, Opened, Seat
from personas.modes.start_options import SceneOptions
from personas.rewrites.cast_erasure import typed_for
from personas.rewrites.erasure import typed_options
from personas.text import folded


async def for_personas(
    events: Sequence[Event], cast: Mapping[str, Persona], library: Library
) -> list[Credited]:
    """`cast` has the personas as the library holds them. A seat may have renamed its own."""
    opened, own = _opening(events), await library.own("persona")
    seats = defaultdict(list)
    for seat in opened.seats:
        alike = [key for key, persona in cast.items() if persona.description == seat.persona.description]
        named = [key for key in alike if folded(seat.persona.name).startswith(key)]
        if (key := max(named or alike, key=len, default=None)) and key in own:
            seats[own[key].creator].append(seat)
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


def for_command(events: Sequence[Event], given: SceneOptions, brief: Sequence[int]) -> Credited:
    """For a scene that was started by a message. `given` has only what that message gave, and `brief` its file."""
    opened = _opening(events)
    typed = folded(" ".join(str(getattr(given, name)) for name in given.model_fields_set - {"brief"}))
    return Credited(
        member=opened.person.id,
        premise=getattr(given, given.declared()[0].name) == opened.text,
        options=any(folded(value) in typed for value in typed_options(opened)),
        seats=tuple(seat.id for seat in opened.seats if (wish := typed_for(seat)) and folded(wish) in typed),
        seqs=tuple(brief),
    )


def for_messages_repeated(
    handed_over: Sequence[Briefed], earlier: Sequence[Event], messages: Mapping[int, str]
) -> Iterator[tuple[str, Credited]]:
    """Each message of the earlier scene whose words the handover repeats. That scene may be deleted first."""
    repeated = set().union(*(keywords(part.text) for part in handed_over[1:]))
    seqs = tuple(range(3, 2 + len(handed_over)))
    for event in earlier:
        text = earlier[0].text if isinstance(event, Credited) and event.premise else event.text
        if event.author and event.seq in messages and (shared := keywords(text) & repeated):
            yield messages[event.seq], Credited(member=event.author, seqs=seqs, text=" ".join(sorted(shared)))


def message_of_premise(log: Sequence[Event], messages: Mapping[int, str]) -> str | None:
    credited = (event.seq for event in log if isinstance(event, Credited) and event.premise)
    seqs = [FIRST_OF_BRIEF] if _opening(log).premise_by else credited
    return next(filter(None, map(messages.get, seqs)), None)


def for_handover(handed_over: Sequence[Briefed], earlier: Sequence[Event]) -> Iterator[Credited]:
    """The earlier scene's premise comes first. The rest was made from all that anybody gave to that scene."""
    premise = {event.member for event in earlier if isinstance(event, Credited) and event.premise}
    members = {
        event.author for event in earlier if event.author and (event.text or isinstance(event, Credited))
    }
    for member in sorted(members):
        yield Credited(member=member, seqs=tuple(range(2 if member in premise else 3, 2 + len(handed_over))))


def for_language(earlier: Sequence[Event]) -> Credited:
    """For a scene that takes its language from an earlier one."""
    authors = (event.member for event in earlier if isinstance(event, Credited) and event.options)
    return Credited(member=next(authors, _opening(earlier).person.id), options=True)


def _opening(events: Sequence[Event]) -> Opened:
    assert isinstance(events[0], Opened)
    return events[0]


def _is_from_elsewhere(seat: Seat, cast: Mapping[str, Persona]) -> bool:
    """The library's persona as it is held, a player's own hero, or a part that the mode itself supplies."""
    persona, held = seat.persona, cast.get(folded(seat.persona.name))
    if held and held.model_copy(update={"model": persona.model}) == persona:
        return True
    return seat.in_character and bool(seat.holder or not persona.tagline)
