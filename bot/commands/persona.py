"""/persona: a community's own cast."""

import asyncio
import re
from contextlib import suppress
from itertools import count
from pathlib import PurePath
from typing import Annotated, Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from bot.library.card import Card, Reading
from bot.library.files import LooseLore, read_file
from bot.library.json_and_toml import Fields
from bot.models.budgets import OverBudget
from bot.models.protocol import ModelError
from personas.cast.invention import Invention, as_persona, castable, fitting_emoji, invention_of
from personas.cast.persona import LONGEST_NAME, LONGEST_PICTURE, MASK, Persona
from personas.refusal import Refusal
from personas.scene.options import Option, Options, Upload
from personas.scene.play import Worldbuilder
from personas.scene.posts import File
from personas.text import folded, listing, literal, shorten

_EmojiOption = Annotated[str | None, Option("One emoji for their face", most=32)]
_PictureOption = Annotated[
    str | None, Option("The https address of a picture for their face", most=LONGEST_PICTURE)
]


class CreateOptions(Options):
    name: Annotated[str, Option("A name, or one line to invent the rest from", most=200, optional=True)] = ""
    description: Annotated[str | None, Option("Who they are and how they talk", most=4000)] = None
    emoji: _EmojiOption = None
    examples: Annotated[str | None, Option("Some things that they might say", most=4000)] = None
    model: Annotated[str | None, Option("The model that plays them", suggest="models")] = None
    picture: _PictureOption = None


class ImportOptions(Options):
    file: Annotated[Upload, Option("A character card (JSON, PNG or CHARX), a persona's TOML, or a lorebook")]
    name: Annotated[
        str | None,
        Option("What to call them; for a lorebook, whose it is", most=LONGEST_NAME, suggest="personas"),
    ] = None
    emoji: _EmojiOption = None
    picture: _PictureOption = None


class NameOptions(Options):
    name: Annotated[str, Option("Which persona", suggest="personas")]


async def _create(call: Call, options: CreateOptions) -> Reply:
    if not (name := castable(options.name)):
        raise options.declared()[0].missing()
    changes = options.model_dump(exclude={"name"}, exclude_none=True)
    call.services.writers.catalog.get(options.model)
    if held := await call.library.card(name):
        if not changes:
            raise Refusal(f"{held[0]} exists. Give what is to change, such as `description` or `emoji`.")
        return _report("Changed", await _keep(call, held[0], held[1].edited(changes)))
    if not options.description:
        writer = await call.writer("casting")
        invented = as_persona(options.name, await invention_of(options.name, Invention, writer, options.name))
        name, changes = castable(invented.name), invented.model_dump(exclude_defaults=True) | changes
    card = Card.of({"description": changes["description"]}).edited({**changes, "name": name})
    return _report("Added", await _add(call, name, card))


async def _import(call: Call, options: ImportOptions) -> Reply:
    file = options.file
    try:
        found = await asyncio.to_thread(read_file, file.name, file.content)
        if isinstance(found, LooseLore):
            return _report("Added the lorebook to", await _add_lore(call, options.name, found.book))
        if not isinstance(found, Card):
            raise Refusal("it is a scenario, which `/scenario` takes as its `file`")
        changes = options.model_dump(include={"emoji", "picture"}, exclude_none=True)
        name = castable(options.name or "") or found.name(PurePath(file.name).stem)
        return _report("Added", await _add(call, name, found.edited(changes) if changes else found))
    except Refusal as refusal:
        raise Refusal(f"I can't import {file.name}: {str(refusal).rstrip('.')}.") from None


async def _adopt(call: Call, _options: Options) -> Reply:
    play = call.live.scene.play
    if not (isinstance(play, Worldbuilder) and (characters := play.characters())):
        raise Refusal("That works when a `/worldbuild` has delivered its gallery.")
    cards = (Card.of({"name": each.name, "description": each.description}) for each in characters)
    added = await asyncio.gather(*(_add(call, card.name(""), card) for card in cards))
    return Reply(
        f"Added {listing([_named(each.persona) for each in added])}. Any scene's `cast` can have them."
    )


async def _list(call: Call, _options: Options) -> Reply:
    own, names = await call.library.own("persona"), await call.library.names("persona")
    ours = ", ".join(literal(name) for name in names if folded(name) in own)
    stock = ", ".join(literal(name) for name in names if folded(name) not in own)
    hint = "None yet: `/persona create` and `/persona import` add some."
    return Reply(f"**This community's**\n{ours or hint}\n\n**Always here**\n{stock}")


