"""Calling Slack's Web API, with its errors in the core's terms."""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, TypeVar

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from bot.chat.platform import Rejected, Unreachable, Unsure
from bot.network import cause, new_session
from bot.platforms.rate_limit import Lane

_INVITE = "I'm not in this channel. Invite me with `/invite @Greenroom`, then try again."
_UNREACHABLE = {
    **dict.fromkeys(("channel_not_found", "method_not_supported_for_channel_type"), _INVITE),
    **dict.fromkeys(
        (
            "invalid_auth",
            "not_authed",
            "token_revoked",
            "token_expired",
            "account_inactive",
            "not_allowed_token_type",
        ),
        "Slack doesn't accept the bot's token.",
    ),
    "is_archived": "The channel is archived.",
    "thread_not_found": "The thread was deleted.",
    "cannot_reply_to_message": "That message can't have a thread.",
    "restricted_action_thread_locked": "The thread is locked.",
}
_PASSING = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")
_SLOW_DOWN = ("ratelimited", "rate_limited")
# These take form fields; the others are sent JSON.
_FORMS = ("conversations.", "users.", "usergroups.", "files.getUpload", "files.info")
_PAGE = 200

T = TypeVar("T")


class _Outside(Unreachable):
    """The error for a channel that the bot hasn't joined."""


class NoSuchMessage(Rejected):
    """The error for a message that has been deleted."""


class SlackApi:
    """A client for Slack's Web API that waits out rate limits and raises the core's errors."""

    def __init__(self, token: str, address: str | None) -> None:
        self.session = new_session()
        self.client = AsyncWebClient(
            token,
            base_url=f"{address.rstrip('/')}/" if address else AsyncWebClient.BASE_URL,
            session=self.session,
            # The default sends again after a dropped connection, which doubles a post that had landed.
            retry_handlers=[],
        )
        self._lanes: defaultdict[tuple[str, str], Lane] = defaultdict(Lane)

    async def call(self, method: str, **arguments: Any) -> Any:
        """Call a Web API method, waiting and retrying while it is rate limited."""
        # Posts queue for their channel's limit. Each other method has one limit for the whole workspace.
        posting = method == "chat.postMessage"
        lane = self._lanes[method, arguments["channel"] if posting else ""]
        while True:
            async with lane.lock if posting else nullcontext():
                await lane.clear()
                answer = await self._once(lane, method, arguments)
            if answer.get("ok"):
                return answer
            if answer["error"] not in _SLOW_DOWN:
                raise _failure(answer)

    async def joining(self, channel: str, work: Callable[[], Awaitable[T]]) -> T:
        """Run `work`, joining the public channel if need be.

        Use it only for a person's request, or the bot would rejoin channels that it was removed from.
        """
        try:
            return await work()
        except _Outside:
            await self.call("conversations.join", channel=channel)
            return await work()

    async def scopes(self) -> set[str]:
        """The scopes of the bot's token, which Slack lists in a response header."""
        with _network():
            response = await self.client.auth_test()
        listed = {name.lower(): value for name, value in response.headers.items()}.get("x-oauth-scopes", "")
        return {scope.strip() for scope in listed.split(",")}

    async def pages(self, method: str, **arguments: Any) -> AsyncIterator[dict[str, Any]]:
        """Every message of a paged answer."""
        cursor: dict[str, str] = {}
        while True:
            page = await self.call(method, limit=_PAGE, include_all_metadata="true", **arguments, **cursor)
            for message in page["messages"]:
                yield message
            if not (following := page.get("response_metadata", {}).get("next_cursor")):
                return
            cursor = {"cursor": following}

    async def upload(self, address: str, content: bytes) -> None:
        with _network():
            async with self.session.post(address, data=content) as response:
                if not response.ok:
                    raise Unsure(f"Slack answered {response.status}")

    async def download(self, file: dict[str, Any]) -> bytes:
        if file.get("file_access") == "check_file_info":
            # In a channel that is shared with another workspace, a message has only the file's id.
            file = (await self.call("files.info", file=file["id"]))["file"]
        if (address := file.get("url_private")) is None:
            raise Unreachable("Slack has hidden it.")
        # A file that is only linked from elsewhere has its owner's address, which must not get our token.
        host = URL(address).host or ""
        if host != URL(self.client.base_url).host and not (
            host.endswith(".slack.com") and address.startswith("https:")
        ):
            raise Unreachable("It is only linked from Slack. Upload the file itself.")
        with _network():
            bearer = {"Authorization": f"Bearer {self.client.token}"}
            async with self.session.get(address, headers=bearer, allow_redirects=False) as response:
                if response.status >= 500:
                    raise Unsure(f"Slack answered {response.status}")
                if response.status != 200:
                    raise Unreachable("Slack won't give it to me. The app needs the files:read scope.")
                return await response.read()

    async def _once(self, lane: Lane, method: str, arguments: dict[str, Any]) -> Any:
        body: dict[str, Any] = {"params" if method.startswith(_FORMS) else "json": dict(arguments)}
        with _network():
            try:
                return (await self.client.api_call(method, **body)).data
            except SlackApiError as error:
                response = error.response
                status = getattr(response, "status_code", 500)
                data = getattr(response, "data", None)
                if status == 429 or (isinstance(data, dict) and data.get("error") in _SLOW_DOWN):
                    lane.hold(float(response.headers.get("Retry-After", 1)))
                    return {"error": _SLOW_DOWN[0]}
                if status >= 500 or not isinstance(data, dict) or "error" not in data:
                    raise Unsure(f"Slack answered {status}") from None
                return data


def _failure(answer: dict[str, Any]) -> Exception:
    error = answer["error"]
    if error in _PASSING:
        return Unsure(f"Slack answered {error}")
    if error == "not_in_channel":
        return _Outside(_INVITE)
    if error == "message_not_found":
        return NoSuchMessage("The message was deleted.")
    if error == "missing_scope":
        return Unreachable(
            f"The app lacks the {answer.get('needed')} scope. Add it, and install the app again."
        )
    if error in _UNREACHABLE or error.startswith(("restricted_action", "ekm_", "team_", "access_")):
        return Unreachable(_UNREACHABLE.get(error, f"This workspace doesn't let me post here ({error})."))
    return Rejected(f"Slack refused it ({error}).")


@contextmanager
def _network() -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, OSError, TimeoutError) as error:
        raise Unsure(cause(error)) from None
