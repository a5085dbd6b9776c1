"""A post as the arguments of a request."""

from datetime import UTC, datetime
from hashlib import blake2s
from typing import Any

from discord.utils import time_snowflake

from bot.chat.platform import (
    Envelope,
)
from bot.platforms.discord import embeds, rendering


def arguments_of(envelope: Envelope) -> dict[str, Any]:
    post = envelope.post
    arguments: dict[str, Any] = {
        "content": rendering.content(embeds.plain_form(post)),
        "allowed_mentions": rendering.allowed_mentions(post),
    }
    if not envelope.scene:
        # `find` uses the silent flag to tell this from the scene's logged posts.
        arguments["silent"] = True
    if post.file:
        arguments["file"] = rendering.file(post.file)
    if post.buttons:
        arguments["view"] = rendering.view(envelope.scene, post.buttons)
    return arguments


def nonce_of(envelope: Envelope) -> str:
    """A nonce that is the same for each attempt at a post, so that Discord drops the repeats."""
    return blake2s(envelope.marker.encode(), digest_size=12).hexdigest()


def snowflake_at(moment: float) -> int:
    return max(time_snowflake(datetime.fromtimestamp(max(moment, 0), UTC)), 0)
