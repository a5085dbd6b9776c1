"""/memory: what library personas remember of whoever gives it."""

import time
from difflib import get_close_matches
from functools import partial
from itertools import count
from typing import Annotated, Any, NamedTuple
from zlib import crc32

from bot.chat.platform import Place, Readers, Reply
from bot.commands.command import Access, Call, Command
from bot.commands.privacy import scrubbed
from bot.memory.people import readers_of, recollections_in
from personas.log.events import Opened
from personas.memory.people import LONGEST_FACT, Recollection
from personas.refusal import Refusal
from personas.rewrites.memories import forgetting_one
from personas.scene.options import Option, Options
from personas.text import counted, folded, listing, literal, one_line, short_names, shorten
from storage.memories import MemoryRecord, OwnMemory

_MOST_OWN = 50
_A_PAGE, _LONGEST_SHOWN = 25, 300
_GONE = "A persona that has left the library"
_OFF = "Memory is off in this community, so no persona uses or adds to this."
_HOW = '`/memory forget "{name}" number:{number}` drops one. `/memory edit` with a `number` puts one right.'

_Persona = Annotated[str | None, Option("Which persona", suggest="personas")]
_Number = Annotated[int | None, Option("Which memory, by its number in /memory show", most=10_000)]


class ShowOptions(Options):
    persona: _Persona = None
    page: Annotated[int, Option("An earlier page, if there are many", most=1000)] = 1


class EditOptions(Options):
    persona: Annotated[str, Option("Which persona", suggest="personas")]
    text: Annotated[str, Option("What it is to remember of you", most=LONGEST_FACT, prose=True)]
    number: _Number = None


class ForgetOptions(Options):
    persona: _Persona = None
    number: Annotated[
        str | None, Option("Which memories, by their numbers in /memory show, with commas between")
    ] = None


class Entry(NamedTuple):
    """One numbered line of `/memory show`, and where it is stored."""

    number: int
    recollection: Recollection
    record: MemoryRecord | OwnMemory


async def with_persona_ids(call: Call, opened: Opened) -> Opened:
    """Its library personas then remember people, unless the community has switched that off."""
    if not await _is_on(call):
        return opened
    ids = await call.library.persona_ids()
    seats = (
        seat.model_copy(update={"persona_id": ids.get(seat.library_name or "")}) for seat in opened.seats
    )
    return opened.model_copy(update={"seats": tuple(seats)})


async def _show(call: Call, options: ShowOptions) -> Reply:
    names, off = await _library(call), [] if await _is_on(call) else [_OFF]
    known = [_persona(options.persona, names)] if options.persona else await _acquaintances(call)
    entries = {persona: found for persona in known if (found := await _entries(call, persona))}
    if not entries:
        who = (
            f"{literal(names[known[0]])} remembers nothing"
            if options.persona
            else "No persona remembers anything"
        )
        return Reply(
            "\n".join([f"{who} of you. A library persona remembers what you tell it in a `/chat`.", *off])
        )
    if len(entries) > 1:
        lines = (
            f"{literal(names.get(key, _GONE))} · {counted(len(each), 'thing')}"
            for key, each in entries.items()
        )
        return Reply("\n".join(["**Who remembers you**", *lines, "`/memory show PERSONA` lists them.", *off]))
    [(persona, found)] = entries.items()
    return Reply("\n".join([*await _page(call, names.get(persona, _GONE), found, options.page), *off]))


async def _edit(call: Call, options: EditOptions) -> Reply:
    names, rows, community = (
        await _library(call),
        call.services.store.memories,
        call.invocation.place.community_key,
    )
    persona = _persona(options.persona, names)
    if not await _is_on(call):
        raise Refusal("Memory is off in this community. A moderator can give `/settings memory:on`.")
    old = (await _numbered(call, persona, str(options.number)))[0] if options.number else None
    if len(await rows.own(community, call.person.id)) >= _MOST_OWN + bool(old and old.recollection.is_own):
        raise Refusal(f"You can write {_MOST_OWN} memories of your own. `/memory forget` makes room.")
    await rows.add_own(community, call.person.id, OwnMemory(persona, time.time(), one_line(options.text)))
    told = f"{literal(names[persona])} will remember this, in every channel here: {literal(options.text)}"
    if old is None:
        return Reply(told)
    await _drop(call, old)
    return await scrubbed(call, f"{told}\nIt takes the place of: {_shown(old.recollection)}")


async def _forget(call: Call, options: ForgetOptions) -> Reply:
    names, typed, numbers = await _library(call), options.persona or "", options.number
    name, _, last = typed.rpartition(" ")
    if last.replace(",", "").isdecimal() and not numbers and folded(typed) not in map(folded, names.values()):
        # As in "Farmer 482".
        typed, numbers = name, last
    persona = _persona(typed, names) if typed else None
    if numbers:
        if len(known := [persona] if persona else await _acquaintances(call)) != 1:
            raise Refusal("Say whose memory that is, as in `/memory forget PERSONA number:482`.")
        entries = await _numbered(call, known[0], numbers)
        for entry in entries:
            await _drop(call, entry)
        told = "".join(f"Forgotten: {_shown(each.recollection)}\n" for each in entries)
    else:
        await call.services.eraser.forget_memories(call.invocation.place, call.person.id, persona)
        told = f"{literal(names[persona]) if persona else 'Every persona'} has forgotten you. "
    return await scrubbed(call, f"{told}A scene still has what was said in it, until `/forget` erases that.")


