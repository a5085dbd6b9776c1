"""/whisper, /secrets, and /scene admit for a seat that holds secrets."""

from typing import Annotated, Any

from bot.chat.platform import Reply
from bot.commands.command import Access, Call, Command
from personas.actions import secrets
from personas.log.events import Whispered
from personas.scene.options import Option, Options
from personas.scene.story import WHISPERED_BACK, Secret
from personas.text import literal

_MOST_SHOWN = 30


class WhisperOptions(Options):
    seat: Annotated[str, Option("Who is to hear it", suggest="seats")]
    text: Annotated[str, Option("What nobody else hears", most=Whispered.longest, secret=True, prose=True)]


class AdmitOptions(Options):
    request: Annotated[int, Option("The request's number", most=2**30)]


async def _whisper(call: Call, options: WhisperOptions) -> Reply:
    live = call.live
    [whispered] = await call.append(
        lambda scene: secrets.whisper(scene, call.person, options.seat, options.text)
    )
    await call.services.scheduler.until(live, lambda: whispered.seq not in live.scene.pending)
    since = [secret for secret in live.scene.story.secrets if secret.seq >= whispered.seq]
    return _shown([secret for secret in since if secret.audience == whispered.audience])


async def _secrets(call: Call, _options: Options) -> Reply:
    known = secrets.known_to(call.live.scene, call.person)
    pinned = [secret for secret in known[:-_MOST_SHOWN] if secret.pinned]
    return _shown([*pinned, *known[-_MOST_SHOWN:]]) if known else Reply("You have no secrets in this scene.")


def _shown(known: list[Secret]) -> Reply:
    return Reply("\n".join(map(_line, known)) or "That whisper was taken back.")


def _line(secret: Secret) -> str:
    """A persona's answer keeps its styles, as its posts do."""
    name, verb, words = secret.text.partition(WHISPERED_BACK) if secret.is_answer else (secret.text, "", "")
    return f"🤫 {literal(name)}{verb}{words}"


async def _admit(call: Call, options: AdmitOptions) -> None:
    await call.append(
        lambda scene: secrets.admit(scene, options.request, call.person, moderator=call.invocation.moderator)
    )


COMMANDS: list[Command[Any]] = [
    Command("whisper", "Tell one seat something in secret", WhisperOptions, Access.PARTICIPANT, _whisper),
    Command("secrets", "See your whispers and their answers again", Options, Access.READER, _secrets),
    Command(
        "scene admit", "Let somebody take a seat that holds secrets", AdmitOptions, Access.PARTICIPANT, _admit
    ),
]
