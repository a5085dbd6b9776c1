"""A strict Slack on loopback: the Web API, Socket Mode, and a workspace that people act in."""

import asyncio
import json
import re
import time
from collections import defaultdict, deque
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from html import escape
from itertools import count
from pathlib import Path

import emoji_data_python
from aiohttp import WSMsgType, web

from tests.support.standins.serving import served
from tests.support.standins.slack_blocks import check_blocks, check_view

BOT_TOKEN, APP_TOKEN = "xoxb-test", "xapp-test"
TEAM, BOT_USER, BOT_ID = "T1", "UBOT", "B1"
SPECS = Path(__file__).parents[4] / "shared/specs/slack-methods"

_SCOPES = {
    "chat": "chat:write",
    "conversations.join": "channels:join",
    "conversations.info": "channels:read",
    "conversations.history": "channels:history",
    "conversations.replies": "channels:history",
    "users": "users:read",
    "usergroups": "usergroups:read",
    "files": "files:write",
}
# Any method can give these, so the reference doesn't list them for each.
_COMMON_ERRORS = {"invalid_auth", "missing_scope", "not_in_channel", "internal_error", "invalid_arguments"}


class SlackError(Exception):
    def __init__(self, error, **fields):
        self.body = {"ok": False, "error": error, **fields}


@dataclass
class Fault:
    method: str
    # An HTTP status, the name of an error, "drop" (the connection) or "hang".
    outcome: int | str
    # The call takes effect, and only its answer is lost.
    lands: bool = False


@dataclass
class Channel:
    private: bool = False
    joined: bool = True
    shared: bool = False


@cache
def _spec(method):
    return json.loads(path.read_bytes()) if (path := SPECS / f"{method}.json").exists() else None


def as_stored(typed):
    """Slack's rewriting of what a person types. Mentions are given as the client would send them."""
    parts = re.split(r"(<@\w+>|<#\w+\|\w*>)", typed)
    text = "".join(part if number % 2 else escape(part, quote=False) for number, part in enumerate(parts))
    text = re.sub(r"https?://[^\s)]+", r"<\g<0>>", text)
    return re.sub(r"@(channel|here|everyone)\b", r"<!\1>", text).replace("👍", ":+1:")


