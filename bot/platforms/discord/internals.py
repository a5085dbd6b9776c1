"""Every use of a part of discord.py that it doesn't document, each with its reason.

pyproject.toml pins discord.py's minor version. Check each of these against its source before raising the pin.
"""

from typing import Any, NamedTuple

import discord
import yarl
from discord.gateway import DiscordWebSocket
from discord.http import Route, handle_message_parameters

from bot.network import Connector

_SESSION_EVENTS = ("connect", "resumed", "disconnect", "ready")


class LoginLimit(NamedTuple):
    """The bot's daily allowance of gateway logins."""

    remaining: int
    total: int
    seconds_to_reset: float


class HookedClient(discord.Client):
    """A discord.py client with the overrides that depend on its internals."""

    def session_changed(self, change: str, shard: int) -> None:
        """Called with "connect", "resumed", "disconnect" or "ready", before any later event is handled."""

    def dispatch(self, event: str, /, *arguments: Any, **options: Any) -> None:
        """`on_connect` and the like run later, as tasks, but the session's state must change at once."""
        # A sharded client sends each event twice: plain, and as `shard_…` with the shard's id.
        change, shard = event.removeprefix("shard_"), arguments[:1]
        if change in _SESSION_EVENTS and bool(shard) == bool(self.shard_count):
            self.session_changed(change, shard[0] if shard else 0)
        super().dispatch(event, *arguments, **options)

    async def login(self, token: str) -> None:
        """A repeated login leaks the last HTTP session, and closing that session closes its connector."""
        await self.http.close()
        self.http.connector = Connector()
        await super().login(token)

    async def connect(self, *, reconnect: bool = True) -> None:
        """If the first handshake fails, discord.py hides the cause by resuming a socket that it never had."""
        try:
            await super().connect(reconnect=reconnect)
        except AttributeError as error:
            if self.ws is None and error.__context__:
                raise error.__context__ from None
            raise


def use_addresses(api: str | None, gateway: str | None) -> None:
    """discord.py has no option for the address of the API or the gateway."""
    if api:
        Route.BASE = api.rstrip("/")
    if gateway:
        DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(gateway)


def silence_voice_warnings() -> None:
    """Every client warns that the voice libraries are missing, and no option turns that off."""
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False


def forget_resume_address(client: discord.Client) -> None:
    """discord.py would retry a dead resume address for ever, and never the main gateway."""
    if client.ws:
        client.ws.gateway = DiscordWebSocket.DEFAULT_GATEWAY


def shard_count(client: discord.Client) -> int:
    """`shard_count` is documented as an argument, but not as an attribute."""
    return client.shard_count or 1


def untrack(view: discord.ui.View | discord.ui.Modal) -> None:
    """discord.py keeps every view that it sends in memory, unless the view is already stopped."""
    view.stop()


def api_url(path: str) -> str:
    """Requests that we send ourselves must go to the same address and API version as discord.py's."""
    return f"{Route.BASE}{path}"


def request_headers(client: discord.Client, *, as_bot: bool) -> dict[str, str]:
    """Requests that we send ourselves need the user agent and token, which only the HTTP client holds."""
    http = client.http
    return {"User-Agent": http.user_agent, **({"Authorization": f"Bot {http.token}"} if as_bot else {})}


def forum_post_body(message: dict[str, Any], thread: dict[str, Any]) -> object:
    """`ForumChannel.create_thread` builds this body too, but sends it again after a 5xx, doubling the post."""
    return handle_message_parameters(**message, channel_payload=thread).payload


async def replace_commands(client: discord.Client, commands: Any) -> None:
    """`CommandTree.sync` takes only decorated functions, and our commands are declared as data."""
    await client.http.bulk_upsert_global_commands(client.application_id or 0, commands)


async def login_limit(client: discord.Client) -> LoginLimit:
    """Only `AutoShardedClient` has `fetch_session_start_limits`."""
    _, _, limit = await client.http.get_bot_gateway()
    return LoginLimit(limit["remaining"], limit["total"], limit["reset_after"] / 1000)


async def role_ids(client: discord.Client, server: str, user: str) -> list[str]:
    """`Guild.fetch_member` needs the guild, which costs another request if it belongs to another shard."""
    return [str(role) for role in (await client.http.get_member(server, user))["roles"]]


async def create_webhook(client: discord.Client, channel: int, name: str) -> tuple[int, str]:
    """`TextChannel.create_webhook` needs the channel, and we may have only its id."""
    hook = await client.http.create_webhook(channel, name=name)
    return int(hook["id"]), str(hook.get("token"))


async def own_webhook_tokens(client: discord.Client, channel: int) -> dict[int, str]:
    """`TextChannel.webhooks` needs the channel, and we may have only its id."""
    me = str(client.user and client.user.id)
    return {
        int(hook["id"]): token
        for hook in await client.http.channel_webhooks(channel)
        if (token := hook.get("token")) and "user" in hook and hook["user"]["id"] == me
    }