async def _page(call: Call, name: str, entries: list[Entry], page: int) -> list[str]:
    """The first page has the latest."""
    pages = -(-len(entries) // _A_PAGE)
    end = len(entries) - (min(page, pages) - 1) * _A_PAGE
    lines = [f"**What {literal(name)} remembers of you**"]
    for entry in entries[max(end - _A_PAGE, 0) : end]:
        remarks = listing([entry.recollection.day, *await _remarks(call, entry)], "·")
        lines.append(f"`{entry.number}` {_shown(entry.recollection)} ({remarks})")
    if page < pages:
        lines.append(f"`page:{page + 1}` has earlier ones.")
    return [
        *lines,
        "`/memory forget` drops them all."
        if name == _GONE
        else _HOW.format(name=name.replace("`", ""), number=entries[-1].number),
    ]


async def _remarks(call: Call, entry: Entry) -> list[str]:
    if isinstance(record := entry.record, OwnMemory):
        return ["your own"]
    if record.private:
        return ["only in its private thread"]
    here = call.invocation.place
    readers = await readers_of(
        call.services.scenes.platform(here), Place(here.platform, here.community, record.channel)
    )
    return [] if readers is Readers.EVERYBODY else ["only in its channel"]


def _shown(recollection: Recollection) -> str:
    text = literal(shorten(recollection.text, _LONGEST_SHOWN))
    return f"You wrote, “{text}”" if recollection.is_message else text


async def _drop(call: Call, entry: Entry) -> None:
    person, record = call.person.id, entry.record
    if isinstance(record, OwnMemory):
        await call.services.store.memories.drop_own(call.invocation.place.community_key, person, [record])
    else:
        decide = partial(forgetting_one, member=person, seq=record.seq, text=entry.recollection.text)
        await call.services.eraser.change_memories(record.scene, decide)


async def _numbered(call: Call, persona: str, numbers: str) -> list[Entry]:
    entries = {str(each.number): each for each in await _entries(call, persona)}
    wanted = list(dict.fromkeys(numbers.replace(",", " ").split())) or [numbers]
    if unknown := [each for each in wanted if each not in entries]:
        raise Refusal(f"There is no memory {unknown[0]}. `/memory show` lists them.")
    return [entries[each] for each in wanted]


async def _entries(call: Call, persona: str) -> list[Entry]:
    """The earliest first. A number comes from the words, so that it holds while others come and go."""
    rows, whose = call.services.store.memories, (call.invocation.place.community_key, call.person.id)
    records: list[MemoryRecord | OwnMemory] = [*await rows.of(*whose, persona)]
    records += await rows.own(*whose, persona)
    records.sort(key=lambda record: record.at)
    entries: dict[int, Entry] = {}
    for record in records:
        for each in recollections_in(record):
            number = next(n for n in count(100 + crc32(each.text.encode()) % 900) if n not in entries)
            entries[number] = Entry(number, each, record)
    return list(entries.values())


async def _acquaintances(call: Call) -> list[str]:
    rows, whose = call.services.store.memories, (call.invocation.place.community_key, call.person.id)
    return sorted({*await rows.personas(*whose), *(e.persona for e in await rows.own(*whose))})


async def _library(call: Call) -> dict[str, str]:
    """Each persona's name, by its id."""
    ids = await call.library.persona_ids()
    return {ids[folded(name)]: name for name in await call.library.names("persona") if folded(name) in ids}


def _persona(typed: str, names: dict[str, str]) -> str:
    """By its whole name, or by the start of a first or last name that only one has."""
    wanted = folded(typed)
    found = [key for key, name in names.items() if folded(name) == wanted] or [
        key
        for key, name in names.items()
        if any(folded(each).startswith(wanted) for each in (name, *short_names(name)))
    ]
    if len(found) != 1:
        close = get_close_matches(typed.split()[0].title(), names.values(), n=1, cutoff=0.7)
        hint = f"Did you mean {close[0]}? " if close else ""
        raise Refusal(
            f'I can\'t tell which persona "{shorten(typed, 60)}" is. {hint}`/memory show` lists their memories, '
            "and `number:` picks one."
        )
    return found[0]


async def _is_on(call: Call) -> bool:
    return (await call.services.writers.communities.settings(call.invocation.place.community_key)).has_memory


COMMANDS: list[Command[Any]] = [
    Command(
        "memory show", "Show what personas remember of you from your chats", ShowOptions, Access.OPEN, _show
    ),
    Command(
        "memory edit",
        "Tell a persona what to remember of you, or correct it",
        EditOptions,
        Access.OPEN,
        _edit,
    ),
    Command(
        "memory forget",
        "Have a persona forget one thing, or you; or all of them",
        ForgetOptions,
        Access.OPEN,
        _forget,
    ),
]
