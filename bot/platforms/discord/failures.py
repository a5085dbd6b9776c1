"""Discord's errors in the core's terms."""

from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord

from bot.chat.platform import Rejected, Unreachable, Unsure
from bot.network import cause

_REFUSED_CONTENT = {
    200000: "This server's AutoMod blocked it.",
    200001: "This server's AutoMod blocked its title.",
    240000: "Discord blocked a link in it.",
    10008: "The message was deleted.",
    40005: "It is too large for Discord.",
}
_OUT_OF_REACH = {
    10003: "The thread or its channel was deleted.",
    50083: "The thread is archived and I can't reopen it.",
    160005: "The thread is locked. A moderator can unlock it.",
    160006: "This server has too many active threads. Archive some.",
}
_MISSING_ACCESS = 50001


class NoAccess(Unreachable):
    """The error for a channel that the bot can't see, or a private thread that it isn't in."""


def failure(status: int, code: int, needs: str) -> Exception:
    """The core's error for a failed request. `needs` names the permissions that the request requires."""
    if status >= 500 or status == 429:
        return Unsure(f"Discord answered {status}")
    if code in _REFUSED_CONTENT:
        return Rejected(_REFUSED_CONTENT[code])
    if code in _OUT_OF_REACH:
        return Unreachable(_OUT_OF_REACH[code])
    if status == 401:
        return Unreachable("Discord no longer accepts the bot's token.")
    if status in (403, 404):
        kind = NoAccess if code == _MISSING_ACCESS else Unreachable
        return kind(f"I lack a permission in this channel. Give me {needs} there.")
    return Rejected(f"Discord refused it (error {code}).")


@contextmanager
def translated(needs: str) -> Iterator[None]:
    try:
        yield
    except discord.HTTPException as error:
        raise failure(error.status, error.code, needs) from None
    except (aiohttp.ClientError, OSError, TimeoutError) as error:
        raise Unsure(cause(error)) from None
