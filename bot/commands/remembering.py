"""Notes, secrets, and taking things back."""

from typing import Annotated, Any

from bot.commands.command import Access, Call, Command
from bot.commands.starting import open_scene
from bot.new_scenes import Origins, new_scene_id
from bot.platforms.protocol import Reply
from personas import memory, revising, secrets, undoing
from personas.events import Noted, RetryAsked, Whispered
from personas.options import Option, Options
from personas.refusal import Refusal
from personas.story import Secret
from personas.text import literal

_MOST_SHOWN = 30


class NoteOptions(Options):
    text: Annotated[
        str | None, Option("A fact or a direction for the whole cast", most=Noted.longest, prose=True)
    ] = None
    remove: Annotated[int | None, Option("The number of a note to drop")] = None


class WhisperOptions(Options):
    seat: Annotated[str, Option("Who is to hear it", suggest="seats")]
    text: Annotated[str, Option("What nobody else hears", most=Whispered.longest, secret=True, prose=True)]


class AdmitOptions(Options):
    request: Annotated[int, Option("The request's number", most=2**30)]


class RetryOptions(Options):
    direction: Annotated[str, Option("What to do differently", most=RetryAsked.longest)] = ""


async def _note(call: Call, options: NoteOptions) -> None:
    await call.append(lambda scene: memory.note(scene, call.person, options.text, options.remove))


async def _whisper(call: Call, options: WhisperOptions) -> Reply:
    live = call.live
    [whispered] = await call.append(
        lambda scene: secrets.whisper(scene, call.person, options.seat, options.text)
    )
    await call.services.scheduler.until(live, lambda: whispered.seq not in live.scene.whispers_due)
    since = [secret for secret in live.scene.story.secrets if secret.seq >= whispered.seq]
    return _shown([secret for secret in since if secret.audience == whispered.audience])


async def _secrets(call: Call, _options: Options) -> Reply:
    known = secrets.known_to(call.live.scene, call.person)
    pinned = [secret for secret in known[:-_MOST_SHOWN] if secret.pinned]
    return _shown([*pinned, *known[-_MOST_SHOWN:]]) if known else Reply("You have no secrets in this scene.")


def _shown(known: list[Secret]) -> Reply:
    return Reply(
        "\n".join(f"🤫 {literal(secret.text)}" for secret in known) or "That whisper was taken back."
    )


async def _admit(call: Call, options: AdmitOptions) -> None:
    await call.append(
        lambda scene: secrets.admit(scene, options.request, call.person, moderator=call.invocation.moderator)
    )


async def _retry(call: Call, options: RetryOptions) -> None:
    await call.revise(lambda scene, log: revising.ask_for_retry(scene, log, call.person, options.direction))


async def _undo(call: Call, _options: Options) -> Reply | None:
    added = await call.revise(lambda scene, log: undoing.undo(scene, log, call.person))
    return Reply("Your last whisper is taken back.") if any(event.audience for event in added) else None


async def _restart(call: Call, _options: Options) -> None:
    async with call.setting_in_play(call.live):
        await call.revise(lambda scene, log: undoing.restart(scene, log, call.person))


async def _fork(call: Call, _options: Options) -> Reply:
    live = call.live
    if live.place.private:
        raise Refusal("A fork is a public thread, so a scene in a private one can't be forked.")
    async with call.services.eraser.catching_up(live.place):
        # The log first: the state that is read after it has every secret that it has.
        log, copies = await live.log(), await live.store.origins(live.id)
        events = revising.fork(live.scene, log, call.person)
        return await open_scene(call, new_scene_id(), call.beside, events, Origins(copies=copies))


COMMANDS: list[Command[Any]] = [
    Command("whisper", "Tell one seat something in secret", WhisperOptions, Access.PARTICIPANT, _whisper),
    Command("secrets", "See your whispers and their answers again", Options, Access.READER, _secrets),
    Command("scene note", "Pin a fact or a direction for the whole cast", NoteOptions, Access.HOST, _note),
    Command(
        "scene admit", "Let somebody take a seat that holds secrets", AdmitOptions, Access.PARTICIPANT, _admit
    ),
    Command("scene retry", "Rewrite the last persona turn; the dice stay", RetryOptions, Access.HOST, _retry),
    Command("scene undo", "Take back the last exchange", Options, Access.KEEPER, _undo, recalls_cast=True),
    Command(
        "scene restart",
        "Begin again from the opening, with the same cast",
        Options,
        Access.KEEPER,
        _restart,
        recalls_cast=True,
    ),
    Command("scene fork", "Continue a copy in a new thread", Options, Access.READER, _fork),
]