async def _show(call: Call, options: NameOptions) -> Reply:
    name, card = await _held(call, options.name)
    persona, portrait = await asyncio.to_thread(lambda: (card.read(name).persona, card.portrait()))
    facts = {
        "Says": persona.examples or persona.greeting,
        "Model": persona.model,
        "Lore entries": persona.lore and str(len(persona.lore.entries)),
        "Card by": card.text("creator"),
        "Creator's notes": card.text("creator_notes"),
    }
    lines = [_named(persona), literal(shorten(persona.description, 700))]
    lines += [f"**{label}:** {literal(shorten(fact, 250))}" for label, fact in facts.items() if fact]
    return Reply(
        "\n".join(lines), file=File(f"{_file_name(name)}-portrait.png", portrait) if portrait else None
    )


async def _export(call: Call, options: NameOptions) -> Reply:
    name, card = await _held(call, options.name)
    extension, content = await asyncio.to_thread(card.exported)
    return Reply(f"Here is {literal(name)}'s card.", file=File(f"{_file_name(name)}.{extension}", content))


async def _delete(call: Call, options: NameOptions) -> Reply:
    name = await call.library.discard(
        "persona", castable(options.name), call.person, moderator=call.invocation.moderator
    )
    return Reply(f"Deleted {literal(name)}. Scenes that have them in their cast keep them.")


async def _held(call: Call, name: str) -> tuple[str, Card]:
    if held := await call.library.card(castable(name)):
        return held
    raise Refusal(f'There is no persona called "{name}". `/persona list` shows them.')


async def _add_lore(call: Call, owner: str | None, book: Fields) -> Reading:
    if owner is None:
        raise Refusal("it is a lorebook, so give the `name` of the persona who is to have it")
    name, card = await _held(call, owner)
    return await _keep(call, name, await asyncio.to_thread(card.with_lore, book))


async def _add(call: Call, wanted: str, card: Card) -> Reading:
    """Never in place of another: a namesake is numbered, and one that is here already stays as it is."""
    for number in count(1):
        name = wanted if number == 1 else f"{shorten(wanted, LONGEST_NAME - 7)} ({number})"
        if (held := await call.library.card(name)) is None:
            break
        if held[1].edited({"emoji": MASK}).data == card.edited({"emoji": MASK}).data:
            return await asyncio.to_thread(held[1].read, held[0])
    persona, ignored = await asyncio.to_thread(card.read, name)
    if persona.model and persona.model not in call.services.writers.catalog.names:
        ignored = [*ignored, f"the model {persona.model}, which isn't allowed here"]
    if persona.emoji == MASK and not card.ours.get("emoji"):
        with suppress(ModelError, OverBudget):
            writer = await call.writer("casting")
            face = {"emoji": await fitting_emoji(persona, writer)}
            card, persona = card.edited(face), persona.model_copy(update=face)
    await call.library.keep(name, card, call.person, moderator=call.invocation.moderator)
    return Reading(persona, ignored)


async def _keep(call: Call, name: str, card: Card) -> Reading:
    # Read first, so that nothing is kept that can't be cast.
    reading = await asyncio.to_thread(card.read, name)
    await call.library.keep(name, card, call.person, moderator=call.invocation.moderator)
    return reading


def _report(done: str, reading: Reading) -> Reply:
    persona = reading.persona
    opening = "" if persona.greeting else " Hello!"
    name = re.sub('["`]', "'", persona.name)
    lines = [f'{done} {_named(persona)}. To meet them: `/chat{opening} cast:"{name}"`']
    if reading.ignored:
        lines.append(f"Kept for export, but with no effect here: {literal(listing(reading.ignored))}.")
    return Reply("\n".join(lines))


def _named(persona: Persona) -> str:
    return f"{persona.emoji} **{literal(persona.name)}**"


def _file_name(name: str) -> str:
    return "-".join(re.findall(r"\w+", name)) or "persona"


COMMANDS: list[Command[Any]] = [
    Command(
        "persona create",
        "Make a persona, or change one",
        CreateOptions,
        Access.OPEN,
        _create,
        form=("name", "description", "emoji", "examples", "model"),
    ),
    Command("persona import", "Add a character card or a lorebook", ImportOptions, Access.OPEN, _import),
    Command("persona adopt", "Add the characters of a finished world", Options, Access.READER, _adopt),
    Command("persona list", "List the personas that can be cast", Options, Access.OPEN, _list),
    Command("persona show", "Show a persona and their portrait", NameOptions, Access.OPEN, _show),
    Command("persona export", "Get a persona as a character card", NameOptions, Access.OPEN, _export),
    Command("persona delete", "Delete one of this community's personas", NameOptions, Access.OPEN, _delete),
]