class FakeSlack:
    def __init__(self, manifest):
        self.manifest = manifest
        self.scopes = set(manifest["oauth_config"]["scopes"]["bot"])
        self.users = {BOT_USER: {"id": BOT_USER, "name": "Greenroom", "profile": {}}}
        self.channels = {"C1": Channel()}
        self.messages = defaultdict(list)
        self.ephemerals = []
        self.views = {}
        self.groups = {}
        self.files = {}
        self.calls = []
        self.faults = deque()
        self.violations = []
        self.unacknowledged = {}
        self.acknowledged = {}
        self.connections = 0
        self.handshakes_to_refuse = 0
        self.deletes_personas_posts = True
        self._tickets = set()
        self._sockets = []
        self._triggers = {}
        self._uploads = {}
        self._numbers = count(1)
        self._turns = count()
        self._clock = 0

    @asynccontextmanager
    async def serving(self):
        async with served(
            web.get("/socket", self._socket),
            web.post("/api/{method}", self._api),
            web.post("/respond/{channel}/{user}", self._respond),
            web.get("/files/{id}", self._download),
            web.post("/files/{id}", self._upload),
        ) as self.address:
            self.origin, self.socket_origin = f"http://{self.address}", f"ws://{self.address}"
            yield self
        assert self.violations == []

    @property
    def variables(self):
        api = f"http://{self.address}/api"
        return {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN, "GREENROOM_SLACK_API_URL": api}

    @property
    def connected(self):
        return bool(self._sockets)

    # What people do.

    def add_user(self, name, *, admin=False):
        user = f"U{next(self._numbers)}"
        self.users[user] = {"id": user, "team_id": TEAM, "is_admin": admin, "profile": {"display_name": name}}
        return user

    def post(self, user, channel, typed, thread=None, files=(), **fields):
        uploads = [self._file(name, content) for name, content in files]
        extra = {"subtype": "file_share", "files": uploads} if uploads else {}
        return self._store(channel, {"user": user, "text": as_stored(typed), **extra, **fields}, thread)

    def change(self, channel, message, typed):
        """Edit a message, or with no text delete it."""
        event = {"type": "message", "channel": channel, "previous_message": dict(message), "hidden": True}
        if typed is None:
            self.messages[channel].remove(message)
            event |= {"subtype": "message_deleted", "deleted_ts": message["ts"]}
        else:
            message |= {
                "text": as_stored(typed),
                "edited": {"user": message["user"], "ts": f"{time.time():.6f}"},
            }
            event |= {"subtype": "message_changed", "message": message}
        self.send("events_api", {"type": "event_callback", "team_id": TEAM, "event": event})

    def slash(self, user, channel, command, typed, thread=None):
        assert thread is None, "Slack runs no app's slash command in a thread"
        assert command in [each["command"] for each in self.manifest["features"]["slash_commands"]]
        fields = {"team_id": TEAM, "channel_id": channel, "user_id": user, **self._answerable(user, channel)}
        return self.send("slash_commands", {"command": command, "text": as_stored(typed), **fields})

    def click(self, user, channel, message, label):
        buttons = (b for block in message["blocks"] if block["type"] == "actions" for b in block["elements"])
        button = next(button for button in buttons if button["text"]["text"] == label)
        container = {"type": "message", "message_ts": message.get("ts"), "channel_id": channel}
        if message.get("thread_ts"):
            container["thread_ts"] = message["thread_ts"]
        return self._interact(
            "block_actions", user, channel, container=container, message=message, actions=[button]
        )

    def shortcut(self, user, channel, message):
        [declared] = self.manifest["features"]["shortcuts"]
        return self._interact(
            "message_action", user, channel, message=message, callback_id=declared["callback_id"]
        )

    def choose(self, user, action, value):
        chosen = {"type": "static_select", "action_id": action, "selected_option": {"value": value}}
        return self._interact("block_actions", user, None, view=self.views[user], actions=[chosen])

    def submit(self, user, **values):
        view, state = self.views.pop(user), {}
        for block in (block for block in view["blocks"] if block["type"] == "input"):
            element, value = block["element"], values.pop(block["block_id"], None)
            assert value or block["optional"], f"{block['block_id']} is required"
            chosen = {"selected_option": value and {"value": value}}
            state[block["block_id"]] = {
                element["action_id"]: chosen if "options" in element else {"value": value}
            }
        assert not values, "the form has no such fields"
        return self._interact("view_submission", user, None, view={**view, "state": {"values": state}})

    def thread(self, channel, ts):
        return [
            message for message in self.messages[channel] if ts in (message["ts"], message.get("thread_ts"))
        ]

    # Socket Mode.

    def send(self, kind, payload):
        """Events that are not acknowledged are sent again on the next socket."""
        envelope = {"type": kind, "envelope_id": f"E{next(self._numbers)}", "payload": payload}
        if kind == "events_api" or self._sockets:
            self.unacknowledged[envelope["envelope_id"]] = envelope
        if self._sockets:
            self._sockets[next(self._turns) % len(self._sockets)][1].put_nowait(envelope)
        return envelope

    def announce(self, channel, message):
        subscribed = self.manifest["settings"]["event_subscriptions"]["bot_events"]
        kinds = ["message"] if self.channels[channel].joined else []
        if kinds and f"<@{BOT_USER}>" in message["text"] and "app_mention" in subscribed:
            kinds.append("app_mention")
        for kind in kinds:
            event = {**message, "type": kind, "channel": channel}
            self.send("events_api", {"type": "event_callback", "team_id": TEAM, "event": event})

    def drop_sockets(self):
        for _, _, transport in self._sockets:
            transport.abort()
        self._sockets.clear()

    async def _socket(self, request):
        # An address serves once, whether or not its handshake succeeds.
        if request.query["ticket"] not in self._tickets:
            self.violations.append("a socket's address was used again")
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        if self.handshakes_to_refuse:
            self.handshakes_to_refuse -= 1
            raise web.HTTPServiceUnavailable
        socket, queue = web.WebSocketResponse(), asyncio.Queue()
        await socket.prepare(request)

        async def forward():
            while True:
                await socket.send_json(await queue.get())

        self.unacknowledged = {key: e for key, e in self.unacknowledged.items() if e["type"] == "events_api"}
        for envelope in (
            {"type": "hello"},
            *({**e, "retry_attempt": 1} for e in self.unacknowledged.values()),
        ):
            queue.put_nowait(envelope)
        self._sockets.append(entry := (socket, queue, request.transport))
        self.connections += 1
        forwarding = asyncio.create_task(forward())
        try:
            async for frame in socket:
                if frame.type is WSMsgType.TEXT:
                    ack = json.loads(frame.data)
                    self.unacknowledged.pop(ack["envelope_id"], None)
                    self.acknowledged[ack["envelope_id"]] = ack.get("payload")
        finally:
            forwarding.cancel()
            if entry in self._sockets:
                self._sockets.remove(entry)
            for _, other, _ in self._sockets[:1]:
                for envelope in (e for e in self.unacknowledged.values() if e["type"] == "events_api"):
                    other.put_nowait({**envelope, "retry_attempt": 1})
        return socket

    def _answerable(self, user, channel):
        self._triggers[trigger := f"trigger{next(self._numbers)}"] = user, time.time()
        return {"trigger_id": trigger, "response_url": f"{self.origin}/respond/{channel}/{user}"}

    def _interact(self, kind, user, channel, **fields):
        where = {"channel": {"id": channel}} if channel else {}
        payload = {"type": kind, "team": {"id": TEAM}, "user": {"id": user}, **where, **fields}
        return self.send("interactive", {**payload, **self._answerable(user, channel)})

    def _store(self, channel, message, thread):
        self._clock = max(self._clock + 1, int(time.time() * 1e6))
        message = {"type": "message", "ts": f"{self._clock // 10**6}.{self._clock % 10**6:06}", **message}
        if thread:
            self.thread(channel, thread)[0]["thread_ts"] = message["thread_ts"] = thread
        self.messages[channel].append(message)
        self.announce(channel, message)
        return message

    def _file(self, name, content):
        self.files[key := f"F{next(self._numbers)}"] = content
        return {
            "id": key,
            "name": name,
            "size": len(content),
            "url_private": f"{self.origin}/files/{key}",
        }

    # The Web API.

    async def _api(self, request):
        method = request.match_info["method"]
        is_json = request.content_type == "application/json" and request.can_read_body
        arguments = {**request.query, **(await request.json() if is_json else await request.post())}
        self.calls.append((method, arguments))
        self._check_arguments(method, arguments, is_json)
        if fault := next((fault for fault in self.faults if fault.method == method), None):
            self.faults.remove(fault)
        try:
            self._authorise(method, request.headers.get("Authorization"))
            if not fault or fault.lands:
                answer = getattr(self, f"_{method.replace('.', '_')}")(**arguments)
            if fault:
                return await self._fail(request, fault.outcome)
        except SlackError as error:
            name = error.body["error"]
            if _spec(method) and name not in {*_spec(method)["errors"], *_COMMON_ERRORS}:
                self.violations.append(f"{method} has no error {name}")
            return web.json_response(error.body)
        return web.json_response({"ok": True, **answer}, headers={"x-oauth-scopes": ",".join(self.scopes)})

    async def _fail(self, request, outcome):
        if outcome == "drop":
            request.transport.abort()
        if outcome in ("drop", "hang"):
            await asyncio.Event().wait()
        if outcome == 429:
            return web.json_response(
                {"ok": False, "error": "ratelimited"}, status=429, headers={"Retry-After": "1"}
            )
        if isinstance(outcome, int):
            return web.Response(status=outcome, text="Oops")
        raise SlackError(outcome)

    def _check_arguments(self, method, arguments, is_json):
        if spec := _spec(method):
            unknown = set(arguments) - set(spec["args"]["properties"])
            missing = set(spec["args"]["required"]) - {"token", *arguments}
            if unknown or missing or (is_json and arguments and not spec["json_input_supported"]):
                self.violations.append(f"{method}: unknown {unknown}, missing {missing}, as JSON {is_json}")

    def _authorise(self, method, header):
        if header != f"Bearer {APP_TOKEN if method == 'apps.connections.open' else BOT_TOKEN}":
            raise SlackError("invalid_auth")
        self._need(_SCOPES.get(method) or _SCOPES.get(method.split(".")[0]))

    def _need(self, scope):
        if scope and scope not in self.scopes:
            raise SlackError("missing_scope", needed=scope)

    def _enter(self, channel):
        if not self.channels[channel].joined:
            raise SlackError("channel_not_found" if self.channels[channel].private else "not_in_channel")

    def _check_content(self, text, blocks):
        if not text:
            raise SlackError("no_text")
        if len(text) > 4000:
            self.violations.append("a text over 4,000 characters may be split")
        if problem := check_blocks(blocks or []):
            self.violations.append(problem)
            raise SlackError("invalid_blocks")

    def _auth_test(self):
        return {
            "url": "https://test.slack.com/",
            "team": "Test",
            "team_id": TEAM,
            "user_id": BOT_USER,
            "bot_id": BOT_ID,
        }

    def _apps_connections_open(self):
        self._tickets.add(ticket := str(next(self._numbers)))
        return {"url": f"{self.socket_origin}/socket?ticket={ticket}"}

    def _users_info(self, user):
        if user not in self.users:
            raise SlackError("user_not_found")
        return {"user": self.users[user]}

    def _usergroups_users_list(self, usergroup):
        return {"users": self.groups[usergroup]}

    def _conversations_info(self, channel):
        about = self.channels[channel]
        if about.private:
            self._need("groups:read")
        return {"channel": {"id": channel, "is_private": about.private, "is_shared": about.shared}}

    def _conversations_join(self, channel):
        if self.channels[channel].private:
            raise SlackError("channel_not_found")
        self.channels[channel].joined = True
        return {}

    def _chat_postMessage(self, channel, text, blocks=None, thread_ts=None, **fields):  # noqa: N802
        self._enter(channel)
        self._check_content(text, blocks)
        author = {"user": BOT_USER}
        if "username" in fields:
            self._need("chat:write.customize")
            emoji = fields.get("icon_emoji", "")
            assert (
                emoji.strip(":") in emoji_data_python.emoji_short_names
                or "-" in emoji
                or "icon_url" in fields
            )
            author = {
                "subtype": "bot_message",
                "username": fields["username"],
                "icons": {"emoji": emoji} if emoji else {"image_48": fields["icon_url"]},
            }
        message = {
            "bot_id": BOT_ID,
            **author,
            "text": text,
            "blocks": blocks,
            "metadata": fields.get("metadata"),
        }
        # With its thread gone, a reply lands in the channel.
        stored = self._store(channel, message, thread_ts if self.thread(channel, thread_ts or "") else None)
        return {"channel": channel, "ts": stored["ts"], "message": stored}

    def _chat_update(self, channel, ts, text, blocks=None):
        self._enter(channel)
        self._check_content(text, blocks)
        if (message := next((m for m in self.messages[channel] if m["ts"] == ts), None)) is None:
            raise SlackError("message_not_found")
        if "username" in message:
            if ("chat.delete", {"channel": channel, "ts": ts}) not in self.calls:
                self.violations.append("an edited post loses its persona's name")
            del message["username"], message["icons"]
        message.update(text=text, blocks=blocks)
        return {"ts": ts}

    def _chat_delete(self, channel, ts):
        if (message := next((m for m in self.messages[channel] if m["ts"] == ts), None)) is None:
            raise SlackError("message_not_found")
        assert message["bot_id"] == BOT_ID
        if "username" in message and not self.deletes_personas_posts:
            raise SlackError("cant_delete_message")
        self.change(channel, message, None)
        return {"ts": ts}

    def _chat_postEphemeral(self, channel, user, text, blocks=None, thread_ts=None):  # noqa: N802
        self._enter(channel)
        self._check_content(text, blocks)
        self.ephemerals.append({"user": user, "text": text, "blocks": blocks, "thread_ts": thread_ts})
        return {}

    def _files_getUploadURLExternal(self, filename, length):  # noqa: N802
        file = self._file(filename, b"")
        self._uploads[file["id"]] = {**file, "size": int(length)}
        return {"file_id": file["id"], "upload_url": file["url_private"]}

    def _files_completeUploadExternal(self, files, channel_id, thread_ts=None):  # noqa: N802
        self._enter(channel_id)
        shared = [self._uploads.pop(file["id"]) for file in files]
        assert all(len(self.files[file["id"]]) == file["size"] for file in shared)
        self._store(channel_id, {"user": BOT_USER, "text": "", "files": shared}, thread_ts)
        return {"files": files}

    def _conversations_history(self, channel, oldest="0", **paging):
        self._enter(channel)
        top = [m for m in self.messages[channel] if m.get("thread_ts", m["ts"]) == m["ts"]]
        return self._page([m for m in reversed(top) if float(m["ts"]) > float(oldest)], [], **paging)

    def _conversations_replies(self, channel, ts, oldest="0", **paging):
        self._enter(channel)
        if not (thread := self.thread(channel, ts)):
            raise SlackError("thread_not_found")
        return self._page([m for m in thread[1:] if float(m["ts"]) > float(oldest)], thread[:1], **paging)

    def _page(self, messages, always, limit, cursor="0", include_all_metadata=None):
        # Slack may give fewer than were asked for.
        end = int(cursor) + min(int(limit), 75)
        hidden = () if include_all_metadata in ("1", "true") else ("metadata",)
        page = [
            {k: v for k, v in m.items() if v and k not in hidden}
            for m in always + messages[int(cursor) : end]
        ]
        more = end < len(messages)
        return {
            "messages": page,
            "has_more": more,
            "response_metadata": {"next_cursor": str(end) if more else ""},
        }

    def _views_open(self, trigger_id, view):
        user, given_at = self._triggers.pop(trigger_id, (None, 0))
        if time.time() - given_at > 3:
            raise SlackError("expired_trigger_id")
        return self._show(user, view)

    def _views_update(self, view_id, view):
        return self._show(view_id.removeprefix("V"), view)

    def _show(self, user, view):
        if problem := check_view(view):
            self.violations.append(problem)
            raise SlackError("invalid_arguments")
        self.views[user] = {**view, "id": f"V{user}"}
        return {"view": self.views[user]}

    async def _respond(self, request):
        body = await request.json()
        self._check_content(body["text"], body.get("blocks"))
        assert body["response_type"] == "ephemeral"
        self.ephemerals.append({"user": request.match_info["user"], "thread_ts": None, **body})
        return web.Response(text="ok")

    async def _download(self, request):
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}" or "files:read" not in self.scopes:
            raise web.HTTPFound("/sign-in")
        return web.Response(body=self.files[request.match_info["id"]])

    async def _upload(self, request):
        self.files[request.match_info["id"]] = await request.read()
        return web.Response(text="OK")
